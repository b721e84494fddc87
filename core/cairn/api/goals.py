"""Routes for goals and experiences."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Response
from fastapi import Query as InQuery

from cairn.api.backends import PROJECT, Asking, CallersContext, Opened, Reporting, Shared
from cairn.formats import goals as goal_files
from cairn.goals.changes import GoalChange
from cairn.goals.model import GoalStatus, Time
from cairn.guidance.goal_backend import ActiveGoals, ExperienceLinks, Memory, Name, Note, Query
from cairn.values import Value
from cairn.workspace.goals import agent_goals, editing, exchange, experiences, sleeping, state

router = APIRouter(prefix=PROJECT, tags=["Goals"])


class ExperiencePosted(Value):
    id: str
    duplicate: bool


class LinkRequest(ExperienceLinks):
    experience: Name  # its id, or a run's


class SleepResponse(Value):
    time: Time
    changes: tuple[GoalChange, ...]
    problems: tuple[str, ...]


@router.get("/goals")
def pursue(project: Asking, backends: Shared) -> ActiveGoals:
    """For an agent: its goals as prose, and the active ones with their priorities."""
    backends.recorder.flush()
    return agent_goals.active_goals(project)


@router.post("/goals")
def import_goals(
    project: Opened, user_context: CallersContext, document: dict[str, Any]
) -> dict[str, object]:
    """Takes Goals JSON. Goals with known ids are updated."""
    read = goal_files.parse(document, "The request")
    return exchange.import_goals(user_context, project.name, read).summary


@router.get("/goals/list")
def list_goals(project: Opened) -> list[dict[str, Any]]:
    """Every goal, with its status, affect and priority."""
    return agent_goals.listing(state.current(project).graph)


@router.get("/goals/export")
def export_goals(project: Opened) -> Response:
    """The goals, their links, merges and dismissals, as Goals JSON."""
    return Response(exchange.export(project), media_type="application/json")


@router.post("/goals/statuses")
def post_statuses(
    project: Reporting, statuses: dict[str, GoalStatus | None]
) -> dict[str, GoalStatus]:
    """Sets statuses by goal id, until null withdraws them. Gives all that now hold."""
    editing.post_statuses(project, statuses)
    return state.stored(project).posted


@router.post("/goals/consolidate")
def consolidate(
    project: Opened, backends: Shared, now: Annotated[Time | None, Body(embed=True)] = None
) -> SleepResponse:
    """Runs one pass of sleep."""
    backends.recorder.flush()
    slept = sleeping.sleep(project, now)
    return SleepResponse(time=slept.time, changes=slept.changes, problems=slept.problems)


@router.post("/experiences")
def post_experience(project: Reporting, backends: Shared, note: Note) -> ExperiencePosted:
    """Remembers a text. Finished runs are experiences already."""
    backends.recorder.flush()
    return ExperiencePosted(id=note.id, duplicate=not agent_goals.note(project, note))


@router.post("/experiences/links")
def link_experience(project: Reporting, backends: Shared, linking: LinkRequest) -> LinkRequest:
    """Replaces the links of a posted text or of a run."""
    backends.recorder.flush()
    key = experiences.link(project, linking.experience, linking.goals, linking.related)
    return linking.model_copy(update={"experience": key})


@router.get("/experiences")
def recall(
    project: Asking,
    backends: Shared,
    asked: Annotated[Query, InQuery()],
) -> list[Memory]:
    """Recalls experiences in pursuit of one goal, or of all that are active."""
    backends.recorder.flush()
    return agent_goals.recall(project, asked.query, asked.goal, asked.limit)
