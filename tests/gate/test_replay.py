import random
import tracemalloc
from itertools import product

import pytest

from benchmarks import evolution_errors
from benchmarks.worlds import World
from cairn.analysis.fitting import fit_snapshot
from cairn.evolution.induction import induce
from cairn.gate import verdict_text
from cairn.gate.decision import decide
from cairn.gate.replay import detectable_effect, replay
from cairn.graph.model import LONE_START
from cairn.guidance.advisor import Advisor
from cairn.guidance.effects import UNLIKE
from cairn.runs.model import Step
from tests.builders import as_training, catalogue_runs, claim_runs, graph, learned, run, shop_runs

SKIPS = learned("start>open_case>assess>pay_out>close_case>end")
CHECKS = learned("start>open_case>verify_identity>assess>pay_out>close_case>end")


def replayed(runs, base, candidate):
    runs = [r.model_copy(update={"task_id": r.task_id or str(n)}) for n, r in enumerate(runs)]
    return replay(runs, *(g if isinstance(g, Advisor) else Advisor(g) for g in (base, candidate)))


def fit(of, *runs):
    return replayed(runs, LONE_START, of).candidate.mean


def test_a_step_earns_one_over_its_rank_less_a_little_for_each_rival():
    assert fit(LONE_START, run("b")) == 0
    assert fit(graph("start>b"), run("b")) == 1
    assert fit(graph("start>a", "start>b"), run("b")) == pytest.approx((0.5 / 1.02 + 1) / 2)


def test_endorsing_a_call_that_failed_costs():
    assert fit(graph("start>a"), run("a! b")) < 0 < fit(graph("start>b"), run("a! b"))


def test_an_unknown_outcome_is_no_evidence():
    runs = [run("a", None), run("a!", None), run("a", 0.0), run("a")]
    validation = replayed(runs, LONE_START, graph("start>a"))
    assert (validation.fit.n, validation.comparison.n) == (1, 2)


def test_adding_every_edge_does_not_fit_better():
    training = as_training(shop_runs())
    usual = induce(training)
    tools = [node.id for node in usual.nodes if node.is_step]
    complete = graph(*(f"{a}>{b}" for a, b in product(["start", *tools], [*tools, "end"])))
    advisors = [Advisor(each, fit_snapshot(each, training)) for each in (usual, complete)]
    assert replayed(shop_runs(30, seed=1), *advisors).fit.gain < 0


def test_dropping_a_rare_good_step_fits_the_logs_better_and_is_worse():
    validation = replayed(claim_runs(300), CHECKS, SKIPS)
    assert (validation.verdict, validation.fit.verdict) == ("worse", "better")
    assert validation.comparison.interval[0] < -0.40 < validation.comparison.interval[1]
    assert decide(CHECKS, SKIPS, validation).outcome == "rejected"
    assert "helped" not in verdict_text.summary(validation)


def test_adding_it_is_better_though_it_fits_less_well():
    runs = claim_runs(300)
    validation = replayed(runs, SKIPS, CHECKS)
    assert (validation.verdict, validation.fit.verdict) == ("better", "worse")
    assert decide(SKIPS, CHECKS, validation).outcome == "passed"
    (found,) = validation.differences
    checked = [each.score for each in runs if len(each.steps) == 5]
    assert (found.candidate, found.base) == ("verify_identity", "assess")
    assert (found.counts.runs, found.counts.successes) == (len(checked), sum(checked))


@pytest.mark.parametrize("with_check", [0.95, 0.15])
def test_a_later_rule_for_the_same_step_does_not_hide_its_effect(with_check):
    ruled = learned(
        "start>open_case>verify_identity>assess>pay_out", "pay_out needs verify_identity"
    )
    runs = claim_runs(300, share=0.4, with_check=with_check)
    verdicts = [replayed(runs, *pair).verdict for pair in ((SKIPS, ruled), (ruled, SKIPS))]
    assert verdicts == ["better", "worse"][:: 1 if with_check > 0.55 else -1]


def test_with_too_few_runs_on_one_side_the_effect_is_not_measurable():
    runs = [*claim_runs(100, share=0), *claim_runs(2, seed=1, share=1)]
    validation = replayed(runs, SKIPS, CHECKS)
    assert (validation.measurable, validation.verdict) == (False, "inconclusive")
    assert verdict_text.headline(validation).startswith("Effect not measurable")


@pytest.mark.parametrize("kind", ["no_effect_but_looks_good", "no_effect"])
def test_a_step_that_only_looks_good_is_not_called_better(kind):
    before = "start>open_case>read_history"
    skips, checks = graph(f"{before}>assess"), graph(f"{before}>verify>assess")
    verdicts = [replayed(World(kind, s).logs(300), skips, checks).verdict for s in range(12)]
    assert verdicts.count("better") <= 1


def test_nor_is_the_step_that_easy_products_get_when_each_has_a_run_or_two():
    logs = (catalogue_runs(300, products=250, seed=seed) for seed in range(10))
    verdicts = [replayed(runs, graph("start>a"), graph("start>b")).verdict for runs in logs]
    assert verdicts.count("better") <= 1


def test_the_rates_of_a_step_that_easy_products_get_are_said_to_be_of_unlike_runs():
    runs = catalogue_runs(600, products=10, seed=0)
    (found,) = replayed(runs, graph("start>a"), graph("start>b")).differences
    assert verdict_text.difference(found).endswith(UNLIKE)
    alike = replayed(claim_runs(), SKIPS, CHECKS).differences[0]
    assert UNLIKE not in verdict_text.difference(alike)


def test_a_small_gain_with_a_rare_large_loss_is_not_called_better():
    chance = random.Random(0)

    def runs(tasks):
        risky = [run("b", float(chance.random() < 0.9)) for _ in range(tasks)]
        return [*risky, *[run("a", 0.9)] * tasks]

    for tasks in (3, 10, 25):
        found = [replayed(runs(tasks), graph("start>a"), graph("start>b")) for _ in range(30)]
        assert sum(each.verdict == "better" for each in found) <= 1


@pytest.mark.parametrize(("tasks", "outcome"), [(3, "inconclusive"), (200, "passed")])
def test_a_removal_passes_on_many_ties_and_not_on_a_handful(tasks, outcome):
    base, simpler = learned("start>a", "x>y"), learned("start>a")
    validation = replayed([run("a")] * tasks, base, simpler)
    assert (validation.verdict, decide(base, simpler, validation).outcome) == (
        "inconclusive",
        outcome,
    )


def test_better_fit_does_not_pass_what_training_runs_show_to_hurt():
    both = learned(
        "start>open_case>verify_identity>assess>pay_out>close_case>end", "open_case>assess"
    )
    base = Advisor(both, fit_snapshot(both, as_training(claim_runs(600))))
    validation = replayed(claim_runs(200, seed=1, share=0), base, SKIPS)
    assert (validation.measurable, validation.fit.verdict) == (False, "better")
    assert decide(both, SKIPS, validation).outcome == "inconclusive"


def goes_on(runs, base, candidate, training=()):
    """Whether it passes, or is carried into the next round."""
    fitted = (Advisor(g, fit_snapshot(g, as_training(training))) for g in (base, candidate))
    decision = decide(base, candidate, replayed(runs, *fitted))
    return decision.outcome == "passed" or decision.carries


@pytest.mark.parametrize(("tasks", "is_shown"), [(5, False), (30, False), (100, True)])
def test_it_takes_many_tasks_to_show_that_nobody_takes_the_replaced_step(tasks, is_shown):
    assert goes_on(claim_runs(tasks, share=0), CHECKS, SKIPS) is is_shown


@pytest.mark.parametrize(("failures", "is_safe"), [(0, True), (12, False)])
def test_fewer_will_do_where_the_new_step_leaves_little_to_lose(failures, is_safe):
    branch = [run("open swap", float(n >= failures)) for n in range(25)]
    base, candidate = (learned(f"start>open>{x}>end", "start>ask>end") for x in ("refund", "swap"))
    assert goes_on([*branch, *[run("ask")] * 75], base, candidate) is is_safe


def test_a_few_failures_on_hard_tasks_do_not_show_that_the_replaced_step_fails():
    hard = [run("rare", 0.0, task="A dispute")] * 4
    easy = [run("usual", task="A routine claim")] * 16
    assert not goes_on(hard + easy, learned("start>rare>end"), learned("start>usual>end"))


@pytest.mark.parametrize("score", [0.0, 1.0])
def test_a_step_that_worked_in_training_is_not_replaced_for_being_absent_later(score):
    training = [*claim_runs(300, share=0), *claim_runs(3, 1, share=1, with_check=score)]
    assert goes_on(claim_runs(100, 2, share=0), CHECKS, SKIPS, training) is not bool(score)


def test_a_missing_branch_passes_though_the_old_one_works_for_other_requests():
    def runs(name, each):
        asked = [("refund", "I want my money back"), ("swap", "Send another size")] * each
        return [run(f"open {a}", task=b, task_id=f"{name}{n}") for n, (a, b) in enumerate(asked)]

    base, both = learned("start>open>refund>end"), learned("start>open>refund>end", "open>swap>end")
    assert goes_on(runs("held out", 60), base, both, runs("training", 100))


def test_a_step_that_every_run_takes_on_the_way_can_be_put_in():
    training, held_out = (claim_runs(100, seed, share=1) for seed in (0, 1))
    assert goes_on(held_out, SKIPS, CHECKS, training)


@pytest.mark.parametrize(("trial", "tasks"), [("replay", 5), ("replay", 100), ("rare", 20)])
def test_over_a_whole_evolution_a_harmful_edit_that_fits_better_stays_out(trial, tasks):
    assert evolution_errors.simulate(evolution_errors.TRIALS[trial], -0.1, tasks, trials=12)[1] == 0


def test_it_finds_the_effect_that_it_says_it_can():
    gain = detectable_effect(150)
    found = [
        replayed(claim_runs(150, seed, 0.25, 0.5 + gain / 2, 0.5 - gain / 2), SKIPS, CHECKS).verdict
        for seed in range(30)
    ]
    assert 20 <= found.count("better") <= 29
    assert detectable_effect(10) is None


def test_it_keeps_no_run():
    def runs(number):
        for n in range(number):
            steps = [Step(tool="a", result=f"{n} {'x' * 50_000}")]
            yield run("", task_id=str(n)).model_copy(update={"steps": steps})

    tracemalloc.start()
    replay(runs(200), Advisor(graph("start>a")), Advisor(graph("start>b")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 * 50_000 / 5
