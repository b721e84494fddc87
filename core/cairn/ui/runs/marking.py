"""Outcomes for runs that have none: by keyboard, by a rule, or from a file."""

import streamlit as st

from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.formats.runs.reading import Column, Reading
from cairn.text import count, listed
from cairn.ui.runs.timeline import show_steps
from cairn.ui.runs.upload import Form, show_problem, show_skipped
from cairn.ui.widgets import announce, distinct, heading, refusals
from cairn.workspace import exploring, outcomes, runs
from cairn.workspace.project import Project
from cairn.workspace.readiness import readiness


def show(project: Project) -> None:
    queue, side = st.columns([2, 1], gap="medium")
    with side:
        _rule(project)
        _file(project)
    with queue:
        _queue(project)


def _queue(project: Project) -> None:
    marked: list[int] = st.session_state.setdefault(f"marked-{project.id}", [])
    passed: set[int] = st.session_state.setdefault(f"passed-{project.id}", set())
    again = f"again-{project.id}"
    undone = runs.by_numbers(project, [st.session_state.get(again, 0)])
    run = undone[0] if undone else outcomes.next_to_mark(project, passed)
    unknown = sum(each.runs - each.scored for each in runs.counts(project).values())
    heading(f"{count(unknown, 'run')} with no outcome" if unknown else "Every run has an outcome")
    if needed := outcomes.still_needed(project):
        tasks = listed(count(number, f"more {split} task") for split, number in needed.items())
        st.write(
            f"The gate needs {tasks}. A task counts if its run succeeded or has a failed call."
        )
    else:
        st.write(f"The gate has enough to start. {readiness(project)}")

    def answer(number: int, score: float | None) -> None:
        st.session_state.pop(again, None)
        if score is None:
            passed.add(number)
        else:
            outcomes.mark(project, number, score)
            marked.append(number)

    def undo() -> None:
        outcomes.mark(project, marked[-1], None)
        st.session_state[again] = marked.pop()

    with st.container(horizontal=True):
        for label, key, score in (("Succeeded", "S", 1), ("Failed", "F", 0), ("Skip", "K", None)):
            arguments = (run and run.number, score)
            st.button(label, on_click=answer, args=arguments, shortcut=key, disabled=run is None)
        st.button("Undo", on_click=undo, shortcut="U", disabled=not marked)
    if run:
        with st.container(border=True, height=430, key=f"marking-{run.number}"):
            st.caption(f"Run {run.number}, {run.split} split")
            st.text(run.task or "The log gives no task.")
            show_steps(run)
    elif unknown:
        st.button("Go through the skipped runs again", on_click=passed.clear)


def _rule(project: Project) -> None:
    rule = st.expander("By a rule: reached this step", key="rule", on_change="rerun")
    if not rule.open:
        return
    graph = exploring.explore(project, exploring.Scope(held_out=True)).lens.graph
    with rule, refusals():
        steps = distinct({node.id: node.name for node in graph.nodes if node.is_step})
        step = st.selectbox("A run succeeded if it reached", steps, None, steps.__getitem__)
        others_failed = st.checkbox("The other runs failed", value=True)
        replace = st.checkbox("Replace known outcomes too")
        if st.button("Apply the rule", disabled=not step) and step:
            report = outcomes.by_rule(project, step, others_failed=others_failed, replace=replace)
            announce(str(report))
            st.rerun()


def _file(project: Project) -> None:
    with st.expander("From a second file"):
        upload = st.file_uploader("Run ids and their outcomes, as CSV, Excel or JSON Lines")
        if not upload:
            return
        form = Form(upload.file_id)
        reading = st.session_state.get(f"read-{form.key}") or Reading()
        if st.button("Take the outcomes"):
            reading = st.session_state[f"read-{form.key}"] = Reading(form.choices)
            try:
                report = outcomes.from_file(project, File(upload.name, upload), reading)
            except CairnError as problem:
                show_problem(problem)
            else:
                st.success(str(report))
                show_skipped(report.skipped[:1_000])
        for column in (Column.CASE, Column.OUTCOME) if reading.header else ():
            form.column(column, reading.header, reading.columns.get(column))
        form.outcome_words(reading)
