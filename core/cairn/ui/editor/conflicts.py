"""Shows, side by side, where the live version and a draft changed the same thing."""

import streamlit as st

from cairn.graph.draft import Draft
from cairn.graph.edits import Edit
from cairn.graph.model import Element
from cairn.graph.sentences import describe_fields, name_element
from cairn.text import count
from cairn.ui.widgets import heading, refusals
from cairn.workspace.graphs import drafts
from cairn.workspace.project import Project


def show_conflicts(project: Project, draft: Draft) -> None:
    conflicts = draft.state.conflicts
    st.warning(
        f"The live version has changed under your draft, and overrides "
        f"{count(len(conflicts), 'edit')} of yours. Your text is kept here until you choose."
    )
    for number, conflict in enumerate(conflicts):
        with st.container(border=True):
            subject = name_element(conflict.mine.element, draft.graph)
            heading(subject[0].upper() + subject[1:])
            sides = (
                ("Yours", "Use mine", conflict.mine.after),
                ("Live", "Keep this", conflict.theirs),
            )
            for column, (title, choice, element) in zip(st.columns(2), sides, strict=True):
                column.caption(title)
                column.text(_side(element, conflict.mine))
                if column.button(choice, key=f"conflict-{number}-{title}"):
                    with refusals():
                        drafts.settle(project, conflict, keep_mine=title == "Yours")
                        st.rerun()


def _side(element: Element | None, mine: Edit) -> str:
    if element is None:
        return "Not in the graph."
    return describe_fields(element, mine.changed_fields) or "In the graph."
