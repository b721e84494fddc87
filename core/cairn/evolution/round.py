"""The choices of a round that need no database: which idea to try, and what to build on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cairn.analysis.breaches import records
from cairn.analysis.usage import GraphUsage
from cairn.errors import CairnError
from cairn.evolution.memory import RejectionMemory
from cairn.evolution.refiner import Idea
from cairn.graph.checks import require_sound
from cairn.graph.edits import touches_lock
from cairn.graph.model import Edge, Graph
from cairn.graph.ownership import apply_learned, overruled
from cairn.graph.rules import Rule
from cairn.runs.splits import Training


@dataclass(frozen=True)
class ChosenIdea:
    idea: Idea | None  # None if the refiner has nothing new
    candidate: Graph
    repeats: int  # ideas dropped because they were remembered: validations saved


def choose_idea(
    graph: Graph, training: Training, ideas: Iterable[Idea], memory: RejectionMemory
) -> ChosenIdea:
    """No refiner is trusted: an idea that breaks the graph or a lock goes no further."""
    repeats, saved_before = 0, memory.saved
    for idea in ideas:
        if memory.repeats(idea.edits, graph):
            repeats += 1
        elif (candidate := _sound_candidate(graph, idea, training)) is not None:
            return ChosenIdea(idea, candidate, repeats + memory.saved - saved_before)
    return ChosenIdea(None, graph, repeats + memory.saved - saved_before)


def _sound_candidate(graph: Graph, idea: Idea, training: Training) -> Graph | None:
    if any(map(touches_lock, idea.edits)):
        return None
    try:
        candidate = apply_learned(graph, idea.edits)
        require_sound(candidate)
    except CairnError:
        return None
    is_refused = candidate == graph or overrules_the_unused(graph, candidate, training)
    return None if is_refused else candidate


def overrules_the_unused(graph: Graph, candidate: Graph, training: Training) -> bool:
    """Whether it removes or changes something of a person's that no run came to.

    No gate could see that loss, so it would ride along with whatever else the idea gains.
    """
    lost = [each.element for each in overruled(graph, candidate) if not each.is_way_round]
    if not lost:
        return False
    rules = [element for element in lost if isinstance(element, Rule)]
    tried = records(rules, training.runs, training.success_mark) if rules else []
    if not all(any(case.is_warned for case in record.cases) for record in tried):
        return True
    usage = GraphUsage(graph, training)
    drawn = (element for element in lost if not isinstance(element, Rule))
    keys = (e.source if isinstance(e, Edge) and not e.is_flow else e.key for e in drawn)
    return not all(map(usage.was_tried, keys))


class PastRound(NamedTuple):
    base: int  # the ids of its versions
    candidate: int
    stands: bool  # it is approved, or passed and waiting
    may_be_carried: bool  # it is waiting, inconclusive, and did no worse


def rounds_to_build_on(start: int, rounds: Sequence[PastRound]) -> tuple[int | None, int | None]:
    """The indexes of the last round that stands, and of the last one carried on from there."""
    base = start
    passed = carried = None
    for index, past in enumerate(rounds):
        if past.stands:
            base, passed, carried = past.candidate, index, None
        elif past.may_be_carried and past.base == base:
            carried = index
    return passed, carried
