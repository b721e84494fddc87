"""A project's goal graph, its experiences, and the record of its sleeps and moods."""

import re
from collections.abc import Collection, Iterable
from datetime import datetime

import sqlalchemy as sa
from sqlmodel import Field, Session, col, func, select

from cairn.goals.changes import GoalChange
from cairn.goals.model import Goal, GoalGraph, GoalStatus
from cairn.goals.undo import Patch
from cairn.records.goals import GoalRank, GoalSettings
from cairn.runs.model import Split
from cairn.store.columns import ProjectPart, json_field, now
from cairn.store.runs import RunRow
from cairn.values import Value

_SLEEPS_KEPT = 100
_RUN_KEY = re.compile(r"run-([1-9][0-9]{0,8})")
_MOODS_SHOWN = 500


class GoalsRow(ProjectPart, table=True):
    __tablename__ = "goals"
    __table_args__ = (sa.UniqueConstraint("project_id"),)

    graph: GoalGraph = json_field(GoalGraph, default=GoalGraph())
    settings: GoalSettings = json_field(GoalSettings, default=GoalSettings())
    posted: dict[str, GoalStatus] = json_field(dict[str, GoalStatus], default_factory=dict)
    briefing: str = ""  # for advice, if that is turned on
    revision: int = 0
    runs_stamp: int = 0  # the project's, when the goals were last appraised
    saved_at: datetime = Field(default_factory=now)
    edited_at: datetime = Field(default_factory=now)  # by a person or an agent
    slept_at: datetime | None = None


class GoalEditsRow(ProjectPart, table=True):
    """What one person can undo."""

    __tablename__ = "goal_edits"
    __table_args__ = (sa.UniqueConstraint("project_id", "person"),)

    person: str
    undo: tuple[Patch, ...] = json_field(tuple[Patch, ...], default=())
    redo: tuple[Patch, ...] = json_field(tuple[Patch, ...], default=())
    gestures: tuple[str, ...] = json_field(tuple[str, ...], default=())  # the latest ones' ids


class ExperienceRow(ProjectPart, table=True):
    """A posted text or, with no text, the links that were given to a run."""

    __tablename__ = "experience"
    __table_args__ = (sa.UniqueConstraint("project_id", "key"),)

    key: str
    text: str | None = None
    time: datetime = Field(default_factory=now)
    outcome: float | None = None
    run_number: int | None = None
    goals: tuple[str, ...] = json_field(tuple[str, ...], default=())
    related: tuple[str, ...] = json_field(tuple[str, ...], default=())


class SleepRow(ProjectPart, table=True):
    __tablename__ = "sleep"

    time: datetime  # that it took to be the present
    person: str
    changes: tuple[GoalChange, ...] = json_field(tuple[GoalChange, ...])
    problems: tuple[str, ...] = json_field(tuple[str, ...])
    before: tuple[GoalRank, ...] = json_field(tuple[GoalRank, ...])  # the top of the ranking
    after: tuple[GoalRank, ...] = json_field(tuple[GoalRank, ...])


class MoodRow(ProjectPart, table=True):
    __tablename__ = "mood"

    goal: str = Field(index=True)
    time: datetime
    pleasure: float
    arousal: float
    dominance: float


class RunInBrief(Value):
    number: int
    task: str
    score: float | None
    split: Split
    time: datetime


def run_key(number: int) -> str:
    """A run's id as an experience."""
    return f"run-{number}"


def run_number(key: str) -> int | None:
    """None for the id of a posted text."""
    return int(found[1]) if (found := _RUN_KEY.fullmatch(key)) else None


def get(session: Session, project_id: int) -> GoalsRow:
    """An empty one, not yet stored, if the project has never had goals."""
    row = session.exec(select(GoalsRow).filter_by(project_id=project_id)).first()
    return row or GoalsRow(project_id=project_id)


def revision(session: Session, project_id: int) -> int:
    return session.exec(select(GoalsRow.revision).filter_by(project_id=project_id)).first() or 0


def briefing(session: Session, project_id: int) -> tuple[str, datetime] | None:
    query = select(GoalsRow.briefing, GoalsRow.saved_at).filter_by(project_id=project_id)
    return session.exec(query).first()


def activity(session: Session) -> list[tuple[int, datetime, datetime | None]]:
    """For each project with goals: when it was last edited or sent a run, and when it slept."""
    found = []
    query = select(GoalsRow.project_id, GoalsRow.edited_at, GoalsRow.slept_at)
    for project_id, edited_at, slept_at in session.exec(query).all():
        runs = select(RunRow.created_at).filter_by(project_id=project_id)
        last_run = session.exec(runs.order_by(col(RunRow.id).desc()).limit(1)).first()
        found.append((project_id, max(edited_at, last_run or edited_at), slept_at))
    return found


def edits_of(session: Session, project_id: int, person: str) -> GoalEditsRow:
    query = select(GoalEditsRow).filter_by(project_id=project_id, person=person)
    return session.exec(query).first() or GoalEditsRow(project_id=project_id, person=person)


def experience(session: Session, project_id: int, key: str) -> ExperienceRow | None:
    return session.exec(select(ExperienceRow).filter_by(project_id=project_id, key=key)).first()


def latest_experiences(session: Session, project_id: int, most: int) -> list[ExperienceRow]:
    """So many posted texts, by when they happened, and the links of as many runs."""
    query = select(ExperienceRow).filter_by(project_id=project_id).limit(most)
    query = query.order_by(col(ExperienceRow.time).desc(), col(ExperienceRow.id).desc())
    is_text = col(ExperienceRow.run_number).is_(None)
    return [row for kind in (is_text, ~is_text) for row in session.exec(query.where(kind))][::-1]


def runs_in_brief(
    session: Session, project_id: int, latest: int, numbers: Collection[int]
) -> list[RunInBrief]:
    """The latest runs and those with these numbers, without their steps."""
    query: sa.Select[int, str, float | None, Split, datetime] = sa.select(
        col(RunRow.id).label("number"),
        func.substr(RunRow.task, 1, 500).label("task"),
        col(RunRow.score),
        col(RunRow.split),
        func.coalesce(RunRow.time, RunRow.created_at).label("time"),
    ).where(col(RunRow.project_id) == project_id)
    parts = (
        query.order_by(col(RunRow.id).desc()).limit(latest),
        query.where(col(RunRow.id).in_(numbers)),
    )
    rows = {row.number: row for part in parts for row in session.connection().execute(part)}
    return [RunInBrief(**rows[number]._asdict()) for number in sorted(rows)]


def add_moods(session: Session, project_id: int, goals: Iterable[Goal], time: datetime) -> None:
    shared = {"project_id": project_id, "created_at": now(), "time": time}
    affects = {"pleasure", "arousal", "dominance"}
    if rows := [shared | {"goal": g.id} | g.model_dump(include=affects) for g in goals]:
        session.connection().execute(sa.insert(MoodRow), rows)


def moods(session: Session, project_id: int, goal_id: str) -> list[MoodRow]:
    query = select(MoodRow).filter_by(project_id=project_id, goal=goal_id)
    latest = session.exec(query.order_by(col(MoodRow.id).desc()).limit(_MOODS_SHOWN)).all()
    return sorted(latest, key=lambda mood: (mood.time, mood.id))


def sleep_times(session: Session, project_id: int) -> dict[int, datetime]:
    """By id, newest first."""
    query = select(SleepRow.id, SleepRow.time).filter_by(project_id=project_id)
    return dict(session.exec(query.order_by(col(SleepRow.id).desc())).all())


def sleep(session: Session, project_id: int, sleep_id: int) -> SleepRow | None:
    return session.exec(select(SleepRow).filter_by(project_id=project_id, id=sleep_id)).first()


def add_sleep(session: Session, row: SleepRow) -> None:
    old = list(sleep_times(session, row.project_id))[_SLEEPS_KEPT - 1 :]
    session.connection().execute(sa.delete(SleepRow).where(col(SleepRow.id).in_(old)))
    session.add(row)
