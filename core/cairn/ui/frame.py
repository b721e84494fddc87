"""What surrounds every page: navigation, the title, the project and the person's name."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from cairn.ui import session, sign_in, welcome
from cairn.ui.canvas.component import preload
from cairn.ui.widgets import heading, literal, mirrored_choice, refusals, show_announcements
from cairn.workspace.graphs import drafts
from cairn.workspace.project import Project
from cairn.workspace.workspace import process_context

_FOLDER = Path(__file__).parent


def run_page(pages: Sequence[StreamlitPage]) -> None:
    details = [
        st.Page(f"pages/{name}.py", title=name.capitalize(), visibility="hidden")
        for name in session.DETAIL_PAGES.values()
    ]
    tour = [st.Page("pages/tour.py", title="Tour")] if session.ON_TOUR.is_set() else []
    page = st.navigation([*tour, *pages, *details], position="top")
    st.set_page_config(f"{page.title} · Cairn", str(_FOLDER / "logo.svg"), layout="wide")
    st.logo(str(_FOLDER / "logo.svg"), size="large")
    st.html(_FOLDER / "frame.css")
    with refusals():
        if sign_in.has_sign_in() and not sign_in.address():
            welcome.introduction()
            sign_in.ask_to_sign_in()
        else:
            page.run()


def open_page(title: str) -> Project:
    """Draws the page's top line. With no project yet, offers to create one and stops there."""
    name, asked_for = session.project_name(), st.query_params.get("project")
    if name is None:
        welcome.introduction()
        if session.user_context().caller.owns_all:
            welcome.ways_in()
        else:
            st.info(literal(f"Ask an admin to add {session.user_context().person} to a project."))
            sign_in.sign_out_button()
        st.stop()
    if asked_for and asked_for != name:
        st.warning(literal(f"There is no project “{asked_for}”, so this is “{name}”."))
        session.choose_project(name)
    st.session_state["project"] = name
    if not asked_for:
        st.query_params["project"] = name
    project = session.user_context().open(name)
    with st.container(horizontal=True, vertical_alignment="center"):
        heading(title, 1)
        st.space("stretch")
        _project_chooser(name)
        (_account if sign_in.has_sign_in() else _name_field)(project)
    with st.container(key="announcements"):  # always there, so that nothing below it shifts
        preload()
        show_announcements()
    return project


def _project_chooser(name: str) -> None:
    names = {each: each for each in session.user_context().names()}
    mirrored_choice(
        "Project",
        names,
        name,
        session.choose_project,
        label_visibility="collapsed",
        width=220,
    )
    if session.user_context().caller.owns_all:
        with st.popover("New project", key=f"new-project-{len(names)}"), st.container(width=560):
            welcome.new_project_form()
            heading("Or open an example")
            welcome.example_buttons()


def _account(project: Project) -> None:
    with st.popover(literal(f"{project.person} · {project.role}"), icon=":material/person:"):
        sign_in.sign_out_button()


def _name_field(project: Project) -> None:
    def rename() -> None:
        if name := " ".join(st.session_state["name-field"].split()):
            if project.person == process_context().person:
                for each in map(session.user_context().open, session.user_context().names()):
                    drafts.hand_over(each, name)
            st.session_state["person"] = name

    with st.popover(literal(project.person), icon=":material/person:"):
        st.text_input(
            "Your name, for the history", project.person, 80, "name-field", on_change=rename
        )
    if name := st.session_state.get("person"):
        cookie = (
            f"{session.NAME_COOKIE}={quote(name, safe='')};path=/;max-age=31536000;samesite=lax"
        )
        with st.container(key="remember-name"):
            st.html(f'<script>document.cookie = "{cookie}"</script>', unsafe_allow_javascript=True)
