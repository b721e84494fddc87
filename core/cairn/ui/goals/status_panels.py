"""Panels that say where the goals stand: ranking, blocks, affect and trade-offs."""

from datetime import datetime, timedelta
from html import escape

import plotly.graph_objects as go
import streamlit as st

from cairn.goals.appraisal import AFFECTS, feeling
from cairn.goals.editor import quoted
from cairn.goals.model import Goal, GoalStatus
from cairn.goals.tradeoffs import opportunity_cost
from cairn.palette import Tone, translucent
from cairn.text import count, listed, shorten
from cairn.ui.goals.view_model import GoalsViewModel
from cairn.ui.widgets import NO_TOOLBAR, bullets, heading, literal, local_time, viewer_zone
from cairn.workspace.goals import state

MOST_LISTED = 30
_TERMS = {
    "urgency": Tone.UNSURE,
    "feasibility": Tone.STEP,
    "valence": Tone.DECISION,
    "importance": Tone.ACTIVE,
}
_LINES = ((Tone.GOOD, "circle"), (Tone.UNSURE, "triangle-up"), (Tone.ACTIVE, "square"))


def ranking(view: GoalsViewModel) -> None:
    goals = view.graph.ranking
    if not goals:
        st.caption("No goal is active.")
        return
    key = "".join(
        f'<span style="background:{translucent(tone, 0.35)}">{term.capitalize()}</span>'
        for term, tone in _TERMS.items()
    )
    rows = "".join(
        _ranked(n, goal, view.editor.now) for n, goal in enumerate(goals[:MOST_LISTED], 1)
    )
    st.html(f'<div class="goal-bar goal-key">{key}</div>{rows}')
    if len(goals) > MOST_LISTED:
        st.caption(f"And {count(len(goals) - MOST_LISTED, 'more active goal')}.")


def _ranked(rank: int, goal: Goal, now: datetime) -> str:
    parts = "".join(
        f'<span title="{term.capitalize()} adds {share:.3f}" style="width:{share * 100:.1f}%;'
        f'background:{translucent(_TERMS[term], 0.35)}">{f"{share:.2f}" * (share >= 0.06)}</span>'
        for term, share in goal.terms.items()
    )
    return (
        f'<div class="goal-line"><span>{rank}. {escape(shorten(goal.description, 120))}</span>'
        f'<b>{goal.priority:.2f}</b></div>{_due(goal, now)}<div class="goal-bar">{parts}</div>'
    )


def _due(goal: Goal, now: datetime) -> str:
    if not goal.deadline:
        return ""
    hours = abs(goal.deadline - now) / timedelta(hours=1)
    span = count(round(hours / 24), "day") if hours >= 48 else count(round(hours), "hour")
    span = span if hours >= 1 else "less than an hour"
    when = f"Due in {span}" if goal.deadline > now else f"Overdue by {span}"
    horizon = f" · {goal.horizon} horizon" if goal.horizon else ""
    return f'<div class="goal-note">{when} · {local_time(goal.deadline)}{horizon}</div>'


def blocked(view: GoalsViewModel) -> None:
    goals = [goal for goal in view.graph.goals if goal.status is GoalStatus.BLOCKED]
    if not goals:
        st.caption("Nothing is blocked.")
    for goal in sorted(goals, key=lambda goal: goal.pleasure)[:MOST_LISTED]:
        heading(shorten(goal.description, 120), 4)
        blockers = view.editor.blockers(goal.id)
        lines = [f"Waits for {quoted(each)}, which is {each.status}" for each in blockers[:10]]
        first = opportunity_cost(view.editor, [], goal.id, 1).takes
        if blockers and first != blockers:
            lines.append(f"Start with {listed(map(quoted, first[:3]))}")
        bullets(lines or ["Marked as blocked by something outside this graph"])


def affect(view: GoalsViewModel) -> None:
    if (goal := view.choose_goal("Affect of")) is None:
        return
    moods = [mood for mood in state.moods(view.tab.project, goal.id) if mood.time < view.editor.now]
    times = [time.astimezone(viewer_zone()) for time in (*(m.time for m in moods), view.editor.now)]
    figure = go.Figure(
        layout={
            "height": 300,
            "margin": {"l": 0, "r": 0, "t": 30, "b": 0},
            "legend": {"orientation": "h", "y": 1, "yanchor": "bottom"},
            "yaxis": {"range": [-1.05, 1.05], "dtick": 0.5},
            "dragmode": False,
        }
    )
    for name, (tone, symbol) in zip(AFFECTS, _LINES, strict=True):
        figure.add_scatter(
            x=[time.replace(tzinfo=None) for time in times],
            y=[getattr(each, name) for each in (*moods, goal)],
            name=f"{name.capitalize()} {getattr(goal, name):z.2f}",
            mode="lines+markers",
            line={"color": tone, "shape": "hv"},
            marker={"symbol": symbol, "size": 8},
        )
    st.write(f"It is {goal.status}, and brings **{feeling(goal)}**.")
    st.plotly_chart(figure, config=NO_TOOLBAR)


def tradeoffs(view: GoalsViewModel) -> None:
    capacity = st.number_input("Goals that can be pursued at once", 1, 100, 2)
    if (goal := view.choose_goal("What would it cost to pursue")) is None:
        return
    ranked = view.graph.ranking
    if goal.is_open:
        cost = opportunity_cost(view.editor, ranked, goal.id, capacity)
        lines = []
        if cost.takes != [goal]:
            lines.append(f"It waits, so the work goes into {_named(cost.takes)}.")
        if not cost.fits:
            lines.append(f"That needs {len(cost.takes)} places, more than there are.")
        if cost.displaces:
            balance = f"{'loss' if cost.cost > 0 else 'gain'} of {abs(cost.cost):.2f} in priority"
            lines.append(f"It displaces {_named(cost.displaces)}: a {balance}.")
        if cost.delays:
            lines.append(f"That also delays {_named(cost.delays)}.")
        st.info(literal(" ".join(lines) or "There is room for it: it displaces nothing."))
    else:
        st.caption(f"It is {goal.status}.")
    for title, goals in (
        ("Pursued by priority", ranked[:capacity]),
        ("Left out", ranked[capacity:]),
    ):
        if goals:
            heading(title, 4)
            bullets([f"{shorten(g.description, 80)} ({g.priority:.2f})" for g in goals[:10]])


def _named(goals: list[Goal]) -> str:
    more = [f"{len(goals) - 4} more"] * (len(goals) > 4)
    return listed([*map(quoted, goals[:4]), *more])
