"""No refiner adds a twin of a step that a person drew and did not bind."""

import pytest

from cairn.errors import CairnError
from cairn.evolution.binding import DrawnSteps
from cairn.evolution.by_model.reply import RefinerReply, edits_of
from cairn.evolution.memory import RejectionMemory, fingerprints_of
from cairn.evolution.relearning import relearn
from cairn.evolution.round import choose_idea
from cairn.evolution.statistical.refiner import StatisticalRefiner
from cairn.evolution.statistical.training_stats import TrainingStats
from cairn.graph.edits import apply, update
from cairn.graph.ownership import overruled
from tests.builders import graph, training

_BARE = graph("start>n_1>n_2>end")
DRAWN = apply(
    _BARE,
    [
        update(_BARE.node_by_id["n_1"], label="Look up the booking"),
        update(_BARE.node_by_id["n_2"], label="Cancel the booking"),
    ],
)
LOCKED = apply(DRAWN, [update(DRAWN.node_by_id["n_2"], locked=True)])
RUNS = training(("get_booking cancel_booking send_receipt", 1.0, 20))
BOUND = {"n_1": ("get_booking",), "n_2": ("cancel_booking",)}


def tools(drawn):
    return {node.id: node.tools for node in drawn.nodes if node.tools}


def test_learning_binds_and_adds_only_what_is_missing():
    assert tools(relearn(DRAWN, RUNS)) == BOUND | {"send_receipt": ("send_receipt",)}
    assert "cancel_booking" not in relearn(LOCKED, RUNS).node_by_id
    assert not relearn(LOCKED, RUNS).node_by_id["n_2"].tools


@pytest.mark.parametrize("for_an_agent", [False, True])
def test_the_first_idea_binds_and_overrules_nobody(for_an_agent):
    memory = RejectionMemory(DRAWN)
    ideas = StatisticalRefiner(for_an_agent).propose(DRAWN, RUNS, memory)
    chosen = choose_idea(DRAWN, RUNS, ideas, memory)
    assert tools(chosen.candidate) == BOUND
    assert "cancel_booking is the tool of “Cancel the booking”" in chosen.idea.rationale
    assert not overruled(DRAWN, chosen.candidate)
    assert not chosen.candidate.learned


@pytest.mark.parametrize("for_an_agent", [False, True])
def test_no_twin_comes_after_the_binding_was_turned_down(for_an_agent):
    memory = RejectionMemory(DRAWN)
    memory.hold_back(fingerprints_of(DrawnSteps(DRAWN, RUNS.runs).edits(), DRAWN))
    ideas = list(StatisticalRefiner(for_an_agent).propose(DRAWN, RUNS, memory))
    nodes = {edit.element.id for idea in ideas for edit in idea.edits if edit.kind == "node"}
    assert nodes <= {"send_receipt"}
    assert [node.id for node in TrainingStats(DRAWN, RUNS).new_steps(1)] == ["send_receipt"]


def test_a_model_that_adds_a_drawn_step_binds_it():
    reply = RefinerReply(rationale="", edits=[{"action": "add_node", "source": "cancel_booking"}])

    def changed(drawn):
        steps = DrawnSteps(drawn, RUNS.runs)
        return apply(drawn, edits_of(reply, drawn, {"cancel_booking"}, lambda: None, steps))

    once = changed(DRAWN)
    assert tools(once) == {"n_2": ("cancel_booking",)}
    with pytest.raises(CairnError, match="changes nothing"):
        changed(once)
    with pytest.raises(CairnError, match="locked"):
        changed(LOCKED)
