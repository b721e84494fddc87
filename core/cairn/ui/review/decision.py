"""What a reviewer can do with a proposal."""

import streamlit as st

from cairn.graph.edits import Edit
from cairn.graph.model import EDGE_TEXTS, Node
from cairn.store.history import Action
from cairn.store.proposals import Status
from cairn.text import count, listed
from cairn.ui.session import go_to
from cairn.ui.widgets import announce, literal, refusals, unless_allowed
from cairn.workspace import drafts, gating, proposals, review, revising
from cairn.workspace.decisions import OWN_WORK
from cairn.workspace.evidence.sources import readiness
from cairn.workspace.project import Project
from cairn.workspace.proposals import Proposal
from cairn.workspace.rights import Right, who_may

_MOST_EDITS_TO_CHOOSE_FROM = 150


def decision(project: Project, proposal: Proposal) -> None:
    if proposal.is_waiting:
        _open_decision(project, proposal)
    else:
        _past_decision(project, proposal)


def _open_decision(project: Project, proposal: Proposal) -> None:
    row = proposal.row
    if proposal.is_out_of_date:
        st.warning("The live graph has changed since this was proposed.")
        if st.button(f"Bring it up to date{_and_validate(project)}", type="primary"):
            with refusals(), st.spinner("Working"):
                go_to(
                    "review", project, proposal=revising.bring_up_to_date(project, row.id) or row.id
                )
    elif proposal.validation is None:
        _offer_validation(project, proposal)
    if proposal.earlier:
        earlier = listed(str(under.id) for under in proposal.earlier)
        st.caption(f"Approving also approves what it builds on: proposal {earlier}.")
    if unchecked := gating.unchecked_must_pass(project, proposal):
        st.caption(f"Approving first runs the agent on {count(len(unchecked), 'must-pass task')}.")
    if not (may_approve := review.may_approve(project, row)):
        st.caption(OWN_WORK if project.may(Right.DECIDE) else who_may(Right.DECIDE))
    with st.form(f"decision-{row.id}", border=False):
        needed = "to approve or reject" if proposal.needs_a_reason else "to reject"
        reason = st.text_area(f"Reason (needed {needed})", height=68)
        with st.container(horizontal=True):
            approving = st.form_submit_button(
                "Approve", type="primary", disabled=proposal.is_out_of_date or not may_approve
            )
            rejecting = st.form_submit_button("Reject", **unless_allowed(project, Right.DECIDE))
            commenting = st.form_submit_button(
                "Only comment", type="tertiary", **unless_allowed(project, Right.EDIT)
            )
    with refusals():
        if approving:
            with st.spinner("Approving"):
                announce(f"Version {review.approve(project, row.id, reason).number} is live.")
        if rejecting:
            review.reject(project, row.id, reason)
            announce("Rejected. These edits will not be proposed again.")
        if commenting:
            review.comment(project, row.id, reason)
        if approving or rejecting or commenting:
            st.rerun()


def _offer_validation(project: Project, proposal: Proposal) -> None:
    if proposals.rejected_before(project, proposal):
        st.warning(
            "Some of these edits were rejected before, so the gate has not been asked again."
        )
    if obstacle := readiness(project).obstacle:
        st.caption(literal(obstacle))
        return
    if (cost := gating.cost(project)).runs:
        st.caption(f"Validating runs the agent. {cost}")
    if st.button("Validate", **unless_allowed(project, Right.EDIT)):
        with refusals(), st.spinner("Validating"):
            gating.validate(project, proposal.row.id)
            st.rerun()


def _and_validate(project: Project) -> str:
    return " and validate" if gating.is_free(project) else ""


def _past_decision(project: Project, proposal: Proposal) -> None:
    row = proposal.row
    entries = proposals.decisions(
        project, proposal_id=row.id, actions=[Action(row.status), Action.LIFTED]
    )
    for entry in reversed(entries):
        what = "Rejection lifted" if entry.action is Action.LIFTED else entry.action.capitalize()
        st.text(f"{what} by {entry.person or 'the gate'}. {entry.reason}")
    with st.container(horizontal=True):
        if proposals.count_waiting(project) and st.button("Back to the queue", type="primary"):
            go_to("review", project)
        can_lift = project.may(Right.DECIDE) and row.status is Status.REJECTED and len(entries) == 1
        if can_lift and st.button("Lift the rejection", help="Refiners may then propose it again."):
            with refusals():
                review.lift(project, row.id)
                st.rerun()
        if row.status is not Status.APPROVED and st.button(
            "Copy to my draft", **unless_allowed(project, Right.EDIT)
        ):
            drafts.take_edits_of(project, row.id)
            go_to("editor", project)


@st.dialog("Take some edits, or reword them", width="large")
def amend_dialog(project: Project, proposal: Proposal) -> None:
    shown = proposal.edits[:_MOST_EDITS_TO_CHOOSE_FROM]
    st.caption("What you keep replaces this proposal, and needs a validation of its own.")
    with st.form("amend", border=False), st.container(gap="xxsmall"):
        kept = [
            chosen
            for number, (edit, sentence) in enumerate(zip(shown, proposal.sentences, strict=False))
            if (chosen := _choose(edit, sentence, f"amend-{proposal.row.id}-{number}"))
        ]
        if st.form_submit_button(f"Save{_and_validate(project)}", type="primary"):
            with refusals(), st.spinner("Working"):
                new_id = revising.amend(
                    project, proposal.row.id, kept + proposal.edits[len(shown) :]
                )
                go_to("review", project, proposal=new_id)
    if st.button("Change it freely in the Editor", type="tertiary", icon=":material/edit:"):
        drafts.take_edits_of(project, proposal.row.id)
        go_to("editor", project)


def _choose(edit: Edit, sentence: str, key: str) -> Edit | None:
    with st.container(horizontal=True, vertical_alignment="center"):
        keep = st.checkbox(literal(sentence), True, key=key, width="stretch", wrap=True)
        if (after := edit.after) is not None:
            names = ("label", "description") if isinstance(after, Node) else EDGE_TEXTS
            with st.popover("Reword", type="tertiary"):
                texts = {
                    name: st.text_area(
                        name.capitalize(), getattr(after, name), 68, key=f"{key}-{name}"
                    )
                    for name in names
                }
            edit = edit.model_copy(update={"after": after.model_copy(update=texts)})
    return edit if keep else None
