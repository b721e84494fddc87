"""Records which arm a run is in."""

from cairn.guidance.assignment import Assignment, Draw, RunArm
from cairn.store import assignments, experiments
from cairn.store.assignments import AssignmentRow
from cairn.store.database import Session, save
from cairn.store.experiments import Randomization
from cairn.workspace.project import Project
from cairn.workspace.team.rights import Right


def note_start(
    project: Project,
    run_id: str,
    assignment: Assignment,
    snapshot_id: int | None = None,
    *,
    by_client: bool = False,
) -> AssignmentRow:
    """A run that has begun before keeps its arm."""
    with project.write(Right.REPORT) as session:
        if known := assignments.of_run(session, project.id, run_id):
            return known
        row = AssignmentRow.of(project.id, run_id, snapshot_id, by_client)
        _assign(session, row, run_id, assignment)
        return save(session, row)


def note_delivery(project: Project, run_id: str, assignment: Assignment | None) -> None:
    """Before the run is stored, so that a kill in between leaves it missing, and not hidden."""
    with project.read() as session:
        row = assignments.of_run(session, project.id, run_id)
        if _stands(row, run_id, assignment):
            return
    with project.write(Right.REPORT) as session:
        row = assignments.of_run(session, project.id, run_id)
        if _stands(row, run_id, assignment):
            return
        row = row or AssignmentRow.of(project.id, run_id, None, by_client=True)
        _assign(session, row, run_id, assignment or Assignment())
        session.add(row)


def _stands(row: AssignmentRow | None, run_id: str, claimed: Assignment | None) -> bool:
    if row is None:
        return claimed is None
    if not row.by_client or row.run_number:
        return True
    claimed = claimed or Assignment()
    arm = claimed.arm_of(run_id)
    draws = (claimed.control, None if arm is RunArm.CONTROL else claimed.experiment)
    return [row.arm, row.control_chance, row.chance] == [arm, *(d and d.share for d in draws)]


def _assign(session: Session, row: AssignmentRow, run_id: str, assignment: Assignment) -> None:
    """A draw that the project never made, or has lost in a restore, counts for nothing."""
    row.arm, control, tried = assignment.arm_of(run_id), assignment.control, assignment.experiment
    project_id = row.project_id
    group = experiments.control_group(session, project_id, salt=control.salt) if control else None
    row.control_group_id, row.control_chance = _checked(group, control)
    found = []
    if tried and row.arm is not RunArm.CONTROL:
        found = experiments.find(session, project_id=project_id, salt=tried.salt)
    row.experiment_id, row.chance = _checked(next(iter(found), None), tried)


def _checked(made: Randomization | None, draw: Draw | None) -> tuple[int | None, float | None]:
    return (made.id, draw.share) if made and draw and draw.share in made.shares else (None, None)


def of_run(project: Project, run_id: str) -> AssignmentRow | None:
    with project.read() as session:
        return assignments.of_run(session, project.id, run_id)


def sentence(project: Project, number: int) -> str:
    """How a stored run came by its advice; empty if chance had no part in that."""
    with project.read() as session:
        row = assignments.of_number(session, project.id, number)
    if row and row.arm is RunArm.CONTROL and row.control_chance:
        return f"In the control group, with no advice, by a chance of {row.control_chance:.0%}."
    if row is None or row.chance is None:
        return ""
    got, chance = ("the candidate", row.chance)
    if row.arm is RunArm.LIVE:
        got, chance = "the live version", 1 - row.chance
    return f"In experiment {row.experiment_id} it got {got}, by a chance of {chance:.0%}."
