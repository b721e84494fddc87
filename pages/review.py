import streamlit as st

from cairn.ui.experiments.listing import show_experiments
from cairn.ui.frame import open_page
from cairn.ui.review.history import show_history
from cairn.ui.review.queue import show_queue
from cairn.ui.review.versions import show_versions

VIEWS = {
    "Queue": show_queue,
    "Experiments": show_experiments,
    "History": show_history,
    "Versions": show_versions,
}

project = open_page("Review")
tabs = st.tabs(list(VIEWS), key="view", on_change="rerun", bind="query-params")
for tab, show in zip(tabs, VIEWS.values(), strict=True):
    if tab.open:
        with tab:
            show(project)
