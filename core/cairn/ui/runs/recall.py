"""Recall: past runs like a case, and how they ended."""

import streamlit as st

from cairn.runs.model import mark_of
from cairn.runs.rates import Rate
from cairn.text import count, shorten
from cairn.ui import session
from cairn.ui.runs.links import OUTCOMES, arrows
from cairn.ui.widgets import literal
from cairn.workspace.runs.run_analysis import Exploration

_MOST = 10


def show(seen: Exploration) -> None:
    case = st.text_input(
        "Describe a case",
        placeholder="Such as: wants to return a damaged lamp, but has no order number",
        key=f"case-{seen.project.id}",
        persist_state="session",
    )
    if not case.strip():
        return
    if not (found := seen.recall(case, _MOST)):
        st.info("No run is like that. Try the words that your users would use.")
        return
    success = Rate.among(each.succeeded for each in found)
    ended = f"{success} with a known outcome succeeded" if success.of else "none has an outcome"
    st.write(f"The {count(len(found), 'most similar run')}: {ended}.")
    for each in found:
        outcome, icon = OUTCOMES[each.succeeded]
        with st.container(gap=None):
            ending = outcome.lower() + mark_of(each.model_labelled)
            label = literal(f"Run {each.number}, {ending}: {shorten(each.task, 150)}")
            session.link("runs", seen.project, label, icon, run=each.number)
            st.caption(literal(f"{each.likeness:.0%} alike. {shorten(arrows(each.path), 300)}"))
