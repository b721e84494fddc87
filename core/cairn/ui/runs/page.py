"""The Runs page. Only the open tab is worked out."""

from collections.abc import Callable

import streamlit as st

from cairn.ui.runs import deleting, failures, health, listing, marking, recall, upload, workflows
from cairn.ui.widgets import refusals
from cairn.workspace.project import Project
from cairn.workspace.runs import run_analysis, run_records
from cairn.workspace.runs.run_analysis import LATEST, Exploration, RunSelection

_VIEWS: dict[str, Callable[[Exploration], None]] = {
    "Where runs fail": failures.show,
    "Recall": recall.show,
    "Workflows": workflows.show,
    "Health": health.show,
}


def runs_page(project: Project) -> None:
    with st.container(key="deletion"):  # always there, so that nothing below it shifts
        deleting.show_deletion(project)
    total = sum(each.runs for each in run_records.counts(project).values())
    if not total:
        upload.import_form(project)
        return
    names = ["All runs", *_VIEWS, "Outcomes"]
    tabs = st.tabs(names, key="view", on_change="rerun", bind="query-params")
    name, tab = next((name, tab) for name, tab in zip(names, tabs, strict=True) if tab.open)
    with tab, refusals():
        if name == "All runs":
            upload.import_form(project)
            listing.show(project)
        elif name == "Outcomes":
            marking.show(project)
        else:
            _VIEWS[name](_exploration(project, total))


def _exploration(project: Project, total: int) -> Exploration:
    with st.container(horizontal=True, vertical_alignment="center"):
        place = st.container()
        held_out = st.toggle(
            "Include held-out runs",
            key="held-out",
            help="Edits that are inspired by held-out runs can no longer be tested on them.",
            persist_state="page",
        )
        latest = LATEST
        if total > LATEST:
            latest = st.selectbox(
                "How many runs",
                [LATEST, 5 * LATEST, 25 * LATEST],
                format_func="Latest {:,}".format,
                key="latest",
                label_visibility="collapsed",
                width=160,
                persist_state="page",
            )
    seen = run_analysis.explore(project, RunSelection(held_out, latest))
    place.caption(str(seen))
    return seen
