"""Starts, cancels and reads evolutions. A job runner picks up the ones that are running."""

from dataclasses import dataclass

from cairn.errors import CairnError
from cairn.evolution.validation import Evidence
from cairn.graph.model import LONE_START
from cairn.store import evolutions, projects, versions
from cairn.store import proposals as stored_proposals
from cairn.store.database import Session, save
from cairn.store.evolutions import EvolutionRow, Progress
from cairn.store.versions import VersionRow
from cairn.workspace import gating, live, proposals
from cairn.workspace.project import Project
from cairn.workspace.proposals import Proposal

MAX_ROUNDS = 100


@dataclass(frozen=True)
class Evolution:
    row: EvolutionRow
    base: VersionRow
    rounds: tuple[Proposal, ...]

    @property
    def is_running(self) -> bool:
        return self.row.progress is Progress.RUNNING


def start(project: Project, rounds: int, auto_approve: bool = False) -> EvolutionRow:
    """From the live version or, in a project with no graph, from a lone start node."""
    if not 1 <= rounds <= MAX_ROUNDS:
        raise CairnError(f"Ask for 1 to {MAX_ROUNDS} rounds, not {rounds}.")
    if lack := gating.readiness(project).lack:
        raise CairnError(lack)
    live.publish_first(project, LONE_START, "A lone start node, for evolution to build on")
    base = live.required_version(project)
    with project.write() as session:
        if running := evolutions.find(session, project_id=project.id, progress=Progress.RUNNING):
            raise CairnError(
                f"Evolution {running[0].id} is still running here. Wait for it or cancel it, "
                "on the Evolution page or with `cairn evolutions resume` or `cancel`."
            )
        row = EvolutionRow(
            project_id=project.id,
            author=project.person,
            base_id=base.id,
            rounds=rounds,
            auto_approve=auto_approve or projects.get(session, project.id).settings.auto_approve,
            evidence=Evidence.REPLAY,
            note="Waiting for a worker",
        )
        return save(session, row)


def cancel(project: Project, evolution_id: int) -> None:
    """Finished rounds stay. The round in progress is thrown away."""
    with project.write() as session:
        row = find_row(session, project, evolution_id)
        if row.progress is not Progress.RUNNING:
            raise CairnError(f"Evolution {evolution_id} is not running any more.")
        row.progress, row.note = Progress.CANCELLED, f"Cancelled by {project.person}"


def every(project: Project) -> list[EvolutionRow]:
    """Newest first."""
    with project.read() as session:
        return evolutions.find(session, project_id=project.id)


def get(project: Project, evolution_id: int) -> Evolution:
    with project.read() as session:
        return load(session, project, evolution_id)


def load(session: Session, project: Project, evolution_id: int) -> Evolution:
    row = find_row(session, project, evolution_id)
    rounds = stored_proposals.find(session, project.id, evolution_id=row.id)
    return Evolution(
        row=row,
        base=versions.get(session, row.base_id),
        rounds=tuple(proposals.load(session, project, proposal) for proposal in rounds),
    )


def find_row(session: Session, project: Project, evolution_id: int) -> EvolutionRow:
    if 0 < evolution_id < 2**31 and (
        rows := evolutions.find(session, project_id=project.id, id=evolution_id)
    ):
        return rows[0]
    raise CairnError(f"The project “{project.name}” has no evolution {evolution_id}.")
