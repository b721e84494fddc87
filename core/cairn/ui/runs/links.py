"""Runs as links, for every page that cites some."""

from collections.abc import Sequence

import streamlit as st

from cairn.runs.model import Run, mark_of, succeeded
from cairn.runs.stage_paths import StagePath
from cairn.text import shorten
from cairn.ui import session
from cairn.ui.widgets import literal
from cairn.workspace.project import Project

OUTCOMES = {
    True: ("Succeeded", ":material/check_circle:"),
    False: ("Failed", ":material/cancel:"),
    None: ("Outcome unknown", ":material/help:"),
}
_A_PAGE = 8


def run_links(project: Project, listed: Sequence[Run], length: int = 60) -> None:
    mark = project.settings().success_mark
    with st.container(gap=None):
        for run in listed:
            outcome, icon = OUTCOMES[succeeded(run.score, mark)]
            about = shorten(run.task or arrows([str(c.tool) for c in run.calls[:20]]), length)
            label = literal(
                f"Run {run.number}, {outcome.lower()}{mark_of(run.model_labelled)}: {about}"
            )
            session.link("runs", project, label, icon, run=run.number)


def path_links(project: Project, stage_paths: Sequence[StagePath], key: str) -> None:
    """A page at a time."""
    pages, place = (len(stage_paths) - 1) // _A_PAGE + 1, st.container()
    page = st.pagination(pages, key=f"{key}-{pages}") if pages > 1 else 1
    with place:
        run_links(project, [c.run for c in stage_paths[(page - 1) * _A_PAGE : page * _A_PAGE]], 55)


def arrows(names: Sequence[str]) -> str:
    return " → ".join(names)
