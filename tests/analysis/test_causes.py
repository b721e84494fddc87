import json
import random

import pytest

from benchmarks.causes import PLANTED, causes_of, names, repair_runs, shuffled
from cairn.analysis.causes import finding
from cairn.analysis.causes.finding import find_causes, likeliest
from cairn.analysis.stage_mapper import StageMapper
from cairn.formats.runs import tau2
from cairn.graph.model import LONE_START
from cairn.graph.rules import Duty, Rule
from cairn.runs.model import Run, Step
from cairn.runs.rates import Rate
from cairn.runs.splits import Sample
from tests.builders import run, training


def sentences(runs):
    return [cause.sentence for cause in causes_of(runs)]


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(PLANTED)))
def test_a_planted_cause_is_the_only_one_among_noise_and_hard_tasks(seed, kind):
    assert [names(cause, kind) for cause in causes_of(repair_runs(kind, 300, seed))] == [True]


@pytest.mark.parametrize("seed", range(3))
def test_neither_hard_tasks_nor_shuffled_outcomes_have_a_cause(seed):
    assert sentences(repair_runs(None, 200, seed)) == []
    assert sentences(shuffled(repair_runs("harmful step", 200, seed), seed)) == []


def test_each_failed_run_goes_to_the_earliest_of_the_patterns_that_cover_it():
    log = training(
        ("find verify look pay close", 1, 60),
        ("find look pay!", 0, 20),
        ("find verify look wipe pay close", 0, 10),
        ("find verify look pay close", 0, 3),
    )
    skipped, harmful = causes_of(log.runs)
    assert skipped.sentence == "Runs fail when they use look without verify before it."
    assert (skipped.failed, {at for _, at in skipped.examples}) == (Rate(20, 20), {1})
    assert (harmful.sentence, harmful.otherwise) == ("Runs fail when they use wipe.", Rate(3, 63))
    assert skipped.excess > harmful.excess == pytest.approx(10 * 60 / 63, abs=0.5)


def test_a_step_left_out_is_marked_where_runs_leave_the_way_to_it():
    kinds = [
        ("Please replace it", "find look pack replace notify", 1, 30),
        ("Please replace it", "find look refund notify", 0, 15),
        ("Please replace it", "find look cancel notify", 0, 10),
        ("Wrap a gift", "find look pack notify", 1, 40),
        ("Pay me back", "find look refund notify", 1, 40),
        ("Stop the parcel", "find look cancel notify", 1, 40),
    ]
    runs = [
        run(tools, score, task=wish, task_id=f"{wish}{tools}{n}")
        for wish, tools, score, times in kinds
        for n in range(times)
    ]
    graph = StageMapper(None, runs).graph
    [cause] = find_causes(Sample(runs), graph)
    assert "leave out replace" in cause.sentence
    assert {at for _, at in cause.examples} == {1}
    assert (cause.approaches, cause.node) == (["find"], "look")
    assert (cause.departures, cause.missing) == (["refund", "cancel"], ["replace"])
    assert likeliest([cause], run("find", 0, task="Please replace it"), graph) == (cause, 0)


def test_a_weak_models_habit_is_no_cause():
    chance = random.Random(0)
    runs = [
        run(tools, float(chance.random() < success), model=model, task_id=f"{model}{n}")
        for model, tools, success in (("small", "a think b", 0.3), ("large", "a b", 0.9))
        for n in range(60)
    ]
    assert sentences(runs) == []


def test_a_rule_of_the_graph_is_named_as_such():
    runs = training(("a b c", 1, 30), ("a b", 0, 8)).runs
    rule = Rule.of(Duty(then=("c",)), "a")
    graph = StageMapper(LONE_START.model_copy(update={"rules": (rule,)}), runs).graph
    [cause] = find_causes(Sample(runs), graph)
    assert (cause.pattern.rule, cause.pattern.is_in_graph) == (rule, True)


def test_a_rule_against_ending_on_a_fault_does_not_hide_what_left_the_fault_open():
    def one(n):
        is_wiped, is_broken = n < 25, 5 <= n < 28
        broken, works = (Step(tool="test", result=said) for said in ("It cannot send", "It works"))
        steps = [broken, *[Step(tool="wipe")] * is_wiped, broken if is_broken else works]
        return Run(steps=steps, score=float(not is_broken), task_id=str(n))

    runs, rule = [*map(one, range(80))], Rule.of(Duty(shows="cannot send"), "test")
    graph = StageMapper(LONE_START.model_copy(update={"rules": (rule,)}), runs).graph
    assert find_causes(Sample(runs), graph)[0].sentence == "Runs fail when they use wipe."


def test_serial_numbers_in_requests_do_not_hide_a_cause():
    runs = [
        run("a wipe b" if n < 15 else "a b", float(n >= 15), task=f"Fix order {n}")
        for n in range(80)
    ]
    assert sentences(runs) == ["Runs fail when they use wipe."]


def test_an_error_is_quoted_without_its_customer():
    def one(n):
        error = f"Error: the card of Zelda{'abcdefgh'[n % 8]} Quux was declined for order A{n}7"
        last = Step(tool="pay", ok=n >= 8, result=error if n < 8 else "Paid")
        return Run(steps=[Step(tool="look"), last], score=float(n >= 8), task_id=str(n))

    [sentence] = sentences([one(n) for n in range(50)])
    assert "pay gives an error" in sentence
    assert not any(own in sentence for own in ("Zelda", "Quux", "A07"))


def test_a_large_log_is_searched_in_part_and_counted_whole(monkeypatch):
    monkeypatch.setattr(finding, "_MOST_RUNS", 60)
    monkeypatch.setattr(finding, "_MOST_STEPS", 1_800)
    [cause] = causes_of(training(("a b", 1, 900), ("a wipe b", 0, 40), ("a b", 0, 9)).runs)
    assert (cause.failed, cause.otherwise) == (Rate(40, 40), Rate(9, 909))


def test_a_run_that_was_not_read_gets_its_likeliest_cause():
    runs = training(("a b", 1, 30), ("a wipe b", 0, 10)).runs
    graph = StageMapper(None, runs).graph
    found = find_causes(Sample(runs), graph)
    assert likeliest(found, run("a a new wipe", 0), graph) == (found[0], 3)
    assert likeliest(found, run("a b", 0), graph) is None
    assert likeliest(found, run("", 0), graph) is None


@pytest.mark.parametrize("groups", [[], [("a", 0, 9)], [("a", 1, 9), ("", 0, 9), ("b", None, 9)]])
def test_with_nothing_to_compare_there_is_no_cause(groups):
    assert sentences(training(*groups).runs) == []


def test_telecom_has_the_two_known_causes(corpus):
    runs = [
        each
        for path in sorted((corpus / "traces" / "tau2-bench").glob("*telecom*.json"))
        for each in tau2.read(path.name, json.loads(path.read_bytes()))
    ]
    first, second, *_ = sentences(runs)
    assert ("toggle_roaming" in first, "after resume_line" in second) == (True, True)


def test_a_step_that_the_request_names_is_missed_even_where_the_agent_seldom_takes_it():
    kinds = [
        ("I need a replacement", "look send_replacement", 1, 5),
        ("I need a replacement", "look decline", 0, 17),
        ("Send a replacement for it", "look send_replacement", 1, 8),
        ("Send a replacement for it", "look decline", 0, 8),
        ("I need my money back", "look decline", 1, 70),
        ("I need my money back", "look send_replacement", 0, 9),
    ]
    runs = [
        run(tools, score, task=task, task_id=f"{task} {tools} {n}")
        for task, tools, score, times in kinds
        for n in range(times)
    ]
    cause = causes_of(runs)[0]
    assert "leave out send_replacement, though the request says" in cause.sentence
    assert (cause.failed, cause.otherwise) == (Rate(25, 25), Rate(0, 13))
