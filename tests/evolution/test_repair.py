import random

from cairn.evolution.memory import RejectionMemory, fingerprints_of
from cairn.evolution.round import choose_idea
from cairn.evolution.statistical.refiner import StatisticalRefiner
from cairn.graph.edits import apply, update
from cairn.graph.model import LONE_START
from tests.builders import graph, training

RUNS = training(
    ("find verify check pay tell", 1.0, 20),
    ("find check verify pay tell", 1.0, 3),
    ("find pay check tell", 0.0, 40),
)
FLAWED = graph("start>find>pay>check>tell>end")


def fix(start, runs=RUNS, memory=None):
    refiner = StatisticalRefiner(for_an_agent=True)
    memory = memory or RejectionMemory(start)
    return choose_idea(start, runs, refiner.propose(start, runs, memory), memory)


def moves(of):
    return {(edge.source, edge.target) for edge in of.edges if edge.is_flow}


def test_several_faults_are_fixed_at_once_and_unusual_successes_are_not_learned():
    start = apply(FLAWED, [update(FLAWED.edges[0], guidance="An expert's words")])
    fixed = fix(start).candidate
    assert moves(fixed) == moves(graph("start>find>verify>check>pay>tell>end"))
    assert start.edges[0] in fixed.edges


def test_a_locked_edge_outlives_the_repair():
    start = apply(FLAWED, [update(FLAWED.edges[1], locked=True)])
    assert {("find", "pay"), ("find", "verify")} <= moves(fix(start).candidate)


def test_a_rejected_repair_is_not_offered_again_and_that_is_counted():
    memory, tried = RejectionMemory(FLAWED), []
    while (choice := fix(FLAWED, memory=memory)).idea:
        assert not [edit for edit in choice.idea.edits if edit in tried]
        tried += choice.idea.edits
        memory.hold_back(fingerprints_of(choice.idea.edits, FLAWED))
    assert (len(tried) > 5, choice.repeats > 0) == (True, True)


def test_a_move_that_all_runs_make_goes_if_failed_runs_make_it_more():
    chance = random.Random(0)

    def months(care):
        return " ".join("look close" if chance.random() < care else "close" for _ in range(20))

    runs = training(*[(months(care), care > 0.5, 1) for care in [0.7, 0.2] * 15])
    start = graph("start>close>close>look>close>end", "start>look")
    assert moves(start) - moves(fix(start, runs).candidate) == {("close", "close")}


def test_the_usual_way_out_of_a_step_is_drawn_even_if_a_rare_one_ends_better():
    runs = training(("a b", 1.0, 60), ("a b", 0.0, 90), ("a c", 1.0, 30))
    assert {("a", "b"), ("a", "c")} <= moves(fix(LONE_START, runs).candidate)


def test_the_loop_goes_by_way_of_the_step_that_tells_good_runs_from_failed_ones():
    chance = random.Random(0)

    def months(asks, tidies):
        weights = {"close": 5, "look close": 3 - asks, "look ask close": asks, "tidy close": tidies}
        return " ".join(chance.choices(list(weights), list(weights.values()), k=40))

    runs = training(*[(months(*how), how[0] > 1, 1) for how in [(2, 4), (0.3, 3)] * 20])
    choice = fix(LONE_START, runs)
    assert {target for source, target in moves(choice.candidate) if source == "close"} == {
        "look",
        "end",
    }
    assert ("look", "ask") in moves(choice.candidate)
    assert "good runs did “Ask”" in choice.idea.rationale
