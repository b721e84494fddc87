"""The Runs page. Only the open tab is worked out."""

from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cairn.ui.runs import (
    conformance,
    deleting,
    failures,
    health,
    listing,
    marking,
    recall,
    upload,
    workflows,
)
from cairn.ui.widgets import refusals
from cairn.workspace.project import Project
from cairn.workspace.runs import causes, run_analysis, run_records
from cairn.workspace.runs.run_analysis import LATEST, MOST_READ, Exploration, RunSelection

_VIEWS: dict[str, Callable[[Exploration], None]] = {
    "Conformance": conformance.show,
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
    names = ["All runs", "Where runs fail", *_VIEWS, "Outcomes"]
    tabs = st.tabs(names, key="view", on_change="rerun", bind="query-params")
    name, tab = next((name, tab) for name, tab in zip(names, tabs, strict=True) if tab.open)
    with tab, refusals():
        if name == "All runs":
            upload.import_form(project)
            listing.show(project)
        elif name == "Outcomes":
            marking.show(project)
        elif name == "Where runs fail":
            place, scope = _scope(total, "causes-held-out", held_out=True)
            with st.spinner("Looking for causes"):
                diagnosis = causes.diagnose(project, scope, may_lag=True)
            place.caption(str(diagnosis))
            failures.show(diagnosis)
        else:
            place, scope = _scope(total, "held-out", held_out=False)
            seen = run_analysis.explore(project, scope)
            place.caption(str(seen))
            _VIEWS[name](seen)


def _scope(total: int, key: str, held_out: bool) -> tuple[DeltaGenerator, RunSelection]:
    """With a place in which to say what was read."""
    with st.container(horizontal=True, vertical_alignment="center"):
        place = st.container()
        held_out = st.toggle(
            "Include held-out runs",
            held_out,
            key=key,
            help="Proposals come from training runs only, since they are tested on the others.",
            persist_state="page",
        )
        latest = LATEST
        if total > LATEST:
            latest = st.selectbox(
                "How many runs",
                [LATEST, 5 * LATEST, MOST_READ],
                format_func="Latest {:,}".format,
                key="latest",
                label_visibility="collapsed",
                width=160,
                persist_state="page",
            )
    return place, RunSelection(held_out, latest)
