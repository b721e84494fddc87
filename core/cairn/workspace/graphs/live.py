"""What agents get: the live version and its snapshot."""

from collections.abc import Callable
from datetime import datetime
from functools import lru_cache

from cairn.errors import CairnError
from cairn.graph.model import Graph
from cairn.models.embedder import HashedEmbedder
from cairn.records.history import Action
from cairn.records.versions import Version
from cairn.store import erasure, experiments, projects, versions
from cairn.store.database import Session, save
from cairn.store.versions import LiveRow
from cairn.text import count
from cairn.workspace.experiments import ending
from cairn.workspace.graphs.fitting import Fitted, SnapshotFitter
from cairn.workspace.project import Project
from cairn.workspace.team.rights import Right


def version(project: Project) -> Version | None:
    with project.read() as session:
        entry = versions.live(session, project.id)
        return versions.get(session, entry.version_id) if entry else None


def required_version(project: Project) -> Version:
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
    session: Session, project: Project, target: Version, fitted: Fitted, reason: str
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
    if (tried := experiments.running(session, project.id)) and tried.base_id != target.id:
        why = f"Version {target.number} went live before a verdict."
        ending.stop(session, tried, project.person, why)


def point_to_refit(session: Session, project: Project, current: Version, fitted: Fitted) -> None:
    reason = f"Ranking refitted on {count(fitted.advisor.snapshot.runs, 'training run')}"
    point_to(session, project, current, fitted, reason)
    project.log(session, Action.REFRESHED, f"Version {current.number}", reason)


def publish_first(project: Project, graph: Graph, reason: str) -> Version | None:
    """A first version needs no gate. Gives None if the project already has one."""
    if version(project):
        return None
    fitted = SnapshotFitter(project).fit(graph)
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


def ranks_by_habit_alone(project: Project) -> bool:
    """Whether the live snapshot has learned from runs, but not from how they ended."""
    with project.read() as session:
        entry = versions.live(session, project.id)
    return entry is not None and _lacks_effects(project, entry.snapshot_id, entry.created_at)


@lru_cache(maxsize=64)
def _lacks_effects(project: Project, snapshot_id: int, _since: datetime) -> bool:
    with project.read() as session:
        snapshot = versions.snapshot(session, snapshot_id).content
    return snapshot.effects is None and bool(snapshot.records)


def refresh(project: Project) -> int:
    """Refits the live snapshot on today's training runs, and gives their number."""
    project.require(Right.DECIDE)
    current = required_version(project)
    fitter = SnapshotFitter(project)
    fitted = fitter.fit_version(current)
    with project.write(Right.DECIDE) as session:
        if version_id(session, project) != current.id:
            raise CairnError(
                "Another version went live meanwhile, with a fresh ranking of its own."
            )
        point_to_refit(session, project, current, fitted)
    _refit_candidate(project, Right.DECIDE, fitter.fit)
    return fitted.advisor.snapshot.runs


def _refit_candidate(project: Project, needs: Right, fit: Callable[[Graph], Fitted]) -> None:
    """An experiment's candidate keeps up with the live version, so that both know the same runs."""
    with project.read() as session:
        tried, entry = experiments.running(session, project.id), versions.live(session, project.id)
        if tried is None or entry is None:
            return
        own, lives = (versions.snapshot_stamp(session, e.snapshot_id) for e in (tried, entry))
        if own >= lives:
            return
        candidate = versions.get(session, versions.snapshot(session, tried.snapshot_id).version_id)
    fitted = fit(candidate.graph)
    with project.write(needs) as session:
        if (current := experiments.running(session, project.id)) and current.id == tried.id:
            current.snapshot_id = fitted.stored(session, candidate)


def replace_outdated_snapshots(project: Project, needs: Right = Right.ADMINISTER) -> None:
    """Empties those from before the last deletion, and refits the live one in the same write."""
    _replace_outdated(project, needs)
    _refit_candidate(project, needs, lambda graph: _refit(project, graph)[0])


def _replace_outdated(project: Project, needs: Right) -> None:
    while True:
        with project.read() as session:
            outdated, entry = _outdated(session, project)
            current = versions.get(session, entry.version_id) if entry else None
        if not outdated and not entry:
            return
        fitted, is_makeshift = _refit(project, current.graph) if current else (None, False)
        with project.write(needs) as session:
            row, (outdated, entry) = projects.get(session, project.id), _outdated(session, project)
            if entry and not (current and fitted and entry.version_id == current.id):
                continue  # another version went live meanwhile
            if entry and fitted and fitted.runs_stamp < row.deletion_stamp:
                continue
            erasure.empty_snapshots(session, outdated)
            if entry and current and fitted:
                point_to_refit(session, project, current, fitted)
                # Runs that are under way go on asking for the snapshot with which they began.
                former = versions.snapshot(session, entry.snapshot_id)
                former.content, former.runs_stamp = fitted.advisor.snapshot, fitted.runs_stamp
                row.runs_stamp += is_makeshift  # so that Home offers a proper refit
            return


def _outdated(session: Session, project: Project) -> tuple[list[int], LiveRow | None]:
    """The snapshots to empty, and the live entry if its own needs a refit."""
    stamp = projects.get(session, project.id).deletion_stamp
    entry = versions.live(session, project.id)
    if entry and versions.snapshot_stamp(session, entry.snapshot_id) >= stamp:
        entry = None
    return erasure.outdated_snapshots(session, project.id, stamp), entry


def _refit(project: Project, graph: Graph) -> tuple[Fitted, bool]:
    """A deletion cannot wait for an embedder that is down. True if the built-in one stood in."""
    try:
        return SnapshotFitter(project).fit(graph), False
    except CairnError:
        return SnapshotFitter(project, HashedEmbedder()).fit(graph), True
