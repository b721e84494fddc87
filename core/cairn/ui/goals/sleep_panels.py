"""Panels for what sleep did, and for what it leaves to a person."""

from functools import partial
from html import escape
from typing import Any

import streamlit as st

from cairn.goals.changes import SleepStep
from cairn.goals.suggestions import Suggestion, SuggestionKind, answer
from cairn.models.choice import Role
from cairn.records.goals import GoalRank, SleepRecord
from cairn.text import count, shorten
from cairn.ui.goals.status_panels import MOST_LISTED
from cairn.ui.goals.view_model import GoalsViewModel
from cairn.ui.widgets import bullets, distinct, heading, literal, local_time, mirror, unless_allowed
from cairn.values import digest
from cairn.workspace.goals import editing, sleeping
from cairn.workspace.team.rights import Right

_KINDS = {
    SuggestionKind.AVOIDED: ("Being avoided", "Add a small step"),
    SuggestionKind.POSSIBLE: ("Newly possible", "Take it up"),
    SuggestionKind.RECOGNIZED: ("Recognized", "Keep it"),
    SuggestionKind.MERGE: ("Possible merge", "Merge"),
}
_STEPS = {
    SleepStep.PRUNE: "Pruned",
    SleepStep.EXPAND: "Expanded",
    SleepStep.MERGE: "Merged",
    SleepStep.REVISE: "Revised",
    SleepStep.SYNC: "Synced",
    SleepStep.RECOGNIZE: "Recognized",
    SleepStep.AFFECT: "Affect",
    SleepStep.PRIORITIZE: "Priority",
}


def suggestion_cards(view: GoalsViewModel, suggestions: list[Suggestion]) -> None:
    if not suggestions:
        st.caption(
            "Nothing to decide. Merges, recognized goals, newly possible goals "
            "and warnings of avoidance appear here."
        )
    for suggestion in suggestions[:MOST_LISTED]:
        (title, verb), key = _KINDS[suggestion.kind], digest(suggestion.key)
        with st.container(border=True):
            heading(title, 4)
            st.text(suggestion.text)
            if suggestion.kind is SuggestionKind.RECOGNIZED:
                evidence = view.graph.by_id[suggestion.goals[0]].evidence[-4:]
                bullets([shorten(e.text, 90) for e in view.experiences if e.id in evidence])
            with st.container(horizontal=True):
                for label, accept in ((verb, True), ("Dismiss", False)):
                    st.button(
                        label,
                        f"{key}-{accept}",
                        on_click=view.tab.edit,
                        args=[partial(answer, key=suggestion.key, accept=accept)],
                        disabled=view.preview is not None,
                    )
                show = partial(view.tab.jump_to, *suggestion.goals)
                st.button("Show", f"{key}-show", on_click=show, type="tertiary")


def sleep_report(view: GoalsViewModel) -> None:
    project, record = view.tab.project, view.preview
    if record is None and (times := sleeping.times(project)):
        names = distinct({str(n): f"Sleep of {local_time(time)}" for n, time in times.items()})
        chosen = st.selectbox(
            "Sleep", list(names), 0, names.__getitem__, label_visibility="collapsed"
        )
        record = sleeping.get(project, int(chosen))
    if record:
        _before_and_after(record)
    else:
        st.caption("These goals have not slept yet. They do once the project is idle.")
    _settings(view)


def _before_and_after(record: SleepRecord) -> None:
    for problem in record.problems[:3]:
        st.warning(literal(problem))
    if not record.changes:
        st.write("Nothing needed to change.")
    for step, title in _STEPS.items():
        if changes := [change for change in record.changes if change.step is step]:
            is_reshaping = step not in (SleepStep.AFFECT, SleepStep.PRIORITIZE)
            with st.expander(f"{title}: {count(len(changes), 'change')}", is_reshaping):
                shown = changes[:MOST_LISTED]
                bullets([f"{shorten(c.description, 60)}: {c.what}. {c.why}." for c in shown])
    before, after = map(_places, (record.before, record.after))
    rows = "".join(
        f"<tr><td>{escape(shorten(goal.description, 80))}</td>"
        f"<td>{before.get(goal.id, '–')}</td><td>{after.get(goal.id, '–')}</td></tr>"
        for goal in {each.id: each for each in (*record.after, *record.before)}.values()
    )
    head = "<tr><th>Ranking</th><th>Before</th><th>After</th></tr>"
    st.html(f'<table class="goal-table">{head}{rows}</table>')


def _places(ranked: tuple[GoalRank, ...]) -> dict[str, str]:
    return {goal.id: f"#{rank} · {goal.priority:.2f}" for rank, goal in enumerate(ranked, 1)}


def _settings(view: GoalsViewModel) -> None:
    tab, settings = view.tab, view.saved.settings
    has_model = Role.REFINER in tab.project.settings().models

    def toggle(label: str, name: str, disabled: bool = False) -> None:
        def save(value: bool) -> None:
            tab.attempt(lambda: editing.configure(tab.project, **{name: value}))

        value = getattr(settings, name)
        options: dict[str, Any] = {"disabled": disabled or view.preview is not None}
        options |= unless_allowed(tab.project, Right.ADMINISTER)
        st.toggle(label, value, **mirror(f"{name}-{tab.project.id}", value, save) | options)

    toggle("Put the top goals in the agent's advice", "in_advice")
    toggle("Expand and recognize goals with the refiner's model", "use_model", not has_model)
    if view.preview or not (has_model and settings.use_model):
        written = len(settings.decompositions)
        expansion = (
            f"sub-goals come from a written library of {count(written, 'decomposition')}"
            if written
            else "no goal is expanded"
        )
        lead = "A preview asks no model, so" if view.preview else "With no model,"
        st.caption(f"{lead} {expansion}, and goals are recognized from recurring words.")
