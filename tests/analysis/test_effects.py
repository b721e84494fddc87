import random

import pytest

from benchmarks.following_advice import Success
from benchmarks.tau2_logs import log_files
from benchmarks.worlds import KINDS, World, by_habit, following, perfectly
from cairn.analysis.fitting import fit_snapshot
from cairn.evolution.induction import induce
from cairn.formats.runs.catalog import read_runs
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.advisor import Advisor
from cairn.guidance.effects import UNLIKE
from cairn.guidance.settings import Arm
from cairn.guidance.snapshot import Snapshot
from cairn.runs.model import Run, Step
from tests.builders import as_training, catalogue_runs, claim_runs, run, step


def taught_by(runs):
    training = as_training(runs)
    learned = induce(training)
    return Advisor(learned, fit_snapshot(learned, training))


def first(advisor, tools="", task=""):
    return AdviceSession(advisor, task, map(step, tools.split())).advise().next[0]


def clear(advisor):
    return [effect for effect in advisor.snapshot.effects if effect.is_clear]


@pytest.mark.parametrize(("seed", "kind"), [*enumerate(KINDS)])
def test_an_agent_that_takes_the_first_suggestion_does_better(seed, kind):
    world = World(kind, seed)
    policies = (by_habit, following(taught_by(world.logs(900))), perfectly)
    success = Success(*(world.success(policy, 60) for policy in policies))
    assert success.advised >= success.alone - 0.02
    assert success.gap_closed is None or success.gap_closed >= 0.8


def test_a_rank_is_explained_in_counts_that_are_in_the_logs():
    runs = claim_runs(900)
    advisor = taught_by(runs)
    sides = [[each.score for each in runs if len(each.steps) == n] for n in (5, 4)]
    with_it, without = (f"{sum(side) / len(side):.0%}" for side in sides)
    advised = first(advisor, "open_case")
    assert advised.evidence[0].startswith(
        f"Runs like this one succeeded {with_it} with it ({len(sides[0])}) "
        f"and {without} without ({len(sides[1])}), going to “Assess” instead."
    )
    assert advised.score == pytest.approx(sum(advised.reasons.values()))
    assert "verify_identity" in [planned.tool for planned in AdviceSession(advisor, "").plan]


def test_advice_is_the_same_from_the_snapshots_json_and_a_snapshot_without_effects_still_works():
    advisor = taught_by(claim_runs(900))
    stored = advisor.snapshot.model_dump_json()
    again = Advisor(advisor.graph, Snapshot.model_validate_json(stored))
    assert first(again, "open_case") == first(advisor, "open_case")
    older = Snapshot.model_validate_json(advisor.snapshot.model_dump_json(exclude={"effects"}))
    assert first(Advisor(advisor.graph, older), "open_case").tool == "assess"
    assert not first(advisor.under(Arm.NO_RELIABILITY.settings), "open_case").evidence


def test_with_thin_data_the_order_stays_as_is_usual():
    runs = [*claim_runs(30, share=0), *claim_runs(4, seed=1, share=1, with_check=1)]
    assert first(taught_by(runs), "open_case").tool == "assess"


def test_eight_successes_in_eight_prove_nothing_where_most_runs_succeed():
    runs = [*claim_runs(600, share=0, without=0.9), *claim_runs(8, 1, share=1, with_check=1)]
    assert not clear(taught_by(runs))


def test_the_step_for_an_easy_kind_of_task_is_not_advised_for_a_hard_one():
    chance = random.Random(0)
    kinds = [("Track my parcel", "look track", 0.95), ("Refund my order", "look refund", 0.4)]
    runs = [
        run(tools, float(chance.random() < success), task=task, task_id=str(n))
        for n, (task, tools, success) in enumerate(chance.choices(kinds, k=600))
    ]
    advisor = taught_by(runs)
    assert not clear(advisor)
    assert first(advisor, "look", "Refund my order").tool == "refund"


@pytest.mark.parametrize("stock", ["check_stock", "audit_stock"])  # either side of the pair
def test_a_gain_on_one_kind_of_task_is_not_promised_to_a_kind_that_did_well_without(stock):
    kinds = [
        ("Replace my lamp", f"look {stock}", 1.0, 10),
        ("Replace my lamp", "look check_policy", 0.0, 30),
        ("Refund my lamp", "look check_policy", 1.0, 30),
        ("Refund my lamp", f"look {stock}", 0.0, 2),
    ]
    advisor = taught_by(
        run(tools, score, task=task, task_id=f"{task} {tools} {n}")
        for task, tools, score, times in kinds
        for n in range(times)
    )
    refund, replacement = (
        first(advisor, "look", f"{verb} my lamp") for verb in ("Refund", "Replace")
    )
    assert (refund.tool, refund.evidence, refund.pitfalls) == ("check_policy", (), ())
    assert replacement.tool == stock
    assert "100% with it (10) and 0% without (30)" in replacement.evidence[0]


def test_the_habit_of_a_better_model_is_not_taken_for_a_better_step():
    def logs(seed):
        strong = claim_runs(400, seed, share=0.8, with_check=0.9, without=0.9)
        weak = claim_runs(400, seed + 1, share=0.2, with_check=0.4, without=0.4)
        return [*(each.model_copy(update={"model": "big"}) for each in strong), *weak]

    assert sum(bool(clear(taught_by(logs(seed)))) for seed in range(0, 12, 2)) <= 1


@pytest.mark.parametrize(("gain", "times"), [(0, {0, 1}), (0.3, {5})])
def test_the_habit_for_easy_products_of_a_long_list_is_told_from_a_better_step(gain, times):
    advisors = (taught_by(catalogue_runs(900, 700, seed, gain)) for seed in range(5))
    assert [effect.better for each in advisors for effect in clear(each)].count("b") in times


def test_a_step_that_helps_once_is_not_advised_for_ever():
    chance = random.Random(0)
    kinds = [("search answer", 0.4), ("search search answer", 0.9)]
    drawn = chance.choices(kinds, [4, 1], k=600)
    advisor = taught_by(
        run(tools, float(chance.random() < p), task_id=str(n)) for n, (tools, p) in enumerate(drawn)
    )
    assert (first(advisor, "search").tool, first(advisor, "search search").tool) == (
        "search",
        "answer",
    )


def test_induction_keeps_a_rare_move_that_helps_and_warns_of_one_that_hurts():
    chance = random.Random(0)
    kinds = [("a b c", 0.4), ("a c", 1.0)]
    drawn = chance.choices(kinds, [99, 1], k=2_000)
    advisor = taught_by(
        run(tools, float(chance.random() < p), task_id=str(n)) for n, (tools, p) in enumerate(drawn)
    )
    helps, hurts = AdviceSession(advisor, "", [Step(tool="a")]).advise().next
    assert (helps.tool, helps.pitfalls, hurts.tool) == ("c", (), "b")
    assert hurts.pitfalls[0].startswith("Runs that went straight to “B” here succeeded")


def test_rates_of_unlike_runs_are_never_given_as_the_effect():
    chance = random.Random(0)

    def one(n):
        is_easy = n % 2
        took = chance.random() < (0.85 if is_easy else 0.15)
        score = float(chance.random() < 0.4 + 0.55 * is_easy - 0.2 * took)
        task = "Renew my plan" if is_easy else "Dispute a charge"
        return run("a b c" if took else "a c", score, task_id=str(n), task=task)

    advisor = taught_by(map(one, range(2_000)))
    (effect,) = clear(advisor)
    counts = effect.counts
    assert counts.other_successes / counts.other_runs > counts.successes / counts.runs
    assert all(UNLIKE in effect.sentence(key, str) for key in ("b", "c"))
    helps, hurts = AdviceSession(advisor, "Renew my plan", [Step(tool="a")]).advise().next
    assert UNLIKE not in helps.evidence[0]  # it counts the runs of this kind
    assert hurts.pitfalls == (
        "Among like runs, going straight to “B” here, and not to “C”, is estimated to lower "
        f"the score by at least {100 * effect.interval[0]:.0f} points.",
    )
    assert 0.1 < effect.interval[0] < 0.2


def test_a_choice_that_long_results_give_away_has_no_estimate(corpus):
    read = (each for file in log_files("retail") for each in read_runs(file))
    effects = taught_by(each for each in read if isinstance(each, Run)).snapshot.effects
    assert effects and (-1, 1) not in [effect.interval for effect in effects]
