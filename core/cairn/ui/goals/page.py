"""Puts the Goals page together."""

from collections.abc import Callable
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path

import streamlit as st

from cairn.goals.board import Board
from cairn.goals.model import Link
from cairn.goals.suggestions import suggestions
from cairn.text import count
from cairn.ui.canvas.component import show_canvas
from cairn.ui.goals import overnight, standing
from cairn.ui.goals.details import LINK_TYPES, details
from cairn.ui.goals.exchange import example_buttons, exchange_dialog
from cairn.ui.goals.memories import recall_box
from cairn.ui.goals.scene import goal_scene
from cairn.ui.goals.sight import Sight
from cairn.ui.goals.state import Tab, View
from cairn.ui.widgets import literal, mirror, mirrored_choice, refusals, unless_allowed, viewer_zone
from cairn.workspace.goals import sleeping, state
from cairn.workspace.project import Project
from cairn.workspace.rights import Right

_HEIGHT = "calc(100vh - 225px)"


@st.fragment
def goals_page(project: Project) -> None:
    """A fragment, so that an edit redraws nothing else."""
    st.html(Path(__file__).with_name("goals.css"))
    tab = Tab.of(project)
    tab.project = project
    drawing, side = st.columns([7, 4])
    with drawing:
        with st.container(horizontal=True, vertical_alignment="center"):
            sight = _sight(tab, _toolbar(tab))
        scene, links = goal_scene(tab, sight.graph, sight.board)
        key = f"goals-{project.id}-{project.person}-{project.row().created_at}"
        if sight.preview or not project.may(Right.EDIT):
            show_canvas(scene, f"{key}-{sight.board.now.date()}", _HEIGHT)
        else:
            show_canvas(scene, key, _HEIGHT, editing=tab.for_canvas(), on_message=tab.receive)
        key_to_it = "Badges give rank and priority, or status. A dashed goal was derived by sleep."
        if out_of_view := len(sight.graph.goals) - len(scene.graph.nodes):
            key_to_it += f" Folded or out of view: {count(out_of_view, 'goal')}."
        st.caption(key_to_it)
    with side:
        _panel(sight, links)


def _toolbar(tab: Tab) -> date | None:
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
        args=[View.SLEEP],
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
            tab.show(View.SLEEP)
            tab.framings += 1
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


def _fold_all(tab: Tab) -> None:
    tab.folded = set() if tab.folded else set(state.stored(tab.project).graph.by_id)
    tab.framings += 1


def _sight(tab: Tab, day: date | None) -> Sight:
    row, now = state.current(tab.project), datetime.now(viewer_zone())
    if day is None:
        return Sight(tab, row, row.graph, Board(row.graph, now.astimezone(UTC)))
    then = datetime.combine(day, now.timetz()).astimezone(UTC)
    graph, record = sleeping.preview(tab.project, row, state.experiences(tab.project), then)
    return Sight(tab, row, graph, Board(graph, then), record)


def _panel(sight: Sight, links: dict[str, Link]) -> None:
    tab, waiting = sight.tab, suggestions(sight.board)
    names = {view: str(view) for view in View}
    names[View.SUGGESTIONS] += f" ({len(waiting)})" * bool(waiting)
    st.pills(
        "Panel",
        list(View),
        default=tab.view,
        required=True,
        wrap=True,
        format_func=names.__getitem__,
        label_visibility="collapsed",
        **mirror(f"goals-view-{len(waiting)}", tab.view, tab.show),
    )
    with st.container(key="goals-panel"):
        with st.container():  # always there, so that the fields below keep their state
            if tab.refusal:
                st.error(literal(tab.refusal))
                st.button("Got it", on_click=tab.clear_refusal)
        if not sight.graph.goals and tab.view is View.RANKING and not sight.preview:
            st.write("What is your agent trying to achieve? Double-click the canvas to add a goal.")
            example_buttons("panel")
            return
        panels: dict[View, Callable[[Sight], None]] = {
            View.RANKING: standing.ranking,
            View.DETAILS: partial(details, links=links),
            View.SUGGESTIONS: partial(overnight.suggestion_cards, suggestions=waiting),
            View.SLEEP: overnight.sleep_report,
            View.BLOCKED: standing.blocked,
            View.AFFECT: standing.affect,
            View.TRADEOFFS: standing.tradeoffs,
            View.RECALL: recall_box,
        }
        panels[tab.view](sight)
