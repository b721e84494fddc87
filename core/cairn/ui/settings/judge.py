"""Sets up the model judge, measures it, and lets its scores count."""

from collections.abc import Callable

import streamlit as st

from cairn.records.judge import JudgeReport, JudgeState
from cairn.runs.agreement import LEAST
from cairn.text import count
from cairn.ui.outcomes import interval_bars, rate_bar
from cairn.ui.session import link
from cairn.ui.widgets import announce, heading, literal, refusals, unless_allowed
from cairn.workspace.project import Project
from cairn.workspace.runs import judge, labelling
from cairn.workspace.runs.labelling import RUNS_TO_MEASURE, OnProgress
from cairn.workspace.team.rights import Right

_RUNS_A_CLICK = 100


def show_judge(project: Project) -> None:
    state = judge.state(project)
    form, results = st.columns(2, gap="large")
    with form:
        _form(project, state)
    with results:
        _agreement(project, state)
        _counting(project, state)


def _form(project: Project, state: JudgeState) -> None:
    heading("1. Say what success is")
    st.caption(
        "A model scores the runs that have no outcome. It is sent each run's task and steps, "
        "but never the advice or the version."
    )
    words = f"Model: {literal(state.model)}" if state.model else "**Choose the judge's model**"
    link("settings", project, words, ":material/smart_toy:", view="Models", role="judge")
    old = state.settings
    with st.form(f"judge-{project.id}", border=False):
        rubric = st.text_area(
            "Rubric",
            old.rubric,
            170,
            placeholder="A run succeeded if the customer was verified before any refund, and …",
        )
        with st.container(horizontal=True):
            calls = st.number_input("Budget, in calls a day", 0, 1_000_000, old.calls_a_day, 50)
            wait = st.number_input(
                "Minutes to wait after a run's last step",
                0,
                100_000,
                old.wait_minutes,
                10,
                help="Longer than a customer pauses, and than real outcomes usually take.",
            )
        st.caption("Another rubric or model must be measured again, and withdraws the scores.")
        allowed = unless_allowed(project, Right.ADMINISTER)
        if st.form_submit_button("Save", type="primary", **allowed):
            with refusals():
                judge.set_up(project, rubric=rubric, calls_a_day=calls, wait_minutes=wait)
                announce("Saved.")
                st.rerun()


def _agreement(project: Project, state: JudgeState) -> None:
    heading("2. Measure it on runs that have an outcome")
    sides = {ending: rate for ending, rate in state.agreement.sides.items() if rate.of}
    if sides:
        interval_bars(rate_bar(f"Runs that {ending}", rate) for ending, rate in sides.items())
    st.caption(
        f"How often the judge agrees, with 95% intervals. Both must lie above {LEAST:.0%}. "
        f"Calls today: {state.calls_today:,} of {state.settings.calls_a_day:,}."
    )
    # A measurement that was cut short is finished first.
    most = max((rate.of for rate in sides.values()), default=0)
    size = (2 * most // RUNS_TO_MEASURE + 1) * RUNS_TO_MEASURE
    label = f"Measure on up to {size:,} runs"
    if st.button(label, key=f"measure-{size}", **unless_allowed(project, Right.EDIT)):
        _with_progress(lambda on_progress: labelling.measure(project, size, on_progress))


def _counting(project: Project, state: JudgeState) -> None:
    heading("3. Let its scores count")
    allowed = unless_allowed(project, Right.DECIDE)
    if not state.counts:
        st.write(
            state.agreement.objection
            or "It agrees well enough. Its scores will be marked as model-labelled, and any "
            "given outcome replaces them."
        )
        held = {"disabled": True} if state.agreement.objection else allowed
        if st.button("Let its scores count", type="primary", **held):
            with refusals():
                judge.start_counting(project)
                st.rerun()
        return
    labelled = count(state.labelled, "model-labelled outcome")
    if state.trouble:
        st.warning(literal(f"It has stopped, with {labelled}. {state.trouble}"))
    else:
        st.success(f"Its scores count, and new runs are scored by themselves: {labelled} so far.")
    with st.container(horizontal=True):
        with st.popover("Earlier runs"):  # where a second click on the button before would land
            st.write("Those that have no outcome, the newest first. Each costs one call.")
            label = f"Score up to {_RUNS_A_CLICK} runs"
            is_scoring = st.button(label, **unless_allowed(project, Right.EDIT))
        stopping = st.button("Stop, and withdraw its scores", **allowed)
    if is_scoring:
        _with_progress(lambda on_progress: labelling.score(project, _RUNS_A_CLICK, on_progress))
    if stopping:
        announce(f"Withdrew {count(judge.stop_counting(project), 'score')}.")
        st.rerun()


def _with_progress(work: Callable[[OnProgress], JudgeReport]) -> None:
    """Any click ends this run of the page, between two calls. What was judged is kept."""
    place = st.empty()
    with refusals():
        try:
            with place.container():
                bar = st.progress(0.0)
                st.button("Cancel")
            report = work(lambda done, total: bar.progress(done / total, f"{done} of {total}"))
        finally:
            place.empty()
        announce(str(report))
        st.rerun()
