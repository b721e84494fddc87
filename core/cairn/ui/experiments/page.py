"""One experiment: its decision, its curve, its arms, and what a reviewer can do."""

from typing import Any, Literal

import streamlit as st

from cairn.records.experiments import ExperimentState, ExperimentSummary
from cairn.text import count, shorten
from cairn.ui.experiments.chart import difference_chart
from cairn.ui.experiments.starting import share_slider
from cairn.ui.session import link
from cairn.ui.widgets import (
    NO_TOOLBAR,
    announce,
    heading,
    literal,
    local_time,
    refusals,
    unless_allowed,
)
from cairn.workspace.experiments import experiments
from cairn.workspace.experiments.experiments import Experiment
from cairn.workspace.experiments.forecast import forecast
from cairn.workspace.experiments.results import ArmResult
from cairn.workspace.project import Project
from cairn.workspace.review import proposals, reviewing
from cairn.workspace.review.proposals import Proposal
from cairn.workspace.team.rights import Right, who_may

_REFRESH_SECONDS = 3
_BADGES: dict[ExperimentState, tuple[Literal["blue", "green", "red", "orange", "gray"], str]] = {
    ExperimentState.RUNNING: ("blue", "hourglass_top"),
    ExperimentState.BETTER: ("green", "check"),
    ExperimentState.WORSE: ("red", "close"),
    ExperimentState.INCONCLUSIVE: ("orange", "question_mark"),
    ExperimentState.STOPPED: ("gray", "stop"),
}


def state_badge(experiment: ExperimentSummary) -> None:
    colour, icon = _BADGES[experiment.state]
    st.badge(experiment.state.capitalize(), color=colour, icon=f":material/{icon}:")


def show_experiment(project: Project, number: int) -> None:
    drawn = experiments.get(project, number)
    proposal = proposals.get(project, drawn.proposal_id)
    with st.container(horizontal=True, vertical_alignment="center"):
        link("review", project, "Experiments", ":material/arrow_back:", view="Experiments")
        heading(shorten(proposal.title, 100), 2)
        state_badge(drawn)
    picture, side = st.columns([3, 2], gap="medium")
    unread = [drawn]

    @st.fragment(run_every=_REFRESH_SECONDS if drawn.is_running else None)
    def follow() -> None:
        now = unread.pop() if unread else experiments.get(project, number)
        if (now.state, now.share) != (drawn.state, drawn.share):
            st.rerun()
        st.markdown(f"**{literal(now.sentence)}**")
        st.plotly_chart(difference_chart(now, 320), config=NO_TOOLBAR, key=f"curve-{number}")
        arms_table({"Live version": now.live, "Candidate": now.candidate})

    with picture:
        follow()
    with side:
        _about(project, drawn, proposal)
        if not project.may(Right.DECIDE):
            st.caption(who_may(Right.DECIDE))
        if drawn.is_running:
            _share(project, drawn)
        if proposal.is_waiting:
            _decision(project, drawn, proposal)


def arms_table(arms: dict[str, ArmResult]) -> None:
    def mean(value: float | None, digits: int) -> str:
        return "" if value is None else f"{value:.{digits}f}"

    rows = [
        f"|{name}|{arm.runs:,}|{arm.success}|{mean(arm.steps, 1)}|{mean(arm.failed_calls, 2)}|"
        f"{arm.missing:,}" + f" ({arm.unfinished:,} not ended)" * bool(arm.unfinished) + "|"
        for name, arm in arms.items()
    ]
    titles = "||Runs|Succeeded|Steps a run|Failed calls a run|No outcome|"
    st.markdown("\n".join([titles, "|-|-:|-:|-:|-:|-:|", *rows]))


def _about(project: Project, experiment: Experiment, proposal: Proposal) -> None:
    with st.container(border=True, gap="xxsmall"):
        label = f"Proposal {proposal.id} ({proposal.status}): what changes, and why"
        link("review", project, label, ":material/difference:", proposal=proposal.id)
        st.caption(
            literal(
                f"Started by {experiment.author}, {local_time(experiment.created_at)}, "
                + (
                    f"and ended {local_time(experiment.ended_at)}, with a share of "
                    f"{experiment.share:.0%}."
                    if experiment.ended_at
                    else f"for at most {count(experiment.max_runs, 'run')}, and until "
                    f"{local_time(experiment.until)}."
                )
            )
        )
        st.caption(
            "The verdict comes when the band leaves zero, and looking early does it no harm. An "
            f"outcome is awaited for {experiment.wait_hours:g} hours from its run's start.",
            help=experiment.evidence.kind.meaning,
        )


def _share(project: Project, experiment: Experiment) -> None:
    allowed = unless_allowed(project, Right.DECIDE)
    with st.container(border=True, gap="xsmall"):
        share = share_slider(experiment.share, f"share-{experiment.id}-{experiment.share}")
        st.caption(str(forecast(project, share)))
        with st.container(horizontal=True), refusals():
            options: dict[str, Any] = {"disabled": share == experiment.share} | allowed
            if st.button("Change the share", **options):
                experiments.set_share(project, experiment.id, share)
                st.rerun()
            if st.button("Stop", icon=":material/stop:", **allowed):
                experiments.stop(project, experiment.id)
                st.rerun()


def _decision(project: Project, experiment: Experiment, proposal: Proposal) -> None:
    if proposal.is_out_of_date:
        return
    needs_a_reason = reviewing.needs_a_reason(project, proposal)
    with st.form(f"approve-{experiment.id}", border=False):
        reason = st.text_input("Reason, needed to approve it now") if needs_a_reason else ""
        if st.form_submit_button(
            "Approve for all runs",
            type="primary" if experiment.state is ExperimentState.BETTER else "secondary",
            disabled=not reviewing.may_approve(project, proposal),
        ):
            with refusals(), st.spinner("Approving"):
                version = reviewing.approve(project, proposal.id, reason)
                announce(f"Version {version.number} is live.")
                st.rerun()
