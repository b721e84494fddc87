"""The project's evolutions: one of them, and the way to the next."""

import streamlit as st

from cairn.ui.evolution.progress import show_evolution
from cairn.ui.evolution.start import start_form
from cairn.ui.session import go_to, number_in_address
from cairn.ui.widgets import local_time
from cairn.workspace.evolution import evolutions
from cairn.workspace.project import Project


def show_evolutions(project: Project) -> None:
    names = {
        evolution.id: f"Evolution {evolution.id}, {local_time(evolution.created_at)}"
        for evolution in evolutions.every(project)
    }
    if not names:
        with st.container(width=640):
            start_form(project)
        return

    asked_for = number_in_address("evolution")
    shown = asked_for if asked_for and asked_for in names else max(names)
    with st.container(horizontal=True):
        chosen = st.selectbox(
            "Evolution",
            names,
            list(names).index(shown),
            names.__getitem__,
            label_visibility="collapsed",
            width=300,
        )
        with (
            st.popover("New evolution", type="primary", key=f"new-{len(names)}"),
            st.container(width=500),
        ):
            start_form(project)
    if chosen != shown:
        go_to("evolution", project, evolution=chosen)
    show_evolution(project, shown)
