"""What a reviewer can do with a proposal."""

import streamlit as st

from cairn.graph.edits import Edit
from cairn.graph.model import EDGE_TEXTS
from cairn.graph.sentences import describe
from cairn.records.history import Action
from cairn.records.proposals import Status
from cairn.text import count, listed, shorten
from cairn.ui.session import go_to, link
from cairn.ui.widgets import announce, clear_box, fresh_key, literal, refusals, unless_allowed
from cairn.workspace.evolution.evidence.sources import readiness
from cairn.workspace.graphs import drafts
from cairn.workspace.project import Project
from cairn.workspace.review import gating, proposals, rejections, reviewing, revising
from cairn.workspace.review.decisions import OWN_WORK
from cairn.workspace.review.proposals import Proposal
from cairn.workspace.team.rights import Right, who_may

_MOST_EDITS_TO_CHOOSE_FROM = 150


def decision(project: Project, proposal: Proposal) -> None:
    if proposal.is_waiting:
        _open_decision(project, proposal)
    else:
        _past_decision(project, proposal)


def _open_decision(project: Project, proposal: Proposal) -> None:
    for each in reviewing.approved_with(project, proposal):
        _repeats(
            project, each, "It" if each.id == proposal.id else f"Proposal {each.id}, under it,"
        )
    if proposal.is_out_of_date:
        st.warning("The graph that this builds on has changed since it was proposed.")
        if st.button(f"Bring it up to date{_and_validate(project)}", type="primary"):
            with refusals(), st.spinner("Working"):
                go_to(
                    "review",
                    project,
                    proposal=revising.bring_up_to_date(project, proposal.id) or proposal.id,
                )
    elif proposal.validation is None:
        _offer_validation(project, proposal)
    if proposal.earlier:
        earlier = listed(str(under.id) for under in proposal.earlier)
        st.caption(f"Approving also approves what it builds on: proposal {earlier}.")
    if unchecked := gating.unchecked_must_pass(project, proposal):
        st.caption(f"Approving first runs the agent on {count(len(unchecked), 'must-pass task')}.")
    if not (may_approve := reviewing.may_approve(project, proposal)):
        st.caption(OWN_WORK if project.may(Right.DECIDE) else who_may(Right.DECIDE))
    for last in proposals.decisions(
        project, proposal_id=proposal.id, actions=[Action.COMMENTED], limit=1
    ):
        st.caption(literal(f"{last.person or 'The gate'} commented: {shorten(last.reason, 200)}"))
    box = f"reason-{proposal.id}"
    with st.form(f"decision-{proposal.id}", border=False):
        needed = (
            "to approve or reject" if reviewing.needs_a_reason(project, proposal) else "to reject"
        )
        reason = st.text_area(f"Reason (needed {needed})", height=68, key=fresh_key(box))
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
                announce(
                    f"Version {reviewing.approve(project, proposal.id, reason).number} is live."
                )
        if rejecting:
            reviewing.reject(project, proposal.id, reason)
            announce("Rejected. These edits will not be proposed again.")
        if commenting:
            reviewing.comment(project, proposal.id, reason)
            announce("Your comment is under Discussion.")
        if approving or rejecting or commenting:
            clear_box(box)
            st.rerun()


def _repeats(project: Project, proposal: Proposal, subject: str) -> None:
    for number, edits in proposal.repeats.items():
        (entry, *_) = proposals.decisions(project, proposal_id=number, actions=[Action.REJECTED])
        first = shorten(describe(edits[0], proposal.base.graph, proposal.candidate.graph), 120)
        words = (
            f"{subject} repeats {count(len(edits), 'edit')} that {entry.person or 'the gate'} "
            f"rejected in proposal {number} (“{shorten(entry.reason, 200)}”)"
            f"{', such as' if edits[1:] else ''}: {first}"
        )
        st.warning(literal(words), icon=":material/block:")


def _offer_validation(project: Project, proposal: Proposal) -> None:
    if proposal.repeats:
        st.caption("The gate is not asked again about rejected edits, unless you validate it.")
    if obstacle := readiness(project).obstacle:
        st.caption(literal(obstacle))
        return
    if (cost := gating.cost(project)).runs:
        st.caption(f"Validating runs the agent. {cost}")
    if st.button("Validate", **unless_allowed(project, Right.EDIT)):
        with refusals(), st.spinner("Validating"):
            gating.validate(project, proposal.id)
            st.rerun()


def _and_validate(project: Project) -> str:
    return " and validate" if gating.is_free(project) else ""


def _past_decision(project: Project, proposal: Proposal) -> None:
    entries = proposals.decisions(
        project,
        proposal_id=proposal.id,
        actions=[Action(proposal.status), Action.REJECTED, Action.LIFTED],
    )
    for entry in reversed(entries):
        what = "Rejection lifted" if entry.action is Action.LIFTED else entry.action.capitalize()
        part = f": {entry.subject}" if entry.subject != proposal.title else ""
        st.text(f"{what} by {entry.person or 'the gate'}{part}. {entry.reason}")
    if later := proposal.replaced_by_id:
        link(
            "review", project, f"Open proposal {later}", ":material/arrow_forward:", proposal=later
        )
    with st.container(horizontal=True):
        if proposals.count_waiting(project) and st.button("Back to the queue", type="primary"):
            go_to("review", project)
        can_lift = project.may(Right.DECIDE) and rejections.can_be_lifted(project, proposal)
        if can_lift and st.button("Lift the rejection", help="Refiners may then propose it again."):
            with refusals():
                reviewing.lift(project, proposal.id)
                st.rerun()
        if proposal.status is not Status.APPROVED and st.button(
            "Copy to my draft", **unless_allowed(project, Right.EDIT)
        ):
            drafts.take_edits_of(project, proposal.id)
            go_to("editor", project)


@st.dialog("Take some edits, or reword them", width="large")
def amend_dialog(project: Project, proposal: Proposal) -> None:
    shown = proposal.edits[:_MOST_EDITS_TO_CHOOSE_FROM]
    rejects, unlisted = project.may(Right.DECIDE), len(proposal.edits) - len(shown)
    st.caption(
        "What you keep replaces this proposal, and needs a validation of its own."
        + " What you leave out is rejected, and is not proposed again." * rejects
        + f" {count(unlisted, 'more edit')} cannot be listed here, and will be kept."
        * (unlisted > 0)
    )
    with st.form("amend", border=False), st.container(gap="xxsmall"):
        kept = [
            chosen
            for number, (edit, sentence) in enumerate(zip(shown, proposal.sentences, strict=False))
            if (chosen := _choose(edit, sentence, f"amend-{proposal.id}-{number}"))
        ]
        reason = st.text_input("Why you leave edits out (optional)") if rejects else ""
        if st.form_submit_button(f"Save{_and_validate(project)}", type="primary"):
            with refusals(), st.spinner("Working"):
                new_id = revising.amend(
                    project, proposal.id, kept + proposal.edits[len(shown) :], reason
                )
                go_to("review", project, proposal=new_id)
    if st.button("Change it freely in the Editor", type="tertiary", icon=":material/edit:"):
        drafts.take_edits_of(project, proposal.id)
        go_to("editor", project)


def _choose(edit: Edit, sentence: str, key: str) -> Edit | None:
    with st.container(horizontal=True, vertical_alignment="center"):
        keep = st.checkbox(literal(sentence), True, key=key, width="stretch", wrap=True)
        if (after := edit.after) is not None:
            names = {"node": ("label", "description"), "edge": EDGE_TEXTS, "rule": ("guidance",)}[
                edit.kind
            ]
            with st.popover("Reword", type="tertiary"):
                texts = {
                    name: st.text_area(
                        name.capitalize(), getattr(after, name), 68, key=f"{key}-{name}"
                    )
                    for name in names
                }
            edit = edit.model_copy(update={"after": after.model_copy(update=texts)})
    return edit if keep else None
