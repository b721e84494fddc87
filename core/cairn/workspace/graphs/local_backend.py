"""Serves a guide from the database."""

import threading
from typing import Any

from cachetools import LRUCache

from cairn.errors import CairnError
from cairn.guidance.assignment import Assignment, RunArm
from cairn.guidance.goal_backend import ActiveGoals, Memory, Note, Query
from cairn.guidance.guide import LoadedVersion
from cairn.guidance.release import Candidate, LoadedRelease, Release
from cairn.models import keys
from cairn.models.choice import Role
from cairn.runs.model import Outcome, Run
from cairn.store import experiments, projects, runs, versions
from cairn.store.database import Session
from cairn.values import digest
from cairn.workspace.experiments import assigning
from cairn.workspace.goals import agent_goals
from cairn.workspace.project import Project
from cairn.workspace.runs import delivery
from cairn.workspace.team.rights import Right

_FORMAT = 2  # in the tag, so that clients replace a copy that holds more than is now sent
_RELEASES_KEPT = 5  # runs that began earlier go on with theirs


class LocalBackend:
    """It loads a version once, however many runs use it."""

    def __init__(self, project: Project) -> None:
        self._opened = project
        self._releases: LRUCache[str, Release] = LRUCache(_RELEASES_KEPT)  # by tag
        # By tag and model key.
        self._loaded: LRUCache[tuple[str, str], LoadedRelease] = LRUCache(_RELEASES_KEPT)
        self._lock = threading.Lock()

    @property
    def _project(self) -> Project:
        self._opened = self._opened.after_any_restore()
        return self._opened

    def release(self, snapshot_id: int | None = None) -> Release:
        """The live one or, for a run that began earlier, that of its snapshot alone."""
        project = self._project
        goals = agent_goals.for_advice(project)
        with project.read() as session:
            row = projects.get(session, project.id)
            is_known = runs.can_cite(session, project.id, None, snapshot_id)
            if not is_known and not row.epoch:  # else a restore may have taken it, in mid-run
                raise CairnError(f"“{project.name}” has no snapshot {snapshot_id}. Leave it out.")
            tried = control = None
            if snapshot_id is None or not is_known:
                entry = versions.live(session, project.id)
                snapshot_id = entry.snapshot_id if entry else None
                running = experiments.running(session, project.id)
                tried = running if running and not running.is_full else None
                control = (group := experiments.control_group(session, project.id)) and group.draw
            guide = row.settings.guide
            model = row.settings.models.get(Role.GUIDANCE) if guide.use_model else None
            # A new or restored database must not repeat the tags of the one before.
            fits = [snapshot_id, tried and tried.snapshot_id]
            stamps = [each and versions.snapshot_stamp(session, each) for each in fits]
            parts = [_FORMAT, row.created_at, row.epoch, fits, stamps, guide, model, goals]
            tag = digest(repr([*parts, tried and tried.draw, control]))
            with self._lock:
                if found := self._releases.get(tag):
                    return found
            candidate = tried and Candidate(
                **_fitted(session, tried.snapshot_id), draw=tried.draw, until=tried.until
            )
            release = Release(
                **(_fitted(session, snapshot_id) if snapshot_id else {}),
                tag=tag,
                settings=guide,
                model=model,
                goals=goals,
                candidate=candidate,
                control=control,
            ).for_agents()
        with self._lock:
            self._releases[tag] = release
        return release

    def live(self, snapshot_id: int | None = None) -> LoadedVersion:
        """For a run that takes no part in experiments."""
        return self._load(snapshot_id).live

    def start(self, run_id: str) -> LoadedVersion:
        """Asked twice, it gives the same."""
        loaded = self._load()
        version = loaded.for_run(run_id)
        if version.assignment is None:
            return version
        if not self._opened.may(Right.REPORT):  # its run could never arrive
            return loaded.live
        row = assigning.note_start(self._opened, run_id, version.assignment, version.snapshot_id)
        return version if row.snapshot_id == version.snapshot_id else self.resume(run_id)

    def resume(self, run_id: str, snapshot_id: int | None = None) -> LoadedVersion:
        """What a run got at its start, which `snapshot_id` says if it was not assigned."""
        if (row := assigning.of_run(self._project, run_id)) is None:
            return self.live(snapshot_id)
        return self._load().control if row.arm is RunArm.CONTROL else self.live(row.snapshot_id)

    def _load(self, snapshot_id: int | None = None) -> LoadedRelease:
        release = self.release(snapshot_id)
        mark = release.tag, keys.find(Role.GUIDANCE, release.model.url)[0] if release.model else ""
        with self._lock:
            if mark not in self._loaded:
                self._loaded[mark] = LoadedRelease(release)
            return self._loaded[mark]

    def deliver(self, run: Run, assignment: Assignment | None = None) -> None:
        delivery.deliver(self._opened, run, assignment)

    def score(self, outcome: Outcome) -> None:
        delivery.score(self._opened, outcome)

    def active_goals(self) -> ActiveGoals:
        return agent_goals.active_goals(self._project)

    def note(self, note: Note) -> None:
        delivery.through_restore(self._opened, lambda project: agent_goals.note(project, note))

    def recall(self, asked: Query) -> list[Memory]:
        return agent_goals.recall(self._project, asked.query, asked.goal, asked.limit)


def _fitted(session: Session, snapshot_id: int) -> dict[str, Any]:
    row = versions.snapshot(session, snapshot_id)
    return {
        "version_id": row.version_id,
        "snapshot_id": snapshot_id,
        "graph": versions.get(session, row.version_id).graph,
        "snapshot": row.content,
    }
