"""The control group: its setting, and its headline on Home."""

import streamlit as st

from cairn.runs.rates import CONFIDENCE
from cairn.ui.outcomes import interval_bars
from cairn.ui.widgets import heading, refusals, unless_allowed
from cairn.workspace.experiments import control_group
from cairn.workspace.experiments.control_group import ControlGroup
from cairn.workspace.project import Project
from cairn.workspace.team.rights import Right

_SHARES = (0.0, 0.02, 0.05, 0.1, control_group.LARGEST_SHARE)


def control_headline(project: Project) -> None:
    if group := control_group.get(project):
        with st.container(border=True, gap="xxsmall"):
            heading("With Cairn, and without", 2)
            _results(group)


def _results(group: ControlGroup) -> None:
    if group.gain:
        rates = {"With advice": group.with_advice.success, "Without": group.without.success}
        interval_bars(
            (name, rate.share, rate.interval(CONFIDENCE), f"{rate.share:.0%}", f"of {rate.of:,}")
            for name, rate in rates.items()
        )
    st.caption(group.sentence, help="Chance decides which runs get no advice.")


def control_panel(project: Project) -> None:
    group = control_group.get(project)
    current = group.share if group else 0.0
    with st.container(border=True, gap="xsmall"):
        heading("Control group", 2)
        if group:
            _results(group)
        else:
            st.caption("A small share of runs with no advice shows what the advice is worth.")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            share = st.segmented_control(
                "Runs with no advice",
                sorted({*_SHARES, current}),
                default=current,
                required=True,
                format_func=lambda each: f"{each * 100:g}%" if each else "None",
                key=f"control-{project.id}-{current}",
            )
            options = unless_allowed(project, Right.DECIDE)
            options.setdefault("disabled", share == current)
            if st.button("Save", key="save-control", **options):
                with refusals():
                    control_group.set_share(project, share)
                    st.rerun()
