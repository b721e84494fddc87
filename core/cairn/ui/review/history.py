"""Every decision and change, by the gate or by a person."""

import streamlit as st

from cairn.records.history import Action, HistoryEntry
from cairn.text import shorten
from cairn.ui.session import link
from cairn.ui.widgets import literal, local_time
from cairn.workspace.project import Project
from cairn.workspace.review import proposals
from cairn.workspace.team import audit

_PAGE_SIZE = 40
_DECIDERS = {"Anyone": None, "The gate": True, "People": False}
_BADGES = {
    Action.APPROVED: ":green-badge[:material/check: Approved]",
    Action.PASSED: ":green-badge[Passed]",
    Action.REJECTED: ":red-badge[:material/close: Rejected]",
    Action.INCONCLUSIVE: ":orange-badge[Inconclusive]",
    Action.DOUBTED: ":orange-badge[Doubted]",
}


def show_history(project: Project) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        decider = st.segmented_control("By", _DECIDERS, default="Anyone", required=True)
        actions = st.multiselect(
            "What", list(Action), format_func=str.capitalize, placeholder="Everything"
        )
        text = st.text_input("Search", placeholder="Title, reason or name")
        st.download_button(
            "Export all",
            lambda: audit.as_csv(project),
            "audit.csv",
            "text/csv",
            on_click="ignore",
            icon=":material/download:",
        )
    limit = st.session_state.get("history-length", _PAGE_SIZE)
    entries = proposals.decisions(
        project, actions=actions, by_gate=_DECIDERS[decider], text=text.strip(), limit=limit + 1
    )
    history_table(project, entries[:limit])
    if not entries:
        st.write("No entries match.")
    if len(entries) > limit:
        st.button(
            "Show older",
            on_click=st.session_state.update,
            args=[{"history-length": limit + _PAGE_SIZE}],
        )


def history_table(project: Project, entries: list[HistoryEntry], links: bool = True) -> None:
    with st.container(gap="small", key="history" if links else None):
        for entry in entries:
            when, what, details = st.columns([2, 2, 13], vertical_alignment="center")
            when.caption(f"{local_time(entry.created_at)}  \n{literal(entry.person or 'The gate')}")
            what.markdown(_BADGES.get(entry.action, f":gray-badge[{entry.action.capitalize()}]"))
            with details, st.container(gap=None):
                if links and entry.proposal_id:
                    title = literal(f"Proposal {entry.proposal_id}: {shorten(entry.subject, 100)}")
                    link("review", project, f"**{title}**", proposal=entry.proposal_id)
                elif links:
                    st.markdown(f"**{literal(entry.subject)}**")
                if entry.reason:
                    st.text(entry.reason)
