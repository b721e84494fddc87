"""What agents get: the live version and its snapshot."""

from cairn.errors import CairnError
from cairn.graph.model import Graph
from cairn.guidance.aims import Aims, Memory, Note, Query
from cairn.guidance.guide import Live
from cairn.guidance.release import Release
from cairn.models import keys
from cairn.models.choice import Role
from cairn.runs.model import Outcome, Run
from cairn.store import projects, runs, versions
from cairn.store.database import Session, save
from cairn.store.history import Action
from cairn.store.versions import LiveRow, VersionRow
from cairn.text import count
from cairn.values import digest
from cairn.workspace.fitting import Bench, Fitted
from cairn.workspace.goals import pursuit
from cairn.workspace.importing import store_runs
from cairn.workspace.project import Project
from cairn.workspace.rights import Right
from cairn.workspace.runs import set_score

_OLDER_KEPT = 2  # releases, for the runs that began before the live one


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


class ProjectHome:
    """Serves a guide from the database. It loads a version once, however many runs use it."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._releases: dict[str, Release] = {}  # by tag
        self._loaded: dict[tuple[str, str], Live] = {}  # by tag and key

    def release(self, snapshot_id: int | None = None) -> Release:
        """The live one or, for a run that began earlier, that of its snapshot."""
        project, goals = self._project, pursuit.for_advice(self._project)
        with project.read() as session:
            row, entry = projects.get(session, project.id), versions.live(session, project.id)
            if snapshot_id is None:
                snapshot_id = entry.snapshot_id if entry else None
            elif not runs.can_cite(session, project.id, None, snapshot_id):
                raise CairnError(f"“{project.name}” has no snapshot {snapshot_id}. Leave it out.")
            guide = row.settings.guide
            model = row.settings.models.get(Role.GUIDANCE) if guide.use_model else None
            # A new or restored database must not repeat the tags of the one before.
            tag = digest(repr([row.created_at, row.epoch, snapshot_id, guide, model, goals]))
            if found := self._releases.get(tag):
                return found
            release = Release(tag=tag, settings=guide, model=model, goals=goals)
            if snapshot_id is not None:
                fitted = versions.snapshot(session, snapshot_id)
                release = release.model_copy(
                    update={
                        "version_id": fitted.version_id,
                        "snapshot_id": snapshot_id,
                        "graph": versions.get(session, fitted.version_id).graph,
                        "snapshot": fitted.content,
                    }
                )
        self._releases = dict([*self._releases.items()][-_OLDER_KEPT:]) | {tag: release}
        return release

    def live(self, snapshot_id: int | None = None) -> Live:
        release = self.release(snapshot_id)
        mark = release.tag, keys.find(Role.GUIDANCE, release.model.url)[0] if release.model else ""
        if (found := self._loaded.get(mark)) is None:
            found = release.load()
            self._loaded = dict([*self._loaded.items()][-_OLDER_KEPT:]) | {mark: found}
        return found

    def deliver(self, run: Run) -> None:
        store_runs(self._project, [run])

    def score(self, outcome: Outcome) -> None:
        set_score(self._project, outcome)

    def aims(self) -> Aims:
        return pursuit.aims(self._project)

    def note(self, note: Note) -> None:
        pursuit.note(self._project, note)

    def recall(self, asked: Query) -> list[Memory]:
        return pursuit.recall(self._project, asked.query, asked.goal, asked.limit)
