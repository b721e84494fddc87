"""Dialogs for bringing goals in and taking them out, and the shipped examples."""

from functools import partial

import streamlit as st

from cairn.formats import goals as goal_files
from cairn.formats.files import File
from cairn.text import count, listed
from cairn.ui import session
from cairn.ui.goals.state import GoalsTabState
from cairn.ui.widgets import announce, bullets, refusals
from cairn.workspace.goals import examples, exchange


@st.dialog("Import and export goals", width="medium")
def exchange_dialog(tab: GoalsTabState) -> None:
    project = tab.project
    if upload := st.file_uploader("A Goals JSON file, to add to these goals"):
        with refusals():
            read = goal_files.read(File(upload.name, upload))
            bullets(list(read.warnings))
            parts = {"goal": read.goals, "link": read.links, "experience": read.experiences}
            size = listed(count(len(part), noun) for noun, part in parts.items() if part)
            if st.button(f"Import {size}".strip(), type="primary"):
                imported = exchange.import_goals(session.user_context(), project.name, read)
                tab.fit_requests += 1
                announce(
                    imported.text
                    + " Undo takes that back." * bool(imported.added + imported.updated)
                )
                st.rerun()
    with st.container(horizontal=True):
        for name, kind in (("json", "application/json"), ("html", "text/html")):
            content = partial(exchange.export, project, name)
            label = f"Export {name.upper()}"
            st.download_button(label, content, f"goals.{name}", kind, on_click="ignore")
    st.caption("An export holds no runs or posted texts, since those may quote customers.")
    example_buttons("dialog")


def example_buttons(key: str) -> None:
    st.caption("Or open an example, as a project of its own. None needs a model.")
    for name, about in examples.EXAMPLES.items():
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            if st.button(name.capitalize(), f"example-{key}-{name}", width=100):
                with refusals():
                    user_context = session.user_context()
                    made = (
                        user_context.open(name)
                        if name in user_context.names()
                        else examples.create(user_context, name)
                    )
                    session.go_to("goals", made)
            st.caption(about)
