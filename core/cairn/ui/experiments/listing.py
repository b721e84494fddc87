"""A project's experiments, beside its autopilot and its control group."""

import streamlit as st

from cairn.text import shorten
from cairn.ui.experiments.autopilot import autopilot_panel
from cairn.ui.experiments.control import control_panel
from cairn.ui.experiments.page import state_badge
from cairn.ui.session import link
from cairn.ui.widgets import literal, local_time
from cairn.workspace.experiments import experiments
from cairn.workspace.project import Project
from cairn.workspace.review import proposals

_MOST_LISTED = 30


def show_experiments(project: Project) -> None:
    listing, side = st.columns([3, 2], gap="medium")
    with listing, st.container(gap="xsmall"):
        if not (every := experiments.every(project)):
            st.info(
                "An experiment gives a proposal to a random share of real runs, and compares how "
                "they end. Open a proposal in the queue, and press “Try on real traffic”."
            )
            link("review", project, "Open the queue", ":material/rule:", view="Queue")
        for each in every[:_MOST_LISTED]:
            title = shorten(proposals.get(project, each.proposal_id).title, 70)
            with st.container(border=True, gap=None):
                with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                    words = literal(f"Experiment {each.id}: {title}")
                    link("experiment", project, f"**{words}**", experiment=each.id)
                    state_badge(each)
                about = each.reason or f"It gets {each.share:.0%} of the runs."
                st.caption(literal(f"{local_time(each.created_at)}, by {each.author}. {about}"))
        if older := every[_MOST_LISTED:]:
            st.caption(f"History has the {len(older):,} before these.")
    with side:
        control_panel(project)
        autopilot_panel(project)
