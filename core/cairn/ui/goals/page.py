"""Puts the Goals page together."""

from collections.abc import Callable
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path

import streamlit as st

from cairn.goals.editor import GoalGraphEditor
from cairn.goals.model import GoalLink
from cairn.goals.suggestions import suggestions
from cairn.text import count
from cairn.ui.canvas.component import show_canvas
from cairn.ui.goals import sleep_panels, status_panels
from cairn.ui.goals.details import LINK_TYPES, details
from cairn.ui.goals.exchange import example_buttons, exchange_dialog
from cairn.ui.goals.recall_panel import recall_box
from cairn.ui.goals.scene import goal_scene
from cairn.ui.goals.state import GoalsTabState, Panel
from cairn.ui.goals.view_model import GoalsViewModel
from cairn.ui.widgets import literal, mirror, mirrored_choice, refusals, unless_allowed, viewer_zone
from cairn.workspace.goals import sleeping, state
from cairn.workspace.project import Project
from cairn.workspace.team.rights import Right

_HEIGHT = "calc(100vh - 225px)"


@st.fragment
def goals_page(project: Project) -> None:
    """A fragment, so that an edit redraws nothing else."""
    st.html(Path(__file__).with_name("goals.css"))
    tab = GoalsTabState.of(project)
    tab.project = project
    drawing, side = st.columns([7, 4])
    with drawing:
        with st.container(horizontal=True, vertical_alignment="center"):
            view = _view_model(tab, _toolbar(tab))
        scene, links = goal_scene(tab, view.graph, view.editor)
        key = f"goals-{project.id}-{project.person}-{project.state().created_at}"
        if view.preview or not project.may(Right.EDIT):
            show_canvas(scene, f"{key}-{view.editor.now.date()}", _HEIGHT)
        else:
            show_canvas(scene, key, _HEIGHT, editing=tab.for_canvas(), on_message=tab.receive)
        key_to_it = "Badges give rank and priority, or status. A dashed goal was derived by sleep."
        if out_of_view := len(view.graph.goals) - len(scene.graph.nodes):
            key_to_it += f" Folded or out of view: {count(out_of_view, 'goal')}."
        st.caption(key_to_it)
    with side:
        _panel(view, links)


def _toolbar(tab: GoalsTabState) -> date | None:
    """Gives the day to preview, if one is chosen."""
    sleep_button = st.container(width="content")
    today = datetime.now(viewer_zone()).date()
    st.caption("Preview", width="content")
    day = st.date_input(
        "Preview a future day",
        None,
        today,
        key=f"preview-{tab.project.id}-{tab.previews}",
        on_change=tab.show,
        args=[Panel.SLEEP],
        label_visibility="collapsed",
        width=165,
    )
    if day:
        sleep_button.button("Back to today", type="primary", on_click=tab.end_preview)
        st.badge("A preview: nothing is saved", color="orange")
        return day
    if sleep_button.button("Sleep now", type="primary", **unless_allowed(tab.project, Right.EDIT)):
        with refusals(), st.spinner("Sleeping"):
            sleeping.sleep(tab.project)
            tab.show(Panel.SLEEP)
            tab.fit_requests += 1
    st.caption("New link", width="content")
    mirrored_choice(
        "Type of new links",
        LINK_TYPES,
        tab.link_type,
        partial(setattr, tab, "link_type"),
        label_visibility="collapsed",
        width=165,
    )
    st.button("Unfold all" if tab.folded else "Fold all", on_click=_fold_all, args=[tab])
    if st.button("Files", help="Import, export and examples"):
        exchange_dialog(tab)
    return None


def _fold_all(tab: GoalsTabState) -> None:
    tab.folded = set() if tab.folded else set(state.stored(tab.project).graph.by_id)
    tab.fit_requests += 1


def _view_model(tab: GoalsTabState, day: date | None) -> GoalsViewModel:
    saved, now = state.current(tab.project), datetime.now(viewer_zone())
    if day is None:
        return GoalsViewModel(
            tab, saved, saved.graph, GoalGraphEditor(saved.graph, now.astimezone(UTC))
        )
    then = datetime.combine(day, now.timetz()).astimezone(UTC)
    graph, record = sleeping.preview(tab.project, saved, state.experiences(tab.project), then)
    return GoalsViewModel(tab, saved, graph, GoalGraphEditor(graph, then), record)


def _panel(view: GoalsViewModel, links: dict[str, GoalLink]) -> None:
    tab, waiting = view.tab, suggestions(view.editor)
    names = {panel: str(panel) for panel in Panel}
    names[Panel.SUGGESTIONS] += f" ({len(waiting)})" * bool(waiting)
    st.pills(
        "Panel",
        list(Panel),
        default=tab.panel,
        required=True,
        wrap=True,
        format_func=names.__getitem__,
        label_visibility="collapsed",
        **mirror(f"goals-view-{len(waiting)}", tab.panel, tab.show),
    )
    with st.container(key="goals-panel"):
        with st.container():  # always there, so that the fields below keep their state
            if tab.refusal:
                st.error(literal(tab.refusal))
                st.button("Got it", on_click=tab.clear_refusal)
        if not view.graph.goals and tab.panel is Panel.RANKING and not view.preview:
            st.write("What is your agent trying to achieve? Double-click the canvas to add a goal.")
            example_buttons("panel")
            return
        panels: dict[Panel, Callable[[GoalsViewModel], None]] = {
            Panel.RANKING: status_panels.ranking,
            Panel.DETAILS: partial(details, links=links),
            Panel.SUGGESTIONS: partial(sleep_panels.suggestion_cards, suggestions=waiting),
            Panel.SLEEP: sleep_panels.sleep_report,
            Panel.BLOCKED: status_panels.blocked,
            Panel.AFFECT: status_panels.affect,
            Panel.TRADEOFFS: status_panels.tradeoffs,
            Panel.RECALL: recall_box,
        }
        panels[tab.panel](view)
