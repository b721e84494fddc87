"""Statuses follow from links, from neglect, and from what the outside world reports."""

from collections.abc import Container, Iterator, Mapping

from cairn.goals.changes import GoalChange, SleepStep, change
from cairn.goals.detail import LONG_UNVISITED
from cairn.goals.editor import GoalGraphEditor, quoted
from cairn.goals.linking import Linked
from cairn.goals.model import Goal, GoalStatus
from cairn.text import count, listed


def note_work(editor: GoalGraphEditor, linked: Linked) -> None:
    """An experience is a visit to its goal, and to all that the goal is part of."""
    latest = {goal_id: max(each.time for each in found) for goal_id, found in linked.items()}
    seen: set[str] = set()
    for start in sorted(latest, key=latest.__getitem__, reverse=True):
        time, waiting = latest[start], [start]
        while waiting:
            if (goal_id := waiting.pop()) not in seen:
                seen.add(goal_id)
                visited = max(editor.goals[goal_id].visited or time, time)
                editor.set(goal_id, worked_on=time, visited=visited)
                waiting += editor.parents(goal_id)


def revise(editor: GoalGraphEditor, reported: Container[str]) -> Iterator[GoalChange]:
    for goal in editor:
        if goal.is_open and goal.id not in reported and not goal.own_status:
            status, why = _due_status(editor, goal)
            if status is not goal.status:
                editor.set_status(goal.id, status)
                yield change(SleepStep.REVISE, goal, f"{goal.status.title()} → {status}", why)
            if status is GoalStatus.BLOCKED and editor.awaited(goal.id):
                editor.set(goal.id, waited=True)


def _due_status(editor: GoalGraphEditor, goal: Goal) -> tuple[GoalStatus, str]:
    since, now = goal.status_since or editor.now, editor.now
    woken = ""
    if goal.status is GoalStatus.DORMANT:
        if goal.worked_on and goal.worked_on > since:
            woken = "It has been worked on again"
        elif goal.is_deadline_in_view(now) and not goal.is_deadline_in_view(since):
            woken = "Its deadline has come into view"
        else:
            return goal.status, ""
    if blockers := editor.blockers(goal.id):
        return GoalStatus.BLOCKED, f"It waits for {listed(map(quoted, blockers[:5]))}"
    if goal.status is GoalStatus.BLOCKED:
        if goal.waited or editor.awaited(goal.id):
            return GoalStatus.ACTIVE, "Nothing that it waited for is open"
        return goal.status, ""  # by something outside the graph
    idle = now - max(since, goal.visited or since)
    if not woken and idle >= LONG_UNVISITED and not (goal.urgency or goal.is_deadline_in_view(now)):
        return GoalStatus.DORMANT, f"Untouched for {count(idle.days, 'day')}, with no urgency"
    return GoalStatus.ACTIVE, woken


def reported_statuses(
    editor: GoalGraphEditor, statuses: Mapping[str, GoalStatus]
) -> dict[str, GoalStatus]:
    """By current id. Of two reports on a merged goal, the later counts."""
    current = editor.current_ids()
    return {current[name]: status for name, status in statuses.items() if name in current}


def sync(editor: GoalGraphEditor, reported: Mapping[str, GoalStatus]) -> Iterator[GoalChange]:
    for goal_id, status in reported.items():
        if (goal := editor.set(goal_id, own_status=None)).status is not status:
            editor.set_status(goal_id, status)
            what = f"{goal.status.title()} → {status}"
            yield change(SleepStep.SYNC, goal, what, "The outside source says so")
