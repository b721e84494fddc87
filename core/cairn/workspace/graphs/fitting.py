"""Fits snapshots outside of any write, so that nobody waits for the arithmetic."""

from dataclasses import dataclass
from functools import cached_property

from cairn.analysis.fitting import fit_snapshot
from cairn.errors import CairnError
from cairn.graph.model import Graph
from cairn.guidance.advisor import Advisor
from cairn.models.choice import Role
from cairn.models.embedder import Embedder
from cairn.models.embedders import chosen_embedder
from cairn.records.projects import ProjectState
from cairn.records.versions import Version
from cairn.runs.splits import Training
from cairn.store import projects, samples, versions
from cairn.store.database import Session, save
from cairn.store.projects import ProjectRow
from cairn.store.versions import SnapshotRow
from cairn.workspace.project import Project

MOST_TRAINING_RUNS = 20_000  # they are held in memory, at about 10 KB for ten short steps


class RunsDeletedError(CairnError):
    """What was learned may hold deleted runs. Learn it again."""


def _require_no_deletion(project: ProjectRow | ProjectState, since_stamp: int) -> None:
    if since_stamp < project.deletion_stamp:
        raise RunsDeletedError("Runs were deleted meanwhile, so nothing was saved. Try again.")


@dataclass(frozen=True)
class Fitted:
    advisor: Advisor
    runs_stamp: int
    snapshot_id: int | None = None  # None until it is stored

    def stored(self, session: Session, version: Version) -> int:
        """The id of the snapshot, which is stored for the version if it is new."""
        _require_no_deletion(projects.get(session, version.project_id), self.runs_stamp)
        if self.snapshot_id is not None:
            return self.snapshot_id
        row = SnapshotRow(
            project_id=version.project_id,
            version_id=version.id,
            runs_stamp=self.runs_stamp,
            content=self.advisor.snapshot,
        )
        return save(session, row).id


class SnapshotFitter:
    """A project's runs as they are now. All that one fitter fits sees the same runs."""

    def __init__(self, project: Project, embedder: Embedder | None = None) -> None:
        self._project = project
        row = project.state()
        self.runs_stamp = row.runs_stamp
        self._success_mark = row.settings.success_mark
        settings = row.settings
        self._embedder = embedder or chosen_embedder(
            settings.embedding, settings.models.get(Role.EMBEDDER)
        )

    @cached_property
    def training(self) -> Training:
        with self._project.read() as session:
            latest = samples.latest_training(session, self._project.id, MOST_TRAINING_RUNS)
        return Training(latest, self._success_mark)

    def require_no_deletion(self) -> None:
        """Before anything but a snapshot is stored that was learned from its runs."""
        _require_no_deletion(self._project.state(), self.runs_stamp)

    def fit(self, graph: Graph) -> Fitted:
        snapshot = fit_snapshot(graph, self.training, self._embedder)
        return Fitted(Advisor(graph, snapshot, self._embedder), self.runs_stamp)

    def fit_version(self, version: Version) -> Fitted:
        with self._project.read() as session:
            row = versions.snapshot_at(session, version.id, self.runs_stamp)
        if (
            row is None
            or row.content.effects is None
            or row.content.runs != len(self.training.runs)
        ):
            return self.fit(version.graph)
        return Fitted(Advisor(version.graph, row.content), self.runs_stamp, row.id)
