"""A project's judge, and its verdicts. They hold no text of any run."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

import sqlalchemy as sa
from sqlmodel import Field, Session, SQLModel, col, func, select

from cairn.records.judge import JudgeSettings
from cairn.runs.agreement import Agreement, Verdict
from cairn.runs.rates import Rate
from cairn.store import projects, run_search
from cairn.store.columns import enum_field, json_field, now
from cairn.store.projects import ProjectRow
from cairn.store.real_runs import is_real
from cairn.store.runs import GIVEN_SCORE, RunRow, batches

_SCORES = {Verdict.SUCCEEDED: 1.0, Verdict.FAILED: 0.0}


class JudgeRow(SQLModel, table=True):
    __tablename__ = "judge"

    project_id: int = Field(foreign_key="project.id", primary_key=True)
    settings: JudgeSettings = json_field(JudgeSettings, default=JudgeSettings())
    counts: bool = False
    after_run: int = 0  # the runs up to this one were old when it began to count
    day: date | None = None
    calls: int = 0  # on that day
    failures: int = 0  # of calls, in a row
    problem: str = ""  # once they have made it rest
    rests_until: datetime | None = None

    @property
    def calls_today(self) -> int:
        return self.calls if self.day == now().date() else 0


class JudgementRow(SQLModel, table=True):
    """By today's rubric and model, on the run as it is now. It is made before the call."""

    __tablename__ = "judgement"

    run_id: int = Field(foreign_key="run.id", ondelete="CASCADE", primary_key=True)
    project_id: int = Field(foreign_key="project.id", index=True)
    verdict: Verdict | None = enum_field(Verdict, default=None)
    claim: str | None = None  # while a call is under way
    tries: int = 0
    due_at: datetime  # with no verdict by then, it may be tried again


def judge(session: Session, project_id: int) -> JudgeRow:
    """Add it to the session to change it."""
    return session.get(JudgeRow, project_id) or JudgeRow(project_id=project_id)


def project_names(session: Session) -> list[str]:
    """Of those whose judge counts."""
    return list(session.exec(select(ProjectRow.name).join(JudgeRow).where(col(JudgeRow.counts))))


def pause(session: Session, **of: int) -> None:
    """One that came in a file and went on by itself could spend money that nobody expects."""
    for row in session.exec(select(JudgeRow).filter_by(counts=True, **of)):
        row.settings = row.settings.model_copy(update={"calls_a_day": 0})


def agreement(session: Session, project_id: int, success_mark: float) -> Agreement:
    query = select(col(JudgementRow.verdict), GIVEN_SCORE, func.count()).join(RunRow)
    query = query.where(JudgementRow.project_id == project_id, _has_verdict(), _is_given())
    rows = session.exec(query.group_by(col(JudgementRow.verdict), GIVEN_SCORE)).all()

    def side(right: Verdict) -> Rate:
        own = [(v, n) for v, score, n in rows if (score >= success_mark) == bool(_SCORES[right])]
        return Rate(sum(n for verdict, n in own if verdict is right), sum(n for _, n in own))

    return Agreement(side(Verdict.SUCCEEDED), side(Verdict.FAILED))


def to_measure(
    session: Session, project_id: int, success_mark: float, *, succeeded: bool, most: int
) -> list[int]:
    """Drawn from all such runs by their fingerprints, which are hashes."""
    score = col(RunRow.score)
    query = _unjudged(project_id, retry_now=True).where(
        _is_given(), score >= success_mark if succeeded else score < success_mark
    )
    return list(session.exec(query.order_by(col(RunRow.fingerprint)).limit(most)))


def to_score(
    session: Session, project_id: int, quiet_since: datetime, most: int, after: int | None = None
) -> list[int]:
    """Newest first. With no `after`, a person asks, and runs whose call failed need not wait."""
    last_change = func.coalesce(RunRow.changed_at, RunRow.created_at)
    query = _unjudged(project_id, retry_now=after is None).where(
        col(RunRow.score).is_(None), RunRow.id > (after or 0), last_change <= quiet_since
    )
    return list(session.exec(query.order_by(col(RunRow.id).desc()).limit(most)))


def last_run_before(session: Session, project_id: int, time: datetime) -> int:
    query = select(RunRow.id).filter_by(project_id=project_id).where(RunRow.created_at < time)
    return session.exec(query.order_by(col(RunRow.id).desc()).limit(1)).first() or 0


def unused_scores(session: Session, project_id: int, *numbers: int) -> dict[int, float]:
    """Of runs that have a verdict and no score: all of them, or those among `numbers`."""
    query = select(JudgementRow.run_id, col(JudgementRow.verdict)).join(RunRow)
    query = query.where(JudgementRow.project_id == project_id, col(RunRow.score).is_(None))
    rows = session.exec(query.where(col(JudgementRow.run_id).in_(numbers)) if numbers else query)
    return {number: _SCORES[verdict] for number, verdict in rows if verdict in _SCORES}


def labels(session: Session, numbers: Sequence[int]) -> dict[int, float | None]:
    """The scores of those of the runs that are model-labelled."""
    query = select(RunRow.id, col(RunRow.score)).where(col(RunRow.model_labelled))
    return {
        number: score
        for batch in batches(numbers)
        for number, score in session.exec(query.where(col(RunRow.id).in_(batch)))
    }


def labelled(session: Session, project_id: int) -> list[int]:
    return list(
        session.exec(select(RunRow.id).where(is_real(project_id), col(RunRow.model_labelled)))
    )


def forget(session: Session, project_id: int, numbers: Sequence[int]) -> None:
    """For runs whose steps change, and which are judged again once they have come to rest."""
    for batch in batches(numbers):
        session.exec(sa.update(RunRow).where(col(RunRow.id).in_(batch)).values(changed_at=now()))
        judged = sa.delete(JudgementRow).where(col(JudgementRow.run_id).in_(batch))
        if session.exec(judged).rowcount:
            _unscore(session, project_id, [*labels(session, batch)])


def withdraw(session: Session, project_id: int) -> int:
    """The judge no longer counts, nor do the scores that it gave. Gives their number."""
    session.exec(sa.update(JudgeRow).filter_by(project_id=project_id).values(counts=False))
    _unscore(session, project_id, numbers := labelled(session, project_id))
    return len(numbers)


def reset(session: Session, project_id: int) -> None:
    """For another rubric or model, of which nothing is known yet."""
    withdraw(session, project_id)
    session.exec(sa.delete(JudgementRow).filter_by(project_id=project_id))
    fresh = sa.update(JudgeRow).values(failures=0, problem="", rests_until=None)
    session.exec(fresh.filter_by(project_id=project_id))


def _unscore(session: Session, project_id: int, numbers: Sequence[int]) -> None:
    if numbers:
        run_search.set_scores(session, project_id, dict.fromkeys(numbers))
        projects.get(session, project_id).runs_stamp += 1


def _unjudged(project_id: int, *, retry_now: bool) -> Any:
    is_open = col(JudgementRow.due_at) <= now()
    if retry_now:
        is_open |= col(JudgementRow.claim).is_(None)
    is_taken = sa.exists().where(col(JudgementRow.run_id) == RunRow.id, _has_verdict() | ~is_open)
    return select(RunRow.id).where(is_real(project_id), ~is_taken)


def _has_verdict() -> sa.ColumnElement[bool]:
    return col(JudgementRow.verdict).is_not(None)


def _is_given() -> sa.ColumnElement[bool]:
    return GIVEN_SCORE.is_not(None)
