"""Replaces a waiting proposal with a changed one, which is validated again if that is free."""

from collections.abc import Sequence

from cairn.errors import CairnError
from cairn.graph.checks import require_sound
from cairn.graph.edits import Edit, apply
from cairn.graph.model import Graph
from cairn.graph.ownership import with_owners_of
from cairn.graph.rebase import rebase
from cairn.graph.sentences import describe
from cairn.store.proposals import Status
from cairn.store.versions import VersionRow
from cairn.workspace import decisions, live, proposals, proposing
from cairn.workspace.project import Project
from cairn.workspace.proposals import Proposal
from cairn.workspace.rights import Right, is_same_person


def amend(project: Project, proposal_id: int, edits: Sequence[Edit]) -> int:
    """Keeps only these edits, which may be reworded. An edge goes if its node is left out."""
    old = proposals.get(project, proposal_id)
    if not is_same_person(project.person, old.row.author):
        project.require(Right.DECIDE)  # it takes the place of someone else's
    graph = apply(old.base.graph, rebase(edits, old.base.graph).edits)
    if graph == old.base.graph:
        raise CairnError("No edit is left. To take none of them, reject the proposal.")
    if graph == old.candidate.graph:
        raise CairnError("Nothing is changed. Leave out an edit or reword one first.")
    remark = f"Amended by {project.person}, from proposal {proposal_id} by {old.row.author}."
    return _replace(
        project, old, old.base, graph, project.person, remark, "Amended", [project.person]
    )


def bring_up_to_date(project: Project, proposal_id: int) -> int | None:
    """Moves a proposal onto the live version. None if nothing of it is left."""
    project.require(Right.EDIT)
    old = proposals.get(project, proposal_id)
    if old.is_waiting and not old.is_out_of_date:
        return proposal_id
    current = live.required_version(project)
    rebased = rebase(old.edits, current.graph)
    if not rebased.edits:
        with project.write() as session:
            row = decisions.waiting_row(session, project, proposal_id)
            why = "The live version already has, or overrides, all of its edits"
            decisions.decide(session, row, Status.SUPERSEDED, project.person, why)
        return None
    remark = "\n".join(
        f"Gave way to the live version: {describe(c.mine, old.base.graph, old.candidate.graph)}"
        for c in rebased.conflicts
    )
    graph = apply(current.graph, rebased.edits)
    return _replace(project, old, current, graph, old.row.author, remark, "Brought up to date")


def _replace(
    project: Project,
    old: Proposal,
    base: VersionRow,
    graph: Graph,
    author: str,
    remark: str,
    how: str,
    amenders: Sequence[str] = (),
) -> int:
    require_sound(graph)
    graph = with_owners_of(graph, base.graph, old.candidate.graph)
    rationale = f"{old.row.rationale}\n{remark}".strip()
    with project.write() as session:
        row = decisions.waiting_row(session, project, old.row.id)
        new = proposing.add_proposal(session, project, base, graph, row.title, rationale, row.runs)
        new.author = author
        new.writers = (*row.writers, *amenders)
        same_base = base.id == old.base.id
        new.builds_on_id = row.builds_on_id if same_base else None
        decisions.decide(
            session, row, Status.SUPERSEDED, project.person, f"{how} as proposal {new.id}"
        )
    proposing.validate_if_new(project, new.id)
    return new.id
