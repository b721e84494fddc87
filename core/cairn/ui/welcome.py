"""The first page of an empty Cairn, and the ways into a new project."""

from itertools import count

import streamlit as st

from cairn.ui import session
from cairn.ui.widgets import heading, refusals
from cairn.workspace import examples
from cairn.workspace.goals import examples as goal_examples

_DEFAULT_NAME = "My agent"
_TRAIL = ("Find customer", "+ Verify identity", "Check policy", "Issue refund")
_GOAL_EXAMPLES = "Or see how goals are ranked, blocked, merged and remembered:"


def introduction() -> None:
    with st.container(key="introduction", gap="xsmall"):
        heading("Welcome to Cairn", 1)
        st.write(
            "Cairn keeps your AI agent's know-how as a graph that suggests its next step. "
            "The agent's own runs propose improvements, held-out tasks test them, and you decide."
        )
        nodes = "".join(f'<b class="{"new" * ("+" in name)}">{name}</b>' for name in _TRAIL)
        st.html(f'<div class="cairn-trail" aria-hidden="true">{nodes}</div>')


def ways_in() -> None:
    own, shipped = st.columns([2, 3], border=True)
    with own:
        heading("Start with your agent", 2)
        st.write("Import what it did and learn a graph from that, or draw how it should work.")
        new_project_form()
    with shipped:
        heading("Or open an example", 2)
        example_buttons()
    st.caption("For a guided tour of five minutes, run `cairn demo`.")


def new_project_form() -> None:
    with st.form("new-project", border=False):
        name = st.text_input("Project name", placeholder=_free_name())
        with st.container(horizontal=True, gap="xsmall"):
            pressed = {
                "runs": st.form_submit_button("Bring your logs", type="primary"),
                "editor": st.form_submit_button("Draw a graph"),
                "home": st.form_submit_button("Create project", type="tertiary"),
            }
        for page in filter(pressed.get, pressed):
            with refusals():
                project = session.user_context().create(name.strip() or _free_name())
                session.choose_project(project.name)
                session.go_to(page, project)


def example_buttons() -> None:
    for name, example in examples.EXAMPLES.items():
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            chosen = st.button(name.replace("-", " ").capitalize(), f"open-{name}", width=120)
            st.write(example.about)
        if chosen:
            open_example(name)
    st.caption(f"None of them needs a key. {_GOAL_EXAMPLES}")
    with st.container(horizontal=True, gap="xsmall"):
        for name, about in goal_examples.EXAMPLES.items():
            if st.button(f"{name.capitalize()} goals", f"open-{name}", help=about):
                _open(name, "goals")


def open_example(name: str) -> None:
    """On the page where it has most to show."""
    if (example := examples.EXAMPLES[name]).runs:
        _open(name, "runs", view="Where runs fail")
    else:
        _open(name, "home" if example.graph else "evolution")


def _open(name: str, page: str, **where: object) -> None:
    user_context = session.user_context()
    with refusals():
        if name not in user_context.names():
            (examples if name in examples.EXAMPLES else goal_examples).create(user_context, name)
        session.choose_project(name)
        session.go_to(page, user_context.open(name), **where)


def _free_name() -> str:
    taken = session.user_context().names()
    names = (f"{_DEFAULT_NAME} {n}" if n > 1 else _DEFAULT_NAME for n in count(1))
    return next(name for name in names if name not in taken)
