"""Sets up a project's model judge, and decides whether its scores count."""

from datetime import timedelta

from pydantic import ValidationError

from cairn.errors import CairnError, explain_invalid
from cairn.models.choice import Role
from cairn.records.history import Action
from cairn.records.judge import JudgeSettings, JudgeState
from cairn.runs.agreement import Agreement
from cairn.store import judgements, projects
from cairn.store.columns import now
from cairn.store.database import Session, save
from cairn.text import count, listed
from cairn.workspace.project import Project
from cairn.workspace.runs import outcomes
from cairn.workspace.team.rights import Right

_SUBJECT = "Judge"


def state(project: Project) -> JudgeState:
    with project.read() as session:
        row = judgements.judge(session, project.id)
        choice = projects.get(session, project.id).settings.models.get(Role.JUDGE)
        return JudgeState(
            settings=row.settings,
            model=choice.name if choice else None,
            agreement=agreement(session, project),
            counts=row.counts,
            calls_today=row.calls_today,
            labelled=len(judgements.labelled(session, project.id)),
            problem=row.problem,
        )


def is_in_trouble(project: Project) -> bool:
    with project.read() as session:
        counts = judgements.judge(session, project.id).counts
    return counts and bool(state(project).trouble)


def agreement(session: Session, project: Project) -> Agreement:
    mark = projects.get(session, project.id).settings.success_mark
    return judgements.agreement(session, project.id, mark)


def set_up(project: Project, **changes: object) -> None:
    """Takes fields of `JudgeSettings`. Another rubric withdraws every score of the old one."""
    with project.write(Right.ADMINISTER) as session:
        row = save(session, judgements.judge(session, project.id))
        old = row.settings
        try:
            new = JudgeSettings.model_validate(dict(old) | changes)
        except ValidationError as error:
            raise CairnError(f"Nothing was saved: {explain_invalid(error)}.") from error
        said = [
            "a new rubric" if name == "rubric" else f"{name.replace('_', ' ')}: {value}"
            for name, value in new
            if str(value).split() != str(getattr(old, name)).split()
        ]
        row.settings = new
        if new.rubric.split() != old.rubric.split():
            judgements.reset(session, project.id)
        if said:
            project.log(session, Action.CONFIGURED, _SUBJECT, listed(said))


def start_counting(project: Project) -> Agreement:
    """Gives the agreement on which that rests."""
    with project.write(Right.DECIDE) as session:
        row, measured = judgements.judge(session, project.id), agreement(session, project)
        if measured.objection:
            raise CairnError(f"The judge's scores cannot count. {measured.objection}")
        if not row.counts:
            quiet_since = now() - timedelta(minutes=row.settings.wait_minutes)
            row.counts = True
            row.after_run = judgements.last_run_before(session, project.id, quiet_since)
            outcomes.label(session, project, judgements.unused_scores(session, project.id))
            project.log(session, Action.CONFIGURED, _SUBJECT, f"Its scores count. {measured}")
        return measured


def stop_counting(project: Project) -> int:
    """Gives how many scores that withdraws. The verdicts are kept, should it count again."""
    with project.write(Right.DECIDE) as session:
        if not judgements.judge(session, project.id).counts:
            return 0
        withdrawn = judgements.withdraw(session, project.id)
        reason = f"Its scores no longer count: {count(withdrawn, 'score')} withdrawn"
        project.log(session, Action.CONFIGURED, _SUBJECT, reason)
        return withdrawn
