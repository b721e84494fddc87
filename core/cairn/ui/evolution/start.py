"""Starts an evolution, having said what its tasks can show."""

import streamlit as st

from cairn.ui.session import go_to, link
from cairn.ui.widgets import literal, refusals
from cairn.workspace import evolutions, gating
from cairn.workspace.project import Project


def start_form(project: Project) -> None:
    readiness = gating.readiness(project)
    if readiness.lack:
        st.info(literal(readiness.lack))
        link("runs", project, "Import runs", ":material/arrow_forward:")
        return
    st.write(
        "Each round proposes a few edits from the training runs, and the gate scores them on "
        "held-out tasks. It goes on if you close this tab."
    )
    st.caption(str(readiness))
    always = project.row().settings.auto_approve
    with st.form("start", border=False):
        rounds = st.number_input("Rounds, at most", 1, evolutions.MAX_ROUNDS, 6, width=160)
        auto_approve = st.checkbox(
            "Make passed rounds live without review", always, disabled=always
        )
        if st.form_submit_button("Start evolution", type="primary"):
            with refusals():
                go_to(
                    "evolution",
                    project,
                    evolution=evolutions.start(project, rounds, auto_approve).id,
                )
