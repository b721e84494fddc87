"""Consolidation: a pure function of the goal graph, the experiences and a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from cairn.goals.appraisal import feel, prioritize
from cairn.goals.board import Board
from cairn.goals.changes import Change
from cairn.goals.detail import expand, prune
from cairn.goals.inheritance import inherit_fields, inherit_status
from cairn.goals.linking import Linked, link_experiences
from cairn.goals.merging import merge_derived
from cairn.goals.model import Experience, GoalGraph, Status
from cairn.goals.recognition import recognize
from cairn.goals.sources import Sources
from cairn.goals.status import note_work, reported_statuses, revise, sync


@dataclass(frozen=True)
class Slept:
    graph: GoalGraph
    changes: tuple[Change, ...]
    problems: tuple[str, ...] = ()  # with a model; the rest of the pass went ahead


def consolidate(
    graph: GoalGraph,
    experiences: Sequence[Experience],
    now: datetime,
    sources: Sources | None = None,
) -> Slept:
    """The steps repeat until they rest, so a second pass at the same time changes nothing."""
    sources = sources or Sources()
    board, statuses = Board(graph, now), sources.status.statuses()
    problems: list[str] = []

    def steps() -> Iterator[Change]:
        note_work(board, linked := link_experiences(board, experiences))
        yield from inherit_fields(board)
        reshaped = [*prune(board), *expand(board, sources.decomposer, problems)]
        reshaped += merge_derived(board)
        yield from reshaped
        if reshaped:
            note_work(board, linked := link_experiences(board, experiences))
        yield from _appraise(board, linked, statuses)
        yield from recognize(board, experiences, linked, sources.recognizer, problems)

    changes: list[Change] = []
    while made := list(steps()):
        changes += made
    return Slept(board.graph(), tuple(changes), tuple(dict.fromkeys(problems)))


def settle(
    graph: GoalGraph,
    experiences: Sequence[Experience],
    now: datetime,
    statuses: Mapping[str, Status],
) -> GoalGraph:
    """Only the steps that neither add nor remove a goal, so it can follow every edit."""
    board = Board(graph, now)
    note_work(board, linked := link_experiences(board, experiences))
    list(_appraise(board, linked, statuses))
    return board.graph()


def _appraise(board: Board, linked: Linked, statuses: Mapping[str, Status]) -> Iterator[Change]:
    reported = reported_statuses(board, statuses)
    yield from inherit_fields(board)
    yield from revise(board, reported)
    yield from sync(board, reported)
    while made := [
        *inherit_status(board, reported),
        *inherit_fields(board),
        *revise(board, reported),
    ]:
        yield from made
    yield from feel(board, linked)
    yield from prioritize(board)
