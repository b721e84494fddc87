"""The fields of a goal or a link. Each is saved as soon as it changes."""

from collections.abc import Callable
from datetime import date, datetime, time
from enum import StrEnum
from functools import partial
from typing import Any

import streamlit as st

from cairn.goals import editing
from cairn.goals.appraisal import feeling
from cairn.goals.editor import quoted
from cairn.goals.merging import unmerge
from cairn.goals.model import (
    MAX_DESCRIPTION,
    Goal,
    GoalLink,
    GoalStatus,
    Horizon,
    LinkType,
    Origin,
    Resolution,
)
from cairn.goals.status import reported_statuses
from cairn.text import count, listed
from cairn.ui.goals.state import relink
from cairn.ui.goals.view_model import GoalsViewModel
from cairn.ui.widgets import literal, mirror, mirrored_choice, viewer_zone
from cairn.values import digest
from cairn.workspace.goals.editing import post_statuses

LINK_TYPES = {kind: kind.phrase for kind in LinkType}
_YEARS = date(1900, 1, 1), date(2999, 12, 30)
_END_OF_DAY = time(23, 59)


def details(view: GoalsViewModel, links: dict[str, GoalLink]) -> None:
    selection = view.tab.selection
    if view.preview:
        st.caption("Clear the date to edit goals.")
    elif len(selection) == 1 and selection[0] in links:
        _link_fields(view, links[selection[0]])
    elif goal := view.selected or view.choose_goal("Goal"):
        _goal_fields(view, goal)


def _goal_fields(view: GoalsViewModel, goal: Goal) -> None:
    tab, editor, key = view.tab, view.editor, f"goal-{view.tab.project.id}-{digest(goal.id)}"

    def save(name: str, value: Any) -> None:
        tab.edit(lambda b: editing.write(b, b.get(goal.id).id, **{name: value}))

    def bind(name: str, value: object) -> dict[str, Any]:
        return {"value": value, **mirror(f"{key}-{name}", value, partial(save, name))}

    def choice(name: str, kind: type[StrEnum], value: StrEnum, **options: Any) -> None:
        names = {each: each.capitalize() for each in kind}
        mirrored_choice(name.capitalize(), names, value, partial(save, name), key + name, **options)

    is_reported = goal.id in reported_statuses(editor, view.saved.posted)
    st.text_input("Description", max_chars=MAX_DESCRIPTION, **bind("description", goal.description))
    with st.container(horizontal=True):
        choice("status", GoalStatus, goal.status, disabled=is_reported)
        fitting = goal.model_copy(update={"horizon": None}).horizon_at(editor.now)
        mirrored_choice(
            "Horizon",
            {"": f"Auto ({fitting})"} | {each: each.capitalize() for each in Horizon},
            goal.horizon or "",
            lambda chosen: save("horizon", chosen or None),
            f"{key}horizon",
            help="With Auto, a nearer deadline is always more urgent. With a chosen horizon, "
            "urgency rises from 0 over the last 4 hours, or 1, 7, 30 or 365 days.",
        )
    if blockers := editor.blockers(goal.id):
        st.caption(literal(f"It waits for {', '.join(map(quoted, blockers[:5]))}."))
    if goal.own_status:
        st.caption(f"It is {goal.status} only because no goal that it is part of is being pursued.")
    if is_reported:
        st.button(
            "Stop following the outside status",
            help="Its status was posted to the API, which has the last word.",
            on_click=tab.attempt,
            args=[partial(post_statuses, tab.project, {goal.id: None})],
        )
    with st.container(horizontal=True, gap="medium"):
        floor_help = f"With its deadline, the urgency is now {goal.pressure:.2f}."
        st.slider(
            "Least urgency", 0.0, 1.0, help=floor_help, **bind("urgency", float(goal.urgency))
        )
        st.slider("Feasibility", 0.0, 1.0, **bind("feasibility", float(goal.feasibility)))
    _deadline_fields(goal, key, partial(save, "deadline"))
    author = "Derived by sleep, which may prune it" if goal.derived else "A person's goal"
    if goal.derived and goal.inherited and editor.parents(goal.id):
        author += f". It follows its parent's {listed(goal.inherited)}"
    st.caption(f"{author}. It brings {feeling(goal)}.")
    with st.container(horizontal=True):
        if goal.is_open and not is_reported:
            st.button("Complete", on_click=save, args=["status", GoalStatus.COMPLETED])
        if goal.derived:
            st.button("Keep as mine", on_click=save, args=["derived", False])
        if parts := editor.parts(goal.id):
            verb = "Unfold" if goal.id in tab.folded else "Fold"
            flip = tab.folded.symmetric_difference_update
            st.button(f"{verb} {count(len(parts), 'sub-goal')}", on_click=flip, args=[{goal.id}])
    for dropped_id, merge in editor.merges.items():
        if merge.kept == goal.id:
            st.button(
                literal(f"Undo the merge with {quoted(merge.dropped)}"),
                key=f"unmerge-{digest(dropped_id)}",
                on_click=tab.edit,
                args=[partial(unmerge, dropped_id=dropped_id)],
            )
    with st.expander("More"):
        with st.container(horizontal=True):
            choice("origin", Origin, goal.origin)
            choice("resolution", Resolution, goal.resolution)
        _new_link(view, goal)
        st.caption(literal(f"Its id, for the API: {goal.id}"))


def _deadline_fields(goal: Goal, key: str, save: Callable[[datetime | None], None]) -> None:
    """Two fields, since Streamlit's one for both drops a date that has no time."""
    zone = viewer_zone()
    due = goal.deadline and goal.deadline.astimezone(zone)
    day, hour = (due.date(), time(due.hour, due.minute)) if due else (None, None)

    def change(day: date | None, hour: time | None) -> None:
        save(datetime.combine(day, hour or _END_OF_DAY, zone) if day else None)

    on_day, on_hour = partial(change, hour=hour), partial(change, day)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.date_input("Deadline", day, *_YEARS, width=135, **mirror(f"{key}-day", day, on_day))
        st.time_input(
            f"Time ({due.tzname()})" if due else "Time",
            hour,
            step=60,
            disabled=not due,
            width=110,
            **mirror(f"{key}-hour", hour, on_hour),
        )
        st.button("No deadline", on_click=save, args=[None], disabled=not due)


def _new_link(view: GoalsViewModel, goal: Goal) -> None:
    """For those who use no mouse."""
    tab = view.tab

    def connect(target: str) -> None:
        tab.edit(lambda b: b.link(GoalLink(source=goal.id, target=target, type=tab.link_type)))

    others = {other: name for other, name in view.names.items() if other != goal.id}
    mirrored_choice(f"Add a link: this goal {tab.link_type.phrase}", others, None, connect)


def _link_fields(view: GoalsViewModel, link: GoalLink) -> None:
    def change(**changed: object) -> None:
        view.tab.edit(lambda editor: relink(editor, link, **changed))

    def reverse() -> None:
        change(source=link.target, target=link.source)
        view.tab.select([])

    st.text(view.names[link.source])
    name = f"link-{digest(link.model_dump())}"
    mirrored_choice("Link type", LINK_TYPES, link.type, lambda kind: change(type=kind), name)
    st.text(view.names[link.target])
    st.button("Reverse", on_click=reverse)
