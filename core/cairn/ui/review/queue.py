"""The proposals that wait, grouped by where they came from."""

from collections.abc import Callable

import streamlit as st

from cairn.gate import verdict_text
from cairn.text import listed, shorten
from cairn.ui.review.verdict import outcome_badge
from cairn.ui.session import go_to, link
from cairn.ui.widgets import announce, clear_box, fresh_key, heading, literal, refusals
from cairn.workspace.project import Project
from cairn.workspace.review import reviewing, triage
from cairn.workspace.review.triage import Waiting
from cairn.workspace.team.rights import Right, who_may

_ORDERS: dict[str, Callable[[Waiting], tuple[float, ...]]] = {
    "Most benefit": lambda each: (-each.benefit[0], -each.benefit[1], each.risk),
    "Least risk": lambda each: (each.risk, -each.benefit[0], -each.benefit[1]),
    "Oldest": lambda each: (each.proposal.id, 0),
}


def show_queue(project: Project) -> None:
    waiting = triage.queue(project)
    if not waiting:
        st.info("Nothing waits for review. Proposals come from evolutions and from drafts.")
        with st.container(horizontal=True):
            link("evolution", project, "Start an evolution", ":material/trending_up:")
            link("editor", project, "Edit the graph", ":material/edit:")
        return
    chosen = [
        row_id for each in waiting if st.session_state.get(f"choose-{(row_id := each.proposal.id)}")
    ]
    if not project.may(Right.DECIDE):
        st.caption(who_may(Right.DECIDE))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        order = st.segmented_control("Sort by", _ORDERS, default="Most benefit", required=True)
        st.space("stretch")
        reason = st.text_input(
            "Reason, needed unless the gate passes them", width=340, key=fresh_key("joint-reason")
        )
        label = f"Approve {len(chosen)} as one version" if chosen else "Approve those ticked"
        approving = st.button(label, type="primary", disabled=not chosen)
    if approving:
        with refusals(), st.spinner("Joining them"):
            joint = triage.approve_together(project, chosen, reason)
            clear_box("joint-reason")
            if joint.is_waiting:
                announce("The gate has not passed this, so it waits for your decision.")
                go_to("review", project, proposal=joint.id)
            announce(f"Version {joint.candidate.number} is live.")
            st.rerun()
    groups: dict[int | None, list[Waiting]] = {}
    for each in sorted(waiting, key=_ORDERS[order]):
        groups.setdefault(each.proposal.evolution_id, []).append(each)
    for evolution_id, group in groups.items():
        heading(f"From evolution {evolution_id}" if evolution_id else "From people", 2)
        with st.container(gap="xsmall"):
            for each in group:
                _row(project, each)


def _row(project: Project, waiting: Waiting) -> None:
    proposal = waiting.proposal
    validation = proposal.validation
    origin = f"Round {proposal.round}" if proposal.round else f"By {proposal.author}"
    if proposal.earlier:
        origin += f", builds on {listed(str(under.id) for under in proposal.earlier)}"
    may_approve = reviewing.may_approve(project, proposal)
    notes = [
        f"{origin}.",
        verdict_text.summary(validation) if validation else "",
        f"Risk: {listed(waiting.risks)}." if waiting.risks else "",
    ]
    with st.container(border=True, gap=None):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.checkbox(
                f"Choose proposal {proposal.id}",
                key=f"choose-{proposal.id}",
                label_visibility="collapsed",
                disabled=not may_approve,
            )
            title = literal(f"Proposal {proposal.id}: {shorten(proposal.title, 90)}")
            link("review", project, f"**{title}**", ":material/open_in_full:", proposal=proposal.id)
            outcome_badge(proposal)
            if project.may(Right.DECIDE) and not may_approve:
                st.badge("Waits for another reviewer", color="gray", icon=":material/group:")
            if proposal.is_out_of_date:
                st.badge("Out of date", color="gray", icon=":material/history:")
            if waiting.repeats:
                st.badge(
                    f"Repeats rejected {listed(map(str, waiting.repeats))}",
                    color="red",
                    icon=":material/block:",
                )
            if waiting.duplicates:
                st.badge(
                    f"Duplicates {listed(map(str, waiting.duplicates))}",
                    color="blue",
                    icon=":material/content_copy:",
                )
            if waiting.conflicts:
                st.badge(
                    f"Conflicts with {listed(map(str, waiting.conflicts))}",
                    color="red",
                    icon=":material/bolt:",
                )
        st.caption(literal(" ".join(notes)))
