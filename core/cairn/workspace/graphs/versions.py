"""Browses versions, and goes back to an earlier one."""

from cairn.errors import CairnError
from cairn.records.history import Action
from cairn.records.versions import Version
from cairn.store import versions
from cairn.store.columns import is_id
from cairn.store.versions import Heading
from cairn.workspace.graphs import live
from cairn.workspace.graphs.fitting import SnapshotFitter
from cairn.workspace.project import Project
from cairn.workspace.review import rejections
from cairn.workspace.team.rights import Right


def every(project: Project) -> list[Heading]:
    """Newest first, candidates too."""
    with project.read() as session:
        return versions.headings(session, project.id)


def ever_live(project: Project) -> list[int]:
    """The ids of the versions that agents have had, the live one first."""
    with project.read() as session:
        return list(dict.fromkeys(e.version_id for e in versions.live_log(session, project.id)))


def get(project: Project, number: int) -> Version:
    with project.read() as session:
        if is_id(number) and (version := versions.by_number(session, project.id, number)):
            return version
    raise CairnError(f"The project “{project.name}” has no version {number}.")


def roll_back(project: Project, number: int, reason: str) -> None:
    """A new entry in the log of live versions, so it can itself be rolled back."""
    project.require(Right.DECIDE)
    target = get(project, number)
    if target.id not in ever_live(project):
        raise CairnError(f"Version {number} has never been live. It has to go through review.")
    if not reason.strip():
        raise CairnError("Say why you roll back. It is kept in the history.")
    fitted = SnapshotFitter(project).fit_version(target)
    with project.write(Right.DECIDE) as session:
        if (current := live.version_id(session, project)) == target.id:
            raise CairnError(f"Version {number} is already live.")
        rejections.remember_rollback(session, project, current, target.id, reason.strip())
        live.point_to(session, project, target, fitted, reason.strip())
        project.log(session, Action.ROLLED_BACK, f"Version {number}", reason.strip())
