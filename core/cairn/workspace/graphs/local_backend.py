"""Serves a guide from the database."""

import threading

from cachetools import LRUCache

from cairn.errors import CairnError
from cairn.guidance.goal_backend import ActiveGoals, Memory, Note, Query
from cairn.guidance.guide import LoadedVersion
from cairn.guidance.release import Release
from cairn.models import keys
from cairn.models.choice import Role
from cairn.runs.model import Outcome, Run
from cairn.store import projects, runs, versions
from cairn.values import digest
from cairn.workspace.goals import agent_goals
from cairn.workspace.project import Project
from cairn.workspace.runs import delivery
from cairn.workspace.runs.run_records import set_score

_FORMAT = 2  # in the tag, so that clients replace a copy that holds more than is now sent
_RELEASES_KEPT = 3  # runs that began earlier go on with theirs


class LocalBackend:
    """It loads a version once, however many runs use it."""

    def __init__(self, project: Project) -> None:
        self._opened = project
        self._releases: LRUCache[str, Release] = LRUCache(_RELEASES_KEPT)  # by tag
        # By tag and model key.
        self._loaded: LRUCache[tuple[str, str], LoadedVersion] = LRUCache(_RELEASES_KEPT)
        self._lock = threading.Lock()

    @property
    def _project(self) -> Project:
        self._opened = self._opened.after_any_restore()
        return self._opened

    def release(self, snapshot_id: int | None = None) -> Release:
        """The live one or, for a run that began earlier, that of its snapshot."""
        project = self._project
        goals = agent_goals.for_advice(project)
        with project.read() as session:
            row, entry = projects.get(session, project.id), versions.live(session, project.id)
            is_known = runs.can_cite(session, project.id, None, snapshot_id)
            if not is_known and not row.epoch:  # else a restore may have taken it, in mid-run
                raise CairnError(f"“{project.name}” has no snapshot {snapshot_id}. Leave it out.")
            if snapshot_id is None or not is_known:
                snapshot_id = entry.snapshot_id if entry else None
            guide = row.settings.guide
            model = row.settings.models.get(Role.GUIDANCE) if guide.use_model else None
            # A new or restored database must not repeat the tags of the one before.
            stamp = snapshot_id and versions.snapshot_stamp(session, snapshot_id)
            parts = [_FORMAT, row.created_at, row.epoch, snapshot_id, stamp, guide, model, goals]
            tag = digest(repr(parts))
            with self._lock:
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
                ).for_agents()
        with self._lock:
            self._releases[tag] = release
        return release

    def live(self, snapshot_id: int | None = None) -> LoadedVersion:
        release = self.release(snapshot_id)
        mark = release.tag, keys.find(Role.GUIDANCE, release.model.url)[0] if release.model else ""
        with self._lock:
            if mark not in self._loaded:
                self._loaded[mark] = release.load()
            return self._loaded[mark]

    def deliver(self, run: Run) -> None:
        delivery.deliver(self._opened, run)

    def score(self, outcome: Outcome) -> None:
        delivery.through_restore(self._opened, lambda project: set_score(project, outcome))

    def active_goals(self) -> ActiveGoals:
        return agent_goals.active_goals(self._project)

    def note(self, note: Note) -> None:
        delivery.through_restore(self._opened, lambda project: agent_goals.note(project, note))

    def recall(self, asked: Query) -> list[Memory]:
        return agent_goals.recall(self._project, asked.query, asked.goal, asked.limit)
