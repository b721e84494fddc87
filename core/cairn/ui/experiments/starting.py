"""From a proposal to an experiment."""

import streamlit as st

from cairn.records.experiments import MOST_RUNS, Limits
from cairn.text import shorten
from cairn.ui.session import go_to, link
from cairn.ui.widgets import literal, refusals, unless_allowed
from cairn.workspace.experiments import experiments
from cairn.workspace.experiments.forecast import forecast
from cairn.workspace.graphs import live
from cairn.workspace.project import Project
from cairn.workspace.review.proposals import Proposal
from cairn.workspace.team.rights import Right

_SHARES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.75, 0.9)


def share_slider(current: float, key: str) -> float:
    return st.select_slider(
        "Share of runs that get the candidate",
        sorted({*_SHARES, current}),
        current,
        lambda share: f"{share * 100:g}%",
        key,
        help="Half gives the quickest answer. A small share keeps most runs on the live version.",
    )


def offer_experiment(project: Project, proposal: Proposal) -> None:
    own = experiments.every(project, proposal.id)
    for each in own[:3]:
        words = f"Experiment {each.id} " + ("is running" if each.is_running else f"({each.state})")
        link("experiment", project, words, ":material/science:", experiment=each.id)
    if proposal.is_waiting and not proposal.is_out_of_date and not (own and own[0].is_running):
        allowed = unless_allowed(project, Right.DECIDE)
        if st.button("Try on real traffic", icon=":material/science:", **allowed):
            _start_dialog(project, proposal)


@st.dialog("Try on real traffic", width="medium")
def _start_dialog(project: Project, proposal: Proposal) -> None:
    st.write(
        f"A random share of real runs gets “{literal(shorten(proposal.title, 80))}”. If they end "
        "worse, Cairn withdraws it by itself. If they end better, it waits for your approval."
    )
    if proposal.is_challenge:
        st.warning("It overrules a person or drops a safeguard, and those runs will go without.")
    share = share_slider(experiments.DEFAULT_SHARE, f"new-share-{proposal.id}")
    expected, usual = forecast(project, share), Limits()
    st.info(str(expected))
    with st.expander("Limits", type="compact"):
        limit = f"{expected.max_runs:,}, which can find 5 points"
        runs = st.number_input("At most so many runs", 20, MOST_RUNS, None, 100, placeholder=limit)
        days = st.number_input("At most so many days", 1, 365, int(usual.max_days))
        hours = st.number_input(
            "Hours from a run's start until its outcome is in", 0.1, None, float(usual.wait_hours)
        )
    if live.is_stale(project):
        st.caption("The live ranking is refitted first, so that both arms know the same runs.")
    if st.button("Start the experiment", type="primary"):
        with refusals(), st.spinner("Starting"):
            number = experiments.start(
                project, proposal.id, share, max_runs=runs, max_days=days, wait_hours=hours
            )
            go_to("experiment", project, experiment=number)
