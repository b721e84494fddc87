"""Browses versions, and goes back to an earlier one."""

from cairn.errors import CairnError
from cairn.graph.edits import diff
from cairn.graph.sentences import name_element
from cairn.records.history import Action
from cairn.records.proposals import Status
from cairn.records.versions import Version
from cairn.store import proposals, versions
from cairn.store.columns import is_id
from cairn.store.database import Session
from cairn.store.versions import Heading
from cairn.text import shorten
from cairn.workspace.graphs import live
from cairn.workspace.graphs.fitting import SnapshotFitter
from cairn.workspace.project import Project
from cairn.workspace.review import rejections
from cairn.workspace.team.rights import Right

_TITLE_LENGTH = 50
_STANDINGS = {
    Status.WAITING: "in review",
    Status.APPROVED: "approved with a later one",
    Status.REJECTED: "rejected",
    Status.SUPERSEDED: "superseded",
}


def every(project: Project) -> list[Heading]:
    """Newest first, candidates too."""
    with project.read() as session:
        return versions.headings(session, project.id)


def ever_live(project: Project) -> list[int]:
    """The ids of the versions that agents have had, the live one first."""
    with project.read() as session:
        return list(dict.fromkeys(e.version_id for e in versions.live_log(session, project.id)))


def standings(project: Project) -> dict[int, str]:
    """By a version's id: whether it is live or has been, or else what became of its proposal."""
    with project.read() as session:
        found = {p.candidate_id: _STANDINGS[p.status] for p in proposals.find(session, project.id)}
    went_live = ever_live(project)
    return found | dict.fromkeys(went_live, "was live") | dict.fromkeys(went_live[:1], "live")


def names(project: Project) -> dict[int, str]:
    """By number, newest first. A title that repeats an earlier one gives way to what is new."""
    standing, titles = standings(project), {}
    earlier: dict[str, Heading] = {}
    with project.read() as session:
        for heading in reversed(versions.headings(session, project.id)):
            title = shorten(heading.reason, _TITLE_LENGTH)
            twin, earlier[title] = earlier.get(title), heading
            mark = f" ({standing[heading.id]})" if heading.id in standing else ""
            title = _told_apart(session, heading, twin) if twin else title
            titles[heading.number] = f"Version {heading.number}{mark}: {title}"
    return dict(reversed(titles.items()))


def _told_apart(session: Session, heading: Heading, twin: Heading) -> str:
    """An evolution's round repeats the titles of those that it carries."""
    said = twin.reason.split("; ")
    if new := [part for part in heading.reason.split("; ") if part not in said]:
        return f"…{'; '.join(new)[-2 * _TITLE_LENGTH :]}"
    version, title = versions.get(session, heading.id), shorten(heading.reason, _TITLE_LENGTH)
    other = versions.get(session, twin.id).graph
    edits = diff(other, version.graph)
    if not edits:
        return f"{title} (the same as version {twin.number})"
    edit = next((each for each in edits if each.after), edits[0])
    where = name_element(edit.element, version.graph if edit.after else other)
    return f"{title} ({'with' if edit.after else 'without'} {shorten(where, 80)})"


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
