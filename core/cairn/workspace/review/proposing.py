"""A person's ways to change the graph: each makes the first version, or else a proposal."""

from dataclasses import dataclass, replace

from cairn.evolution.induction import induce
from cairn.evolution.refiner import cite
from cairn.evolution.relearning import relearn
from cairn.formats.files import File
from cairn.formats.graphs.catalog import read_graph
from cairn.formats.graphs.combining import Part, combined
from cairn.formats.graphs.result import ReadGraph
from cairn.graph.checks import require_sound
from cairn.graph.model import LONE_START, Graph
from cairn.records.history import Action
from cairn.records.proposals import Status
from cairn.records.versions import Version
from cairn.store import proposals as stored_proposals
from cairn.store import versions
from cairn.store.database import Session, save
from cairn.store.proposals import ProposalRow
from cairn.text import count, listed
from cairn.workspace.graphs import live
from cairn.workspace.graphs.fitting import SnapshotFitter
from cairn.workspace.project import Project, UserContext
from cairn.workspace.review import decisions, gating, proposals
from cairn.workspace.team.rights import Right


@dataclass(frozen=True)
class Submitted:
    """With no proposal, the graph is live: as the first version, or because it already was."""

    graph: Graph
    proposal_id: int | None = None
    is_new: bool = True
    remark: str = ""

    def __str__(self) -> str:
        parts = {"node": self.graph.nodes, "edge": self.graph.edges, "rule": self.graph.rules}
        size = listed(
            count(len(each), noun) for noun, each in parts.items() if each or noun != "rule"
        )
        if self.proposal_id is not None:
            return f"The graph ({size}) waits for review as proposal {self.proposal_id}."
        when = "now" if self.is_new else "already"
        return f"The graph ({size}) is {when} live. {self.remark}".strip()


def propose(
    project: Project,
    graph: Graph,
    title: str,
    rationale: str = "",
    *,
    base: Version | None = None,
    runs: tuple[int, ...] = (),
) -> Submitted:
    """On the live version, unless another base is given. Validates it if that is free."""
    project.require(Right.EDIT)
    require_sound(graph)
    if project.settings().second_person:
        live.publish_first(project, LONE_START, "A lone start node, for the first proposal")
    elif live.publish_first(project, graph, title):
        return Submitted(graph)
    base = base or live.required_version(project)
    if graph == base.graph:
        return Submitted(graph, is_new=False)
    with project.write() as session:
        for row in stored_proposals.find(
            session, project.id, base_id=base.id, status=Status.WAITING
        ):
            if versions.get(session, row.candidate_id).graph == graph:
                return Submitted(graph, row.id, is_new=False)
        row = add_proposal(session, project, base, graph, title, rationale, runs)
    validate_if_new(project, row.id)
    return Submitted(graph, row.id)


def add_proposal(
    session: Session,
    project: Project,
    base: Version,
    graph: Graph,
    title: str,
    rationale: str,
    runs: tuple[int, ...] = (),
) -> ProposalRow:
    candidate = versions.add(session, project.id, graph, base.id, project.person, title)
    row = ProposalRow(
        project_id=project.id,
        base_id=base.id,
        candidate_id=candidate.id,
        author=project.person,
        title=title,
        rationale=rationale,
        runs=runs,
        writers=(project.person,),
    )
    decisions.note(session, save(session, row), Action.PROPOSED, project.person, "")
    return row


def validate_if_new(project: Project, proposal_id: int) -> None:
    """A repeat of a rejected edit, or a gate that must be paid for, waits until someone asks."""
    proposal = proposals.get(project, proposal_id)
    if not proposal.repeats and gating.is_free(project):
        gating.validate(project, proposal_id)


def import_graph(
    user_context: UserContext, project_name: str, file: File
) -> tuple[ReadGraph, Submitted]:
    read = read_graph(file)
    part = Part(file.name, read, completes=False)
    graph = combined(live_graph(user_context, project_name), [part], adds=False)
    return read, submit(user_context, project_name, graph, f"Import {file.name}")


def live_graph(user_context: UserContext, project_name: str) -> Graph | None:
    """None if there is no such project yet, or it has no graph."""
    if project_name.strip() not in user_context.names():
        return None
    version = live.version(user_context.open(project_name))
    return version.graph if version else None


def submit(user_context: UserContext, project_name: str, graph: Graph, title: str) -> Submitted:
    """Creates the project if need be."""
    require_sound(graph)
    with user_context.database.write() as session:
        project = user_context.find_or_create(session, project_name)
    return propose(project, graph, title)


def learn_from_runs(project: Project) -> Submitted:
    project.require(Right.EDIT)
    fitter = SnapshotFitter(project)
    training = fitter.training
    current = live.version(project)
    graph = relearn(current.graph, training) if current else induce(training)
    rationale = (
        f"The tools and the usual moves of {count(len(training.exemplary), 'training run')} "
        "that are not known to have failed, and the rare moves that clearly end better."
    )
    fitter.require_no_deletion()
    submitted = propose(project, graph, "Learn from runs", rationale, runs=cite(training.exemplary))
    if (
        current
        and graph == current.graph
        and any(n.is_step and n.id not in graph.learned for n in graph.nodes)
    ):
        return replace(
            submitted, remark="Moves that skip a step which people drew are not learned."
        )
    return submitted
