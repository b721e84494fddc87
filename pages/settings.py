import streamlit as st

from cairn.ui.frame import open_page
from cairn.ui.settings.connect import show_connect
from cairn.ui.settings.judge import show_judge
from cairn.ui.settings.models import show_models
from cairn.ui.settings.project import guidance_form, project_form
from cairn.ui.settings.team import show_team
from cairn.ui.settings.webhook import show_webhook

VIEWS = {
    "Project": project_form,
    "Guidance": guidance_form,
    "Models": show_models,
    "Connect": show_connect,
    "Team": show_team,
    "Webhook": show_webhook,
    "Judge": show_judge,
}

project = open_page("Settings")
tabs = st.tabs(list(VIEWS), key="view", on_change="rerun", bind="query-params")
for tab, show in zip(tabs, VIEWS.values(), strict=True):
    if tab.open:
        with tab:
            show(project)
