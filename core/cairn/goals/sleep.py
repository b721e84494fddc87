"""Consolidation: a pure function of the goal graph, the experiences and a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from cairn.goals.appraisal import prioritize, update_affect
from cairn.goals.changes import GoalChange
from cairn.goals.detail import expand, prune
from cairn.goals.editor import GoalGraphEditor
from cairn.goals.inheritance import inherit_fields, inherit_status
from cairn.goals.linking import Linked, link_experiences
from cairn.goals.merging import merge_derived
from cairn.goals.model import Experience, GoalGraph, GoalStatus
from cairn.goals.recognition import recognize
from cairn.goals.sources import Sources
from cairn.goals.status import note_work, reported_statuses, revise, sync


@dataclass(frozen=True)
class SleepResult:
    graph: GoalGraph
    changes: tuple[GoalChange, ...]
    problems: tuple[str, ...] = ()  # with a model; the rest of the pass went ahead


def consolidate(
    graph: GoalGraph,
    experiences: Sequence[Experience],
    now: datetime,
    sources: Sources | None = None,
) -> SleepResult:
    """Repeats to a fixed point, so a second pass at the same time changes nothing."""
    sources = sources or Sources()
    editor, statuses = GoalGraphEditor(graph, now), sources.status.statuses()
    problems: list[str] = []

    def steps() -> Iterator[GoalChange]:
        note_work(editor, linked := link_experiences(editor, experiences))
        yield from inherit_fields(editor)
        reshaped = [*prune(editor), *expand(editor, sources.decomposer, problems)]
        reshaped += merge_derived(editor)
        yield from reshaped
        if reshaped:
            note_work(editor, linked := link_experiences(editor, experiences))
        yield from _appraise(editor, linked, statuses)
        yield from recognize(editor, experiences, linked, sources.recognizer, problems)

    changes: list[GoalChange] = []
    while made := list(steps()):
        changes += made
    return SleepResult(editor.graph(), tuple(changes), tuple(dict.fromkeys(problems)))


def reappraise(
    graph: GoalGraph,
    experiences: Sequence[Experience],
    now: datetime,
    statuses: Mapping[str, GoalStatus],
) -> GoalGraph:
    """Only the steps that neither add nor remove a goal, so it can follow every edit."""
    editor = GoalGraphEditor(graph, now)
    note_work(editor, linked := link_experiences(editor, experiences))
    list(_appraise(editor, linked, statuses))
    return editor.graph()


def _appraise(
    editor: GoalGraphEditor, linked: Linked, statuses: Mapping[str, GoalStatus]
) -> Iterator[GoalChange]:
    reported = reported_statuses(editor, statuses)
    yield from inherit_fields(editor)
    yield from revise(editor, reported)
    yield from sync(editor, reported)
    while made := [
        *inherit_status(editor, reported),
        *inherit_fields(editor),
        *revise(editor, reported),
    ]:
        yield from made
    yield from update_affect(editor, linked)
    yield from prioritize(editor)
