"""How each goal feels, how much it matters, and whether it is being avoided."""

import math
from collections.abc import Iterator
from datetime import datetime, timedelta

from cairn.goals.changes import GoalChange, SleepStep, change
from cairn.goals.editor import GoalGraphEditor
from cairn.goals.linking import Linked
from cairn.goals.model import Experience, Goal, GoalStatus, LinkType
from cairn.text import count

AFFECTS = ("pleasure", "arousal", "dominance")
_SATISFACTION_HALF_LIFE = timedelta(days=3)
_OUTCOME_HALF_LIFE = timedelta(days=14)
_WORK_STOPPED = timedelta(days=3)


def faded(age: timedelta, half_life: timedelta) -> float:
    return math.pow(0.5, max(0, age / half_life))


def update_affect(editor: GoalGraphEditor, linked: Linked) -> Iterator[GoalChange]:
    support = {
        goal.id: len(editor.sources(goal.id, LinkType.CONTRIBUTES_TO))
        + len(editor.sources(goal.id, LinkType.ENABLES))
        for goal in editor
    }
    most = max((support[goal.id] for goal in editor if goal.status is GoalStatus.ACTIVE), default=0)
    for old in editor:
        importance = min(1, support[old.id] / max(1, most))
        outcomes = [each for each in linked.get(old.id, ()) if each.outcome is not None]
        balance = _outcome_balance(outcomes, editor.now) if old.is_open else 0
        pleasure, arousal, dominance = _resting(old, importance, editor.now)
        new = editor.set(
            old.id,
            pressure=old.urgency_at(editor.now),
            importance=round(importance, 6),
            pleasure=round(max(-1, pleasure + 0.6 * balance), 6),
            arousal=round(arousal, 6),
            dominance=round(dominance + 0.4 * balance, 6),
            avoided=_is_avoided(old, importance, balance, editor.now),
        )
        if what := _moves(old, new, *AFFECTS):
            why = f"It is {new.status}, with urgency {new.pressure:.2f}"
            why += f" and {count(len(outcomes), 'outcome')}" * bool(balance)
            yield change(SleepStep.AFFECT, new, what, why)
        if new.avoided and not old.avoided:
            why = "It is important, hard and pressing, and work stopped after setbacks"
            yield change(SleepStep.AFFECT, new, "Flagged as avoided", why)


def _resting(goal: Goal, importance: float, now: datetime) -> tuple[float, float, float]:
    urgency = goal.urgency_at(now)
    match goal.status:
        case GoalStatus.ACTIVE:
            return 0.2, 0.8 * urgency, 0.3
        case GoalStatus.BLOCKED:
            return (-0.4 - 0.4 * urgency) * (1 + importance / 4), 0.3 + 0.5 * urgency, -0.3
        case GoalStatus.COMPLETED:
            # By whole hours, so that "just completed" is a state that can be seen.
            hours = (now - (goal.status_since or now)) // timedelta(hours=1)
            remaining = faded(timedelta(hours=hours), _SATISFACTION_HALF_LIFE)
            return 0.6 * remaining, 0.2 * remaining, 0.5 * remaining
        case GoalStatus.DORMANT:
            return 0, -0.3, 0
        case GoalStatus.ABANDONED:
            return -0.2, -0.2, -0.1


def _outcome_balance(outcomes: list[Experience], now: datetime) -> float:
    """From -1, after many recent setbacks, to 1."""
    net = sum(
        (2 * (e.outcome or 0) - 1) * faded(now - e.time, _OUTCOME_HALF_LIFE) for e in outcomes
    )
    return math.tanh(net / 3)


def _is_avoided(goal: Goal, importance: float, balance: float, now: datetime) -> bool:
    if not goal.is_open or not goal.worked_on or now - goal.worked_on < _WORK_STOPPED:
        return False
    arousal_then = _resting(goal, importance, now - _WORK_STOPPED)[1]  # it only rises from there
    return importance >= 0.5 and goal.feasibility <= 0.4 and arousal_then >= 0.5 and balance < -0.05


def prioritize(editor: GoalGraphEditor) -> Iterator[GoalChange]:
    for old in editor:
        terms = old.terms if old.status is GoalStatus.ACTIVE else {}
        new = editor.set(old.id, priority=round(math.fsum(terms.values()), 6))
        if what := _moves(old, new, "priority"):
            why = " + ".join(f"{name} {term:.3f}" for name, term in terms.items())
            yield change(SleepStep.PRIORITIZE, new, what, why.capitalize() or f"It is {new.status}")


def _moves(old: Goal, new: Goal, *names: str) -> str:
    """A drift too small to show is not worth a line in the record."""
    if old is new:
        return ""
    shown = ((name, f"{getattr(old, name):z.2f}", f"{getattr(new, name):z.2f}") for name in names)
    return ", ".join(f"{name} {a} → {b}" for name, a, b in shown if a != b).capitalize()


def feeling(goal: Goal) -> str:
    """Its affect in one word."""
    if goal.status is GoalStatus.COMPLETED:
        return "satisfaction" if goal.pleasure >= 0.1 else "calm"
    if goal.status is GoalStatus.BLOCKED:
        return "frustration"
    if goal.status is GoalStatus.ABANDONED:
        return "regret"
    if goal.arousal >= 0.5:
        return "anxiety" if goal.pleasure < 0 else "eagerness"
    if goal.pleasure < 0:
        return "discouragement"
    return "indifference" if goal.status is GoalStatus.DORMANT else "interest"
