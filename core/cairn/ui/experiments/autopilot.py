"""Autopilot's switch, its settings, and what it is doing."""

import streamlit as st

from cairn.evolution.plan import RefinerKind
from cairn.records.autopilot import BUDGET_PERIOD
from cairn.records.experiments import MOST_RUNS
from cairn.ui.session import link
from cairn.ui.widgets import heading, literal, refusals, unless_allowed
from cairn.workspace.experiments import autopilot
from cairn.workspace.project import Project
from cairn.workspace.team.rights import Right


def autopilot_panel(project: Project) -> None:
    status, allowed = autopilot.status(project), unless_allowed(project, Right.DECIDE)
    now = status.settings
    with st.form(f"autopilot-{project.id}-{now}"), st.container(gap="xsmall"):
        heading("Autopilot is on" if status.is_on else "Autopilot", 2)
        if status.is_on:
            st.text(status.doing)
        if number := status.experiment_id:
            words = f"Experiment {number}"
            link("experiment", project, words, ":material/science:", experiment=number)
        winner = "goes live" if project.settings().auto_approve else "waits for a reviewer"
        st.caption(
            literal(f"Its last cycle: {status.last_cycle}")
            if status.last_cycle
            else "Each cycle refits the ranking, evolves, and tries the best proposal that "
            f"overrules nobody. A winner {winner}."
        )
        left, right = st.columns(2)
        new_runs = left.number_input("Scored runs between cycles", 20, None, now.new_runs, 50)
        cycles = right.number_input(f"Most cycles in {BUDGET_PERIOD.days} days", 1, 100, now.cycles)
        percent = left.number_input("Share of runs, in %", 1.0, 50.0, now.share * 100, 5.0, "%g")
        kinds = list(RefinerKind)
        refiner = right.selectbox("Refiner", kinds, kinds.index(now.refiner), str.capitalize)
        runs = st.number_input(
            "Most runs in an experiment",
            20,
            MOST_RUNS,
            now.max_runs,
            placeholder="Enough to find 5 points",
        )
        with st.container(horizontal=True):
            is_saved = st.form_submit_button("Save" if status.is_on else "Turn on", **allowed)
            is_off = status.is_on and st.form_submit_button("Turn off", **allowed)
        with refusals():
            if is_saved:
                budget = {"cycles": cycles, "max_runs": runs, "share": percent / 100}
                autopilot.turn_on(project, new_runs=new_runs, refiner=refiner, **budget)
            if is_off:
                autopilot.turn_off(project)
            if is_saved or is_off:
                st.rerun()
