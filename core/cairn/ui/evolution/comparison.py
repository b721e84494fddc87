"""Compares versions, ways of advising and solver models on the same held-out tasks."""

import streamlit as st

from cairn.gate.variants import ComparisonPlan
from cairn.guidance.settings import Arm
from cairn.records.evolutions import ComparisonRecord
from cairn.runs.model import Split
from cairn.text import count, shorten
from cairn.ui.evolution.variant_chart import variant_chart
from cairn.ui.widgets import NO_TOOLBAR, bullets, literal, local_time, refusals, unless_allowed
from cairn.workspace.evolution import agents, comparing
from cairn.workspace.graphs import live
from cairn.workspace.project import Project
from cairn.workspace.team.rights import Right


def show_comparisons(project: Project) -> None:
    current = live.version(project)
    if not agents.setup(project).agent or not current:
        st.info("A comparison needs a graph, an agent and its tasks. See “Agent and tasks”.")
        return
    form, results = st.columns([1, 2], gap="medium")
    with form, refusals():
        plan = _arrange(project, current.number)
        st.caption(str(comparing.cost(project, plan)))
        if st.button("Compare", type="primary", **unless_allowed(project, Right.EDIT)):
            _run(project, plan)
    with results:
        comparisons = {comparison.id: comparison for comparison in comparing.every(project)}
        if not comparisons:
            st.caption("Nothing has been compared yet. Every combination gets the same tasks.")
            return
        names = {
            n: f"{local_time(comparison.created_at)}, on {comparison.plan.split} tasks"
            for n, comparison in comparisons.items()
        }
        shown = st.selectbox(
            "Comparison", names, 0, lambda n: f"{n}: {names[n]}", key=f"c{len(comparisons)}"
        )
        _result(project, comparisons[shown])


def _arrange(project: Project, live_number: int) -> ComparisonPlan:
    versions = {
        number: f"{number}{' (live)' * (number == live_number)}: {shorten(version.reason, 40)}"
        for number, version in comparing.all_versions(project).items()
    }
    numbers = st.multiselect("Versions", versions, [live_number], versions.__getitem__, wrap=True)
    usual = [Arm.NONE, Arm.LOCAL_TEMPLATE]
    arms = st.multiselect("Ways of advising", list(Arm), usual, lambda arm: arm.label, wrap=True)
    models: list[str] = st.multiselect(
        "Solver models",
        [],
        accept_new_options=True,
        placeholder="The project's agent",
        help="Type the names of models on the server that Settings gives for the solver.",
    )
    left, right = st.columns(2)
    split = left.selectbox(
        "Held-out tasks",
        [Split.VALIDATION, Split.TEST],
        format_func=str.capitalize,
        help="Choose between versions on validation tasks. Each look at the test tasks is counted.",
    )
    tasks = right.number_input("Tasks, at most", 2, 1_000, 100)
    return comparing.arrange(project, numbers, arms, models, split, tasks)


def _run(project: Project, plan: ComparisonPlan) -> None:
    bar = st.progress(0.0, "Starting")
    st.button("Pause")  # any click stops this run of the page, and the finished runs are kept
    comparing.compare(
        project, plan, lambda done, of: bar.progress(done / of, f"{done:,} of {of:,} runs")
    )
    st.rerun()


def _result(project: Project, comparison: ComparisonRecord) -> None:
    if comparison.results is None:
        st.info("This comparison is not finished. Its finished runs are kept.")
        if st.button("Continue"):
            with refusals():
                _run(project, comparison.plan)
        return
    first, *others = comparison.results
    st.plotly_chart(variant_chart(comparison.results), config=NO_TOOLBAR)
    st.markdown(f"Task by task, against **{literal(first.name)}**:")
    lines = []
    for side in others:
        low, high = (100 * end for end in side.against_first.interval)
        gain = 100 * side.against_first.gain
        lines.append(f"{side.name}: {gain:+.1f} points (90% interval {low:+.1f} to {high:+.1f}).")
    bullets(lines)
    notes = list(dict.fromkeys(side.evidence.kind.meaning for side in comparison.results))
    if missing := sum(side.missing for side in comparison.results):
        notes.append(f"{count(missing, 'run')} gave no score; their tasks are left out for all.")
    st.caption(" ".join(notes))
