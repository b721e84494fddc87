from itertools import product

import pytest

from cairn.evolution.induction import induce
from cairn.evolution.replay import ReplayValidator
from cairn.evolution.round import GateOutcome, judge
from cairn.graph.edits import apply, update
from cairn.graph.model import LONE_START
from cairn.guidance.advisor import Advisor
from cairn.guidance.fitting import fit_snapshot
from cairn.runs.model import Split
from cairn.runs.splits import Sample, Training
from tests.builders import graph, run, shop_runs


def validator(*runs):
    return ReplayValidator(
        Sample(each.model_copy(update={"task_id": str(n)}) for n, each in enumerate(runs))
    )


def test_a_step_earns_one_over_its_rank_less_a_little_for_each_rival():
    replay = validator(run("b"))
    assert replay.score(Advisor(LONE_START)).mean == 0
    assert replay.score(Advisor(graph("start>b"))).mean == 1
    assert replay.score(Advisor(graph("start>a", "start>b"))).mean == pytest.approx(
        (0.5 / 1.02 + 1) / 2
    )


def test_endorsing_a_call_that_failed_costs():
    replay = validator(run("a! b"))
    assert (
        replay.score(Advisor(graph("start>a"))).mean
        < 0
        < replay.score(Advisor(graph("start>b"))).mean
    )


def test_an_unknown_outcome_is_no_evidence():
    assert validator(run("a", None), run("a!", None), run("a", 0.0), run("a")).task_count == 1


def test_adding_every_edge_does_not_win():
    training = Training(each.model_copy(update={"split": Split.TRAIN}) for each in shop_runs())
    learned = induce(training)
    tools = [node.id for node in learned.nodes if node.is_step]
    complete = graph(*(f"{a}>{b}" for a, b in product(["start", *tools], [*tools, "end"])))
    advisors = [Advisor(each, fit_snapshot(each, training)) for each in (learned, complete)]
    assert validator(*shop_runs(30, seed=1)).validate(*advisors).verdict == "worse"


def test_a_change_of_wording_is_not_measurable():
    base = graph("start>a")
    reworded = apply(base, [update(base.edges[0], guidance="Be polite")])
    validation = validator(*[run("a")] * 5).validate(Advisor(base), Advisor(reworded))
    assert (validation.measurable, judge(base, reworded, validation, 0.01)) == (
        False,
        GateOutcome.INCONCLUSIVE,
    )


def test_a_simpler_graph_passes_if_it_is_no_worse():
    base, simpler = graph("start>a", "x>y"), graph("start>a")
    validation = validator(*[run("a")] * 5).validate(Advisor(base), Advisor(simpler))
    assert (validation.verdict, judge(base, simpler, validation, 0.01)) == (
        "inconclusive",
        GateOutcome.PASSED,
    )
