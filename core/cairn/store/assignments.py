"""The arm and the chances of each randomized run, from the moment that it begins."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, Self

import sqlalchemy as sa
from sqlmodel import Field, Session, col, func, select

from cairn.guidance.assignment import RunArm
from cairn.store import experiments  # noqa: F401 (its tables are referred to)
from cairn.store.columns import ProjectPart, enum_field
from cairn.store.real_runs import is_real
from cairn.store.runs import RunRow, batches, key_of_name, listed


class AssignmentRow(ProjectPart, table=True):
    __tablename__ = "assignment"
    __table_args__ = (sa.UniqueConstraint("project_id", "run_key"),)

    run_key: str  # a hash, since the id of a run that never arrives could not be deleted
    run_number: int | None = Field(default=None, foreign_key="run.id", index=True)
    arm: RunArm = enum_field(RunArm)
    snapshot_id: int | None = Field(default=None, foreign_key="snapshot.id")
    by_client: bool = False  # then the client, which may have had an older release, has the say
    experiment_id: int | None = Field(default=None, foreign_key="experiment.id", index=True)
    chance: float | None = None  # of the candidate
    control_group_id: int | None = Field(default=None, foreign_key="control_group.id", index=True)
    control_chance: float | None = None

    @classmethod
    def of(cls, project_id: int, run_id: str, snapshot_id: int | None, by_client: bool) -> Self:
        return cls(
            project_id=project_id,
            run_key=key_of_name(run_id),
            arm=RunArm.LIVE,
            snapshot_id=snapshot_id,
            by_client=by_client,
        )


class Assigned(NamedTuple):
    """The last four are None until the run is stored."""

    arm: RunArm
    chance: float
    began: datetime
    score: float | None
    calls: int | None
    errors: int | None
    model_labelled: bool | None


def of_run(session: Session, project_id: int, run_id: str) -> AssignmentRow | None:
    query = select(AssignmentRow).filter_by(project_id=project_id, run_key=key_of_name(run_id))
    return session.exec(query).first()


def of_number(session: Session, project_id: int, number: int) -> AssignmentRow | None:
    query = select(AssignmentRow).filter_by(project_id=project_id, run_number=number)
    return session.exec(query).first()


def link(session: Session, project_id: int, run_ids: Sequence[str]) -> None:
    """Gives assignments their runs, by whichever way those came."""
    waiting = select(AssignmentRow).filter_by(project_id=project_id, run_number=None)
    if not session.exec(waiting.limit(1)).first():
        return
    for batch in batches(run_ids):
        names = {key_of_name(run_id): run_id for run_id in batch}
        for row in session.exec(waiting.where(col(AssignmentRow.run_key).in_(listed(names)))):
            own = select(func.max(RunRow.id)).where(RunRow.project_id == project_id)
            row.run_number = (
                session.exec(own.where(RunRow.source_id == names[row.run_key])).one()
                or session.exec(own.where(RunRow.identity == row.run_key)).one()  # id dropped
            )


def forget(session: Session, project_id: int, numbers: Sequence[int]) -> None:
    """Of runs that are being deleted, perhaps from a backup that is older than this table."""
    if sa.inspect(session.connection()).has_table("assignment"):
        theirs = sa.delete(AssignmentRow).where(col(AssignmentRow.run_number).in_(numbers))
        session.exec(theirs.filter_by(project_id=project_id))


def count_in(session: Session, experiment_id: int) -> int:
    return session.exec(
        select(func.count()).where(AssignmentRow.experiment_id == experiment_id)
    ).one()


def in_experiment(session: Session, experiment_id: int) -> list[Assigned]:
    """In the order in which Cairn heard of them."""
    belongs = col(AssignmentRow.experiment_id) == experiment_id
    return _latest(session, belongs, col(AssignmentRow.chance), None)


def since_control_group(session: Session, control_group_id: int, most: int) -> list[Assigned]:
    belongs = col(AssignmentRow.control_group_id) == control_group_id
    return _latest(session, belongs, col(AssignmentRow.control_chance), most)


def _latest(
    session: Session,
    belongs: sa.ColumnElement[bool],
    chance: sa.SQLColumnExpression[float | None],
    most: int | None,
) -> list[Assigned]:
    own = col(AssignmentRow.arm), chance, col(AssignmentRow.created_at)
    query = sa.select(*own, *(getattr(RunRow, name) for name in Assigned._fields[len(own) :]))
    query = query.outerjoin_from(AssignmentRow, RunRow).where(belongs)
    rows = session.connection().execute(query.order_by(col(AssignmentRow.id).desc()).limit(most))
    return [*map(Assigned._make, rows)][::-1]


def recent_traffic(
    session: Session, project_id: int, most: int
) -> list[tuple[datetime | None, float | None]]:
    """The latest real runs' times and scores. A log with no times says nothing of the rate."""
    guided_at = sa.case((col(RunRow.version_id).is_not(None), col(RunRow.created_at)))
    query = sa.select(func.coalesce(col(RunRow.time), guided_at), col(RunRow.score))
    query = query.where(is_real(project_id)).order_by(col(RunRow.id).desc())
    return [(time, score) for time, score in session.connection().execute(query.limit(most))]
