"""Consolidates a project's goals: on demand, in preview, or because the project is idle."""

from dataclasses import replace
from datetime import datetime, timedelta

from cairn.errors import CairnError
from cairn.goals.by_model import ModelDecomposer, ModelRecognizer
from cairn.goals.model import Experience, GoalGraph
from cairn.goals.sleep import SleepResult, consolidate
from cairn.goals.sources import PostedStatuses, Sources, WrittenDecompositions
from cairn.models.chat import ChatModel
from cairn.models.choice import Role
from cairn.records.copying import record_of
from cairn.records.evolutions import Progress
from cairn.records.goals import GoalRank, SavedGoals, SleepRecord
from cairn.store import evolutions, goals
from cairn.store.columns import now
from cairn.store.database import Database
from cairn.store.goals import SleepRow
from cairn.workspace.goals import state
from cairn.workspace.project import Project
from cairn.workspace.team.models import chat_model
from cairn.workspace.team.rights import Right

IDLE_AFTER = timedelta(minutes=10)
_SLEEP_AGAIN_AFTER = timedelta(hours=1)  # with nothing new, deadlines still draw near
_RANKS_RECORDED = 10
_TRIES = 5


def sleep(project: Project, time: datetime | None = None, scheduled: bool = False) -> SleepRecord:
    """Works outside any write, as a model is slow, and again if the goals changed meanwhile."""
    project.require(Right.EDIT)
    time, saved = time or now(), state.stored(project)
    sources = _sources(
        saved, chat_model(project, Role.REFINER) if saved.settings.use_model else None
    )
    for _ in range(_TRIES):
        runs_stamp, experiences = project.state().runs_stamp, state.experiences(project)
        posted = replace(sources, status=PostedStatuses(saved.posted))
        slept = consolidate(saved.graph, experiences, time, posted)
        record = _record(project, saved.graph, slept, time)
        with project.write() as session:
            if goals.revision(session, project.id) == saved.revision:
                row = goals.get(session, project.id)
                row.slept_at, row.runs_stamp = now(), runs_stamp
                state.save_graph(session, row, slept.graph, time)
                if not scheduled or slept.changes or slept.problems:
                    goals.add_sleep(session, record)
                    session.flush()  # gives it its id
                return record_of(SleepRecord, record)
        saved = state.stored(project)
    raise CairnError("The goals kept changing while they slept. Try again when it is quieter.")


def preview(
    project: Project, saved: SavedGoals, experiences: list[Experience], time: datetime
) -> tuple[GoalGraph, SleepRecord]:
    """The goals after a sleep now and another then. Nothing is saved, and no model is asked."""
    sources = _sources(saved, None)
    first = consolidate(saved.graph, experiences, now(), sources)
    second = consolidate(first.graph, experiences, time, sources)
    both = SleepResult(second.graph, first.changes + second.changes)
    return second.graph, record_of(SleepRecord, _record(project, saved.graph, both, time))


def _sources(saved: SavedGoals, model: ChatModel | None) -> Sources:
    written, posted = (
        WrittenDecompositions(saved.settings.decompositions),
        PostedStatuses(saved.posted),
    )
    if model is None:
        return Sources(written, status=posted)
    return Sources(ModelDecomposer(model, written), ModelRecognizer(model), posted)


def _record(project: Project, before: GoalGraph, slept: SleepResult, time: datetime) -> SleepRow:
    return SleepRow(
        project_id=project.id,
        time=time,
        person=project.person,
        changes=slept.changes,
        problems=slept.problems,
        before=_top(before),
        after=_top(slept.graph),
    )


def _top(graph: GoalGraph) -> tuple[GoalRank, ...]:
    top = graph.ranking[:_RANKS_RECORDED]
    return tuple(GoalRank(id=g.id, description=g.description, priority=g.priority) for g in top)


def times(project: Project) -> dict[int, datetime]:
    with project.read() as session:
        return goals.sleep_times(session, project.id)


def get(project: Project, sleep_id: int) -> SleepRecord | None:
    with project.read() as session:
        row = goals.sleep(session, project.id, sleep_id)
    return record_of(SleepRecord, row) if row else None


def due(database: Database, time: datetime) -> list[int]:
    """The projects with goals that are idle, and have not slept since, or not for a while."""
    with database.read() as session:
        evolving = {row.project_id for row in evolutions.find(session, progress=Progress.RUNNING)}
        return [
            project_id
            for project_id, active, slept in goals.activity(session)
            if project_id not in evolving
            and time - active >= IDLE_AFTER
            and (slept is None or slept < active or time - slept >= _SLEEP_AGAIN_AFTER)
        ]
