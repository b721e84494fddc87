"""The Runs page: import logs, list runs, and read one."""

from collections.abc import Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cairn.formats.files import File
from cairn.formats.runs.catalog import FORMATS
from cairn.runs.model import Run, as_text, succeeded
from cairn.text import count, shorten
from cairn.ui import session
from cairn.ui.widgets import heading, literal, local_time, refusals
from cairn.workspace import importing, runs
from cairn.workspace.importing import ImportReport
from cairn.workspace.project import Project

_PAGE_SIZE = 25
_MOST_STEPS_SHOWN = 300
_OUTCOMES = {
    True: ("Succeeded", ":material/check_circle:"),
    False: ("Failed", ":material/cancel:"),
    None: ("Outcome unknown", ":material/help:"),
}


def import_form(project: Project) -> None:
    imports = st.session_state.get("imports", 0)
    uploads = st.file_uploader(
        f"Logs of your agent's runs: {FORMATS}", accept_multiple_files=True, key=f"logs-{imports}"
    )
    if st.button("Import runs", type="primary", disabled=not uploads):
        progress = st.empty()
        with refusals():
            files = [File(upload.name, upload) for upload in uploads]
            report = importing.import_runs(
                session.desk(), project.name, files, lambda so_far: _show_progress(progress, so_far)
            )
            st.session_state.update(imports=imports + 1, import_report=report)
            st.rerun()
        progress.empty()
    if report := st.session_state.pop("import_report", None):
        st.success(str(report), icon=":material/check:")
        if report.skipped:
            st.dataframe([{"Skipped": each.where, "Why": each.why} for each in report.skipped])
        with st.container(horizontal=True):
            session.link("editor", project, "Draw or learn a graph", ":material/arrow_forward:")
            session.link("evolution", project, "Start an evolution", ":material/arrow_forward:")


def _show_progress(place: DeltaGenerator, report: ImportReport) -> None:
    place.text(f"Read {count(report.runs + report.duplicates, 'run')}…")


def run_list(project: Project) -> None:
    counts = runs.counts(project)
    if not (total := sum(each.runs for each in counts.values())):
        return
    heading(count(total, "run"), 2)
    st.caption(
        "Split by task. Cairn learns from training runs; the others are held out to test it."
    )
    st.table(
        [
            {
                "Split": split.capitalize(),
                "Tasks": each.tasks,
                "Runs": each.runs,
                "Succeeded": each.successes,
                "Failed": each.scored - each.successes,
                "Outcome unknown": each.runs - each.scored,
            }
            for split, each in counts.items()
        ],
        width="content",
    )
    last = (total - 1) // _PAGE_SIZE + 1
    number = st.number_input(f"Page, of {last:,}", 1, last, width=160) if last > 1 else 1
    run_links(project, runs.page(project, (number - 1) * _PAGE_SIZE, _PAGE_SIZE), 130)


def run_links(project: Project, listed: Sequence[Run], length: int = 60) -> None:
    mark = project.row().settings.success_mark
    with st.container(gap=None):
        for run in listed:
            outcome, icon = _OUTCOMES[succeeded(run.score, mark)]
            label = literal(f"Run {run.number}, {outcome.lower()}: {shorten(run.task, length)}")
            session.link("runs", project, label, icon, run=run.number)


def run_timeline(project: Project, number: int) -> None:
    session.link("runs", project, "All runs", ":material/arrow_back:")
    run = runs.get(project, number)
    outcome, _ = _OUTCOMES[succeeded(run.score, project.row().settings.success_mark)]
    heading(outcome, 2)
    facts = [
        f"{run.split} split",
        None if run.score is None else f"score {run.score:g}",
        run.task_id and f"task {shorten(run.task_id, 80)}",
        run.model,
        local_time(run.time) if run.time else None,
    ]
    st.caption(literal(" · ".join(filter(None, facts))))
    st.text(run.task or "The log gives no task.")
    with st.container(gap="xsmall"):
        for step in run.steps[:_MOST_STEPS_SHOWN]:
            if not step.tool:
                st.text(f"{step.actor.capitalize()}: {step.text}")
                continue
            title = f"{step.tool}, by the {step.actor}" if step.actor != "agent" else step.tool
            icon = ":material/build:" if step.ok else ":material/error:"
            with st.expander(f"**{literal(title)}**{'' if step.ok else ' failed'}", icon=icon):
                parts = {"Advice": step.advice, "Arguments": step.arguments, "Result": step.result}
                for name, part in parts.items():
                    if part:
                        st.caption(name)
                        st.code(as_text(part)[:5_000], language=None, wrap_lines=True)
    if (more := len(run.steps) - _MOST_STEPS_SHOWN) > 0:
        st.caption(f"And {count(more, 'more step')}: `cairn runs show` prints them all.")
