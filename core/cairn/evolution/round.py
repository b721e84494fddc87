"""One round of an evolution: take the refiner's best new idea, and put it to the gate."""

from dataclasses import dataclass
from enum import StrEnum

from cairn.errors import CairnError
from cairn.evolution.gate import Verdict
from cairn.evolution.memory import RejectionMemory
from cairn.evolution.refiner import Idea, Refiner
from cairn.evolution.validation import Validation
from cairn.graph.checks import require_sound
from cairn.graph.edits import apply, diff, touches_lock
from cairn.graph.model import Graph
from cairn.runs.splits import Training


class GateOutcome(StrEnum):
    PASSED = "passed"
    REJECTED = "rejected"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Choice:
    idea: Idea | None  # None if the refiner has nothing new
    candidate: Graph
    repeats: int  # ideas dropped because they were remembered: validations saved


def choose_idea(
    graph: Graph, training: Training, refiner: Refiner, memory: RejectionMemory
) -> Choice:
    """No refiner is trusted: an idea that breaks the graph or a lock goes no further."""
    repeats, saved_before = 0, memory.saved
    for idea in refiner.propose(graph, training, memory):
        if memory.repeats(idea.edits, graph):
            repeats += 1
        elif (candidate := _sound_candidate(graph, idea)) is not None:
            return Choice(idea, candidate, repeats + memory.saved - saved_before)
    return Choice(None, graph, repeats + memory.saved - saved_before)


def _sound_candidate(graph: Graph, idea: Idea) -> Graph | None:
    if any(map(touches_lock, idea.edits)):
        return None
    try:
        candidate = apply(graph, idea.edits)
        require_sound(candidate)
    except CairnError:
        return None
    return None if candidate == graph else candidate


def judge(base: Graph, candidate: Graph, validation: Validation, margin: float) -> GateOutcome:
    """Better passes, and so does a simpler graph that is shown to be no worse."""
    if validation.verdict is Verdict.WORSE or validation.must_pass.broken:
        return GateOutcome.REJECTED
    if validation.is_incomplete:
        return GateOutcome.INCONCLUSIVE
    simplifies = all(edit.action == "remove" for edit in diff(base, candidate))
    no_worse = validation.comparison.interval[0] >= -margin
    passed = validation.verdict is Verdict.BETTER or (simplifies and no_worse)
    return GateOutcome.PASSED if passed else GateOutcome.INCONCLUSIVE


def is_worth_carrying(validation: Validation) -> bool:
    """An inconclusive edit that did no worse is gated again together with the next."""
    return validation.comparison.gain >= 0 and not validation.is_incomplete
