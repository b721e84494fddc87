import streamlit as st

from cairn.ui.frame import open_page
from cairn.ui.review.history import show_history
from cairn.ui.review.proposal import show_proposal
from cairn.ui.review.queue import show_queue
from cairn.ui.review.versions import show_versions
from cairn.ui.session import number_in_address

VIEWS = {"Queue": show_queue, "History": show_history, "Versions": show_versions}

project = open_page("Review")
if proposal_id := number_in_address("proposal"):
    show_proposal(project, proposal_id)
else:
    tabs = st.tabs(list(VIEWS), key="view", on_change="rerun", bind="query-params")
    for tab, show in zip(tabs, VIEWS.values(), strict=True):
        if tab.open:
            with tab:
                show(project)
