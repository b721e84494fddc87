import streamlit as st

from cairn.ui.evolution.agent import show_agent
from cairn.ui.evolution.comparison import show_comparisons
from cairn.ui.evolution.memory import show_memory
from cairn.ui.evolution.rounds import show_evolutions
from cairn.ui.frame import open_page

project = open_page("Evolution")
parts = {
    "Evolutions": show_evolutions,
    "Agent and tasks": show_agent,
    "Rejection memory": show_memory,
    "Compare": show_comparisons,
}
tabs = st.tabs(list(parts), key="view", on_change="rerun", bind="query-params")
for tab, show in zip(tabs, parts.values(), strict=True):
    if tab.open:
        with tab:
            show(project)
