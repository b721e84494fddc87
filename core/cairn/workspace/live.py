"""What agents get: the live version and its snapshot."""

from cairn.errors import CairnError
from cairn.graph.model import Graph
from cairn.store import projects, versions
from cairn.store.database import Session, save
from cairn.store.history import Action
from cairn.store.versions import LiveRow, VersionRow
from cairn.text import count
from cairn.workspace.fitting import Bench, Fitted
from cairn.workspace.project import Project
from cairn.workspace.rights import Right


def version(project: Project) -> VersionRow | None:
    with project.read() as session:
        entry = versions.live(session, project.id)
        return versions.get(session, entry.version_id) if entry else None


def required_version(project: Project) -> VersionRow:
    if found := version(project):
        return found
    raise CairnError(
        f"The project “{project.name}” has no graph yet. "
        "Draw one, import one, or learn one from runs."
    )


def version_id(session: Session, project: Project) -> int | None:
    entry = versions.live(session, project.id)
    return entry.version_id if entry else None


def point_to(
    session: Session, project: Project, target: VersionRow, fitted: Fitted, reason: str
) -> None:
    """Appends to the log of live versions."""
    entry = LiveRow(
        project_id=project.id,
        version_id=target.id,
        snapshot_id=fitted.stored(session, target),
        author=project.person,
        reason=reason,
    )
    save(session, entry)


def publish_first(project: Project, graph: Graph, reason: str) -> VersionRow | None:
    """A first version needs no gate. Gives None if the project already has one."""
    if version(project):
        return None
    fitted = Bench(project).fit(graph)
    with project.write() as session:
        if version_id(session, project):
            return None
        first = versions.add(session, project.id, graph, None, project.person, reason)
        point_to(session, project, first, fitted, reason)
        project.log(session, Action.PUBLISHED, f"Version {first.number}", reason)
        return first


def is_stale(project: Project) -> bool:
    """Whether the runs have changed since the live snapshot was fitted."""
    with project.read() as session:
        entry = versions.live(session, project.id)
        stamp = projects.get(session, project.id).runs_stamp
        return entry is not None and versions.snapshot_stamp(session, entry.snapshot_id) != stamp


def refresh(project: Project) -> int:
    """Refits the live snapshot on today's training runs, and gives their number."""
    project.require(Right.DECIDE)
    current = required_version(project)
    fitted = Bench(project).fit_version(current)
    reason = f"Ranking refitted on {count(fitted.advisor.snapshot.runs, 'training run')}"
    with project.write(Right.DECIDE) as session:
        if version_id(session, project) != current.id:
            raise CairnError(
                "Another version went live meanwhile, with a fresh ranking of its own."
            )
        point_to(session, project, current, fitted, reason)
        project.log(session, Action.REFRESHED, f"Version {current.number}", reason)
    return fitted.advisor.snapshot.runs
