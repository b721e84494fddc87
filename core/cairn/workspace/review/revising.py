"""Replaces a waiting proposal with a changed one, which is validated again if that is free."""

from collections.abc import Sequence

from cairn.errors import CairnError
from cairn.evolution.memory import Rejection, fingerprints_of
from cairn.graph.checks import require_sound
from cairn.graph.edits import Edit, apply, diff
from cairn.graph.model import Graph
from cairn.graph.ownership import with_owners_of
from cairn.graph.rebase import rebase
from cairn.graph.sentences import describe, name_element
from cairn.records.history import Action
from cairn.records.proposals import Status
from cairn.records.versions import Version
from cairn.store.database import Session
from cairn.store.proposals import ProposalRow
from cairn.text import count
from cairn.workspace.graphs import live
from cairn.workspace.project import Project
from cairn.workspace.review import decisions, proposals, proposing
from cairn.workspace.review.proposals import Proposal
from cairn.workspace.team.rights import Right, is_same_person

_VERBS = {"add": "Add", "update": "Change", "remove": "Remove"}
_MOST_EDITS_IN_A_TITLE = 3


def amend(project: Project, proposal_id: int, edits: Sequence[Edit], reason: str = "") -> int:
    """Keeps only these edits, which may be reworded. An edge goes if its node is left out.

    What a reviewer leaves out is rejected, for the reason given.
    """
    old = proposals.get(project, proposal_id)
    if not is_same_person(project.person, old.author):
        project.require(Right.DECIDE)  # it takes the place of someone else's
    base = old.base.graph
    graph = apply(base, rebase(edits, base).edits)
    if graph == base:
        raise CairnError("No edit is left. To take none of them, reject the proposal.")
    if not diff(graph, old.candidate.graph):
        raise CairnError("Nothing is changed. Leave out an edit or reword one first.")
    require_sound(graph)
    kept = {edit.element.key for edit in diff(base, graph)}
    left_out = [edit for edit in old.edits if edit.element.key not in kept]
    remark = f"Amended by {project.person}, from proposal {proposal_id} by {old.author}."
    is_rejection = bool(left_out) and project.may(Right.DECIDE)
    with project.write() as session:
        new = _replace(session, project, old, old.base, graph, remark, "Amended", bool(left_out))
        new.author, new.writers = project.person, (*new.writers, project.person)
        new.builds_on_id = old.builds_on_id
        if is_rejection:
            why = f"Left out of proposal {new.id}. {reason.strip()}".strip()
            traces = fingerprints_of(left_out, base, old.candidate.graph)
            rejection = Rejection(edits=tuple(left_out), traces=traces, by_gate=False, reason=why)
            row = proposals.find_row(session, project, old.id)
            decisions.remember_rejection(session, row, rejection)
            subject = _title(left_out, base, old.candidate.graph)
            decisions.note(session, row, Action.REJECTED, project.person, why, subject)
    proposing.validate_if_new(project, new.id)
    return new.id


def bring_up_to_date(project: Project, proposal_id: int) -> int | None:
    """Moves a proposal onto the live version, after the waiting ones that it builds on.

    None if nothing of it is left.
    """
    project.require(Right.EDIT)
    with project.read() as session:
        old = proposals.load(session, project, decisions.waiting_row(session, project, proposal_id))
        under = proposals.rests_on(session, project, old)
    if not old.is_out_of_date:
        return proposal_id
    under_id = bring_up_to_date(project, under.id) if under else None
    if under and not (under_id and proposals.get(project, under_id).is_waiting):
        return bring_up_to_date(project, proposal_id)  # on whatever is left under it
    base = (
        proposals.get(project, under_id).candidate if under_id else live.required_version(project)
    )
    onto = f"proposal {under_id}" if under_id else "the live version"
    rebased = rebase(old.edits, base.graph)
    if not rebased.edits:
        with project.write() as session:
            row = decisions.waiting_row(session, project, proposal_id)
            why = (
                f"None of its edits is left: {onto} has them, overrides them, or lacks their place"
            )
            decisions.decide(session, row, Status.SUPERSEDED, project.person, why)
        return None
    remark = "\n".join(
        f"Gave way to {onto}: {describe(c.mine, old.base.graph, old.candidate.graph)}"
        for c in rebased.conflicts
    )
    graph = apply(base.graph, rebased.edits)
    require_sound(graph)
    with project.write() as session:
        new = _replace(
            session, project, old, base, graph, remark, "Brought up to date", bool(remark)
        )
        new.builds_on_id = under_id
    proposing.validate_if_new(project, new.id)
    return new.id


def _replace(
    session: Session,
    project: Project,
    old: Proposal,
    base: Version,
    graph: Graph,
    remark: str,
    how: str,
    is_a_part: bool,
) -> ProposalRow:
    """A part does not inherit the title, rationale and runs, which speak for the whole."""
    row = decisions.waiting_row(session, project, old.id)
    graph = with_owners_of(graph, base.graph, old.candidate.graph)
    edits = diff(base.graph, graph)
    title, rationale, runs = row.title, row.rationale, row.runs
    if is_a_part:
        title, runs = _title(edits, base.graph, graph), ()
        rationale = f"A part of proposal {row.id}, which has the reasons and runs for the whole."
    rationale = f"{rationale}\n{remark}".strip()
    new = proposing.add_proposal(session, project, base, graph, title, rationale, runs)
    new.author, new.writers = row.author, row.writers
    keys = {edit.element.key for edit in edits}
    new.refiner_edits = tuple(edit for edit in old.edits_by_a_refiner if edit.element.key in keys)
    # Those that were joined in it can be approved along with the whole, but not with a part.
    new.combines = () if is_a_part else row.combines
    members = [proposals.find_row(session, project, i) for i in row.combines if is_a_part]
    for each in (row, *members):
        if each.status is Status.WAITING:
            each.replaced_by_id = new.id
            why = f"{how} as proposal {new.id}"
            decisions.decide(session, each, Status.SUPERSEDED, project.person, why)
    return new


def _title(edits: Sequence[Edit], before: Graph, after: Graph) -> str:
    parts = [
        f"{_VERBS[edit.action]} {name_element(edit.element, after if edit.after else before)}"
        for edit in edits[:_MOST_EDITS_IN_A_TITLE]
    ]
    more = len(edits) - len(parts)
    return "; ".join(parts + [f"and {count(more, 'more edit')}"] * (more > 0))
