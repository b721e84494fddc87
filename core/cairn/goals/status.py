"""Statuses follow from links, from neglect, and from what the outside world reports."""

from collections.abc import Container, Iterator, Mapping

from cairn.goals.board import Board, quoted
from cairn.goals.changes import Change, Step, change
from cairn.goals.detail import LONG_UNVISITED
from cairn.goals.linking import Linked
from cairn.goals.model import Goal, Status
from cairn.text import count, listed


def note_work(board: Board, linked: Linked) -> None:
    """An experience is a visit to its goal, and to all that the goal is part of."""
    latest = {goal_id: max(each.time for each in found) for goal_id, found in linked.items()}
    seen: set[str] = set()
    for start in sorted(latest, key=latest.__getitem__, reverse=True):
        time, waiting = latest[start], [start]
        while waiting:
            if (goal_id := waiting.pop()) not in seen:
                seen.add(goal_id)
                visited = max(board.goals[goal_id].visited or time, time)
                board.set(goal_id, worked_on=time, visited=visited)
                waiting += board.parents(goal_id)


def revise(board: Board, reported: Container[str]) -> Iterator[Change]:
    for goal in board:
        if goal.is_open and goal.id not in reported and not goal.own_status:
            status, why = _due_status(board, goal)
            if status is not goal.status:
                board.set_status(goal.id, status)
                yield change(Step.REVISE, goal, f"{goal.status.title()} → {status}", why)
            if status is Status.BLOCKED and board.awaited(goal.id):
                board.set(goal.id, waited=True)


def _due_status(board: Board, goal: Goal) -> tuple[Status, str]:
    since, now = goal.status_since or board.now, board.now
    woken = ""
    if goal.status is Status.DORMANT:
        if goal.worked_on and goal.worked_on > since:
            woken = "It has been worked on again"
        elif goal.is_deadline_in_view(now) and not goal.is_deadline_in_view(since):
            woken = "Its deadline has come into view"
        else:
            return goal.status, ""
    if blockers := board.blockers(goal.id):
        return Status.BLOCKED, f"It waits for {listed(map(quoted, blockers[:5]))}"
    if goal.status is Status.BLOCKED:
        if goal.waited or board.awaited(goal.id):
            return Status.ACTIVE, "Nothing that it waited for is open"
        return goal.status, ""  # by something outside the graph
    idle = now - max(since, goal.visited or since)
    if not woken and idle >= LONG_UNVISITED and not (goal.urgency or goal.is_deadline_in_view(now)):
        return Status.DORMANT, f"Untouched for {count(idle.days, 'day')}, with no urgency"
    return Status.ACTIVE, woken


def reported_statuses(board: Board, statuses: Mapping[str, Status]) -> dict[str, Status]:
    """By current id. Of two reports on a merged goal, the later counts."""
    current = board.current_ids()
    return {current[name]: status for name, status in statuses.items() if name in current}


def sync(board: Board, reported: Mapping[str, Status]) -> Iterator[Change]:
    for goal_id, status in reported.items():
        if (goal := board.set(goal_id, own_status=None)).status is not status:
            board.set_status(goal_id, status)
            what = f"{goal.status.title()} → {status}"
            yield change(Step.SYNC, goal, what, "The outside source says so")
