"""The Tour page: the way between its steps, and the wait for what a step needs."""

from pathlib import Path

import streamlit as st

from cairn.ui import session
from cairn.ui.tour.steps import STEPS, StepView, follow
from cairn.ui.widgets import heading, mirror, refusals
from cairn.workspace.tour import PROJECT, Tour, TourStep


def tour_page() -> None:
    st.html(Path(__file__).with_name("tour.css"))
    tour = Tour(session.user_context())
    asked_for = session.number_in_address("step") or _last_visit().get("step")
    stop = next((each for each in TourStep if each == asked_for), TourStep.GRAPH)
    _last_visit()["step"] = stop
    _go(stop)
    st.session_state["project"] = PROJECT  # for the other pages
    _way(tour, stop)
    picture, side = st.columns([8, 5], gap="medium")
    with side, st.container(key="tour-side"):
        title, show = STEPS[stop]
        heading(title, 1)
        with refusals():
            with st.container(key="tour-wait"), st.spinner("Computing this step"):
                is_reached = tour.reach(stop)
            if is_reached:
                show(StepView(tour, picture))
            else:
                st.write("This step comes after the evolution, which is running now.")
                follow(StepView(tour, picture))


@st.cache_resource
def _last_visit() -> dict[str, TourStep]:
    """The menu's link names no step. A demo has one visitor, whose session ends at a reload."""
    return {}


def _way(tour: Tour, stop: TourStep) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="tour-way"):
        st.segmented_control(
            "Step",
            list(TourStep),
            default=stop,
            required=True,
            format_func=lambda each: f"{each.value} {each.name.capitalize()}",
            label_visibility="collapsed",
            **mirror("tour-step", stop, _go),
        )
        st.space("stretch")
        st.badge("Simulated", color="orange", help="A scripted agent in a sandbox, not a model.")
        why = "Empties the demo's database, and goes back to the first step."
        if st.button("Reset", type="tertiary", help=why):
            _reset(tour)
        st.button("Back", disabled=stop is min(TourStep), on_click=_go, args=[stop - 1])
        st.button(
            "Next", type="primary", disabled=stop is max(TourStep), on_click=_go, args=[stop + 1]
        )


def _go(step: int) -> None:
    st.query_params["step"] = str(int(step))


def _reset(tour: Tour) -> None:
    with st.spinner("Resetting", width="content"):
        _go(TourStep.GRAPH)
        st.session_state["tour-playing"] = False
        tour.reset()
    st.rerun()
