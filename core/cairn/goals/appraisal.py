"""How each goal feels, how much it matters, and whether it is being avoided."""

import math
from collections.abc import Iterator
from datetime import datetime, timedelta

from cairn.goals.board import Board
from cairn.goals.changes import Change, Step, change
from cairn.goals.linking import Linked
from cairn.goals.model import Experience, Goal, LinkType, Status
from cairn.text import count

AFFECTS = ("pleasure", "arousal", "dominance")
_SATISFACTION_HALF_LIFE = timedelta(days=3)
_OUTCOME_HALF_LIFE = timedelta(days=14)
_WORK_STOPPED = timedelta(days=3)


def faded(age: timedelta, half_life: timedelta) -> float:
    return math.pow(0.5, max(0, age / half_life))


def feel(board: Board, linked: Linked) -> Iterator[Change]:
    support = {
        goal.id: len(board.sources(goal.id, LinkType.CONTRIBUTES_TO))
        + len(board.sources(goal.id, LinkType.ENABLES))
        for goal in board
    }
    most = max((support[goal.id] for goal in board if goal.status is Status.ACTIVE), default=0)
    for old in board:
        importance = min(1, support[old.id] / max(1, most))
        outcomes = [each for each in linked.get(old.id, ()) if each.outcome is not None]
        fortune = _fortune(outcomes, board.now) if old.is_open else 0
        pleasure, arousal, dominance = _resting(old, importance, board.now)
        new = board.set(
            old.id,
            pressure=old.urgency_at(board.now),
            importance=round(importance, 6),
            pleasure=round(max(-1, pleasure + 0.6 * fortune), 6),
            arousal=round(arousal, 6),
            dominance=round(dominance + 0.4 * fortune, 6),
            avoided=_is_avoided(old, importance, fortune, board.now),
        )
        if what := _moves(old, new, *AFFECTS):
            why = f"It is {new.status}, with urgency {new.pressure:.2f}"
            why += f" and {count(len(outcomes), 'outcome')}" * bool(fortune)
            yield change(Step.AFFECT, new, what, why)
        if new.avoided and not old.avoided:
            why = "It is important, hard and pressing, and work stopped after setbacks"
            yield change(Step.AFFECT, new, "Flagged as avoided", why)


def _resting(goal: Goal, importance: float, now: datetime) -> tuple[float, float, float]:
    urgency = goal.urgency_at(now)
    match goal.status:
        case Status.ACTIVE:
            return 0.2, 0.8 * urgency, 0.3
        case Status.BLOCKED:
            return (-0.4 - 0.4 * urgency) * (1 + importance / 4), 0.3 + 0.5 * urgency, -0.3
        case Status.COMPLETED:
            # By whole hours, so that "just completed" is a state that can be seen.
            hours = (now - (goal.status_since or now)) // timedelta(hours=1)
            glow = faded(timedelta(hours=hours), _SATISFACTION_HALF_LIFE)
            return 0.6 * glow, 0.2 * glow, 0.5 * glow
        case Status.DORMANT:
            return 0, -0.3, 0
        case Status.ABANDONED:
            return -0.2, -0.2, -0.1


def _fortune(outcomes: list[Experience], now: datetime) -> float:
    """From -1, after many recent setbacks, to 1."""
    net = sum(
        (2 * (e.outcome or 0) - 1) * faded(now - e.time, _OUTCOME_HALF_LIFE) for e in outcomes
    )
    return math.tanh(net / 3)


def _is_avoided(goal: Goal, importance: float, fortune: float, now: datetime) -> bool:
    if not goal.is_open or not goal.worked_on or now - goal.worked_on < _WORK_STOPPED:
        return False
    arousal_then = _resting(goal, importance, now - _WORK_STOPPED)[1]  # it only rises from there
    return importance >= 0.5 and goal.feasibility <= 0.4 and arousal_then >= 0.5 and fortune < -0.05


def prioritize(board: Board) -> Iterator[Change]:
    for old in board:
        terms = old.terms if old.status is Status.ACTIVE else {}
        new = board.set(old.id, priority=round(math.fsum(terms.values()), 6))
        if what := _moves(old, new, "priority"):
            why = " + ".join(f"{name} {term:.3f}" for name, term in terms.items())
            yield change(Step.PRIORITIZE, new, what, why.capitalize() or f"It is {new.status}")


def _moves(old: Goal, new: Goal, *names: str) -> str:
    """A drift too small to show is not worth a line in the record."""
    if old is new:
        return ""
    shown = ((name, f"{getattr(old, name):z.2f}", f"{getattr(new, name):z.2f}") for name in names)
    return ", ".join(f"{name} {a} → {b}" for name, a, b in shown if a != b).capitalize()


def feeling(goal: Goal) -> str:
    """Its affect in one word."""
    if goal.status is Status.COMPLETED:
        return "satisfaction" if goal.pleasure >= 0.1 else "calm"
    if goal.status is Status.BLOCKED:
        return "frustration"
    if goal.status is Status.ABANDONED:
        return "regret"
    if goal.arousal >= 0.5:
        return "anxiety" if goal.pleasure < 0 else "eagerness"
    if goal.pleasure < 0:
        return "discouragement"
    return "indifference" if goal.status is Status.DORMANT else "interest"
