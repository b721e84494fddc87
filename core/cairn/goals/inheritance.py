"""A derived sub-goal follows its parents: their deadline, their urgency and their end."""

from collections.abc import Container, Iterable, Iterator
from graphlib import TopologicalSorter
from typing import Any, get_args

from cairn.goals.board import Board, quoted
from cairn.goals.changes import Change, Step, change
from cairn.goals.model import Goal, Inheritable, LinkType, Status
from cairn.text import listed

INHERITABLE: tuple[Inheritable, ...] = get_args(Inheritable)
_PURSUED = (Status.ACTIVE, Status.BLOCKED)
_CLOSED = (Status.COMPLETED, Status.ABANDONED)


def inherit_fields(board: Board) -> Iterator[Change]:
    heirs = (g.id for g in board if g.derived and g.inherited and g.is_open and board.parents(g.id))
    for goal_id in _parents_first(board, heirs):
        old, given = board.goals[goal_id], _from_parents(board, goal_id)
        new = board.set(goal_id, **{name: given[name] for name in old.inherited})
        if moved := [name for name in old.inherited if getattr(old, name) != getattr(new, name)]:
            yield change(Step.REVISE, new, f"New {listed(moved)}", _following(board, goal_id))


def shared_with_parents(board: Board, goal: Goal) -> tuple[Inheritable, ...]:
    """For a goal from a file that does not say which fields it inherits."""
    given = _from_parents(board, goal.id)
    return tuple(name for name in INHERITABLE if getattr(goal, name) == given[name])


def _from_parents(board: Board, goal_id: str) -> dict[Inheritable, Any]:
    """Of those that are open: the nearest deadline with its horizon, and the highest urgency."""
    parents = [board.goals[each] for each in board.parents(goal_id) if board.goals[each].is_open]
    if not parents:
        return {"deadline": None, "horizon": None, "urgency": 0.0}
    first = min(parents, key=lambda parent: (parent.deadline is None, parent.deadline))
    urgency = max(parent.urgency for parent in parents)
    return {"deadline": first.deadline, "horizon": first.horizon, "urgency": urgency}


def inherit_status(board: Board, reported: Container[str]) -> Iterator[Change]:
    """It is abandoned once its parents are closed, dormant while they are, and returns with them.

    It is never marked completed, since nobody said that it was done.
    """
    unneeded = _unneeded(board, reported)
    for goal_id in _parents_first(board, [*unneeded, *(g.id for g in board if g.own_status)]):
        goal = board.goals[goal_id]
        own = goal.own_status or (Status.ACTIVE if goal.waited else goal.status)
        inherited = _status_of_parents(board, goal) if goal_id in unneeded else None
        if inherited or goal.own_status:
            status = inherited or own
            board.set_status(goal_id, status)
            board.set(goal_id, own_status=None if status is own else own)
            if status is not goal.status:
                what = f"{goal.status.title()} → {status}"
                why = _following(board, goal_id) if inherited else "It is needed again"
                yield change(Step.REVISE, goal, what, why)


def is_left_behind(board: Board, goal: Goal) -> bool:
    """Whether it has parents, and none of them is being pursued."""
    parents = board.parents(goal.id)
    return bool(parents) and all(board.goals[each].status not in _PURSUED for each in parents)


def _status_of_parents(board: Board, goal: Goal) -> Status | None:
    if not is_left_behind(board, goal):
        return None
    if not any(board.goals[each].is_open for each in board.parents(goal.id)):
        return Status.ABANDONED
    own_fields = {"deadline", "urgency"}.difference(goal.inherited)
    return None if any(getattr(goal, name) for name in own_fields) else Status.DORMANT


def _unneeded(board: Board, reported: Container[str]) -> dict[str, None]:
    """The open derived sub-goals that serve no goal that goes on."""
    found = {
        goal.id: None
        for goal in board
        if goal.derived
        and (goal.own_status or goal.is_open)
        and goal.id not in reported
        and board.parents(goal.id)
    }
    unsure = list(found)
    while unsure:  # sparing one goal can make its neighbours needed
        if (goal_id := unsure.pop()) in found and _is_needed(board, goal_id, found):
            del found[goal_id]
            unsure += (
                end for link in board.links_of(goal_id) for end in (link.source, link.target)
            )
    return found


def _is_needed(board: Board, goal_id: str, unneeded: Container[str]) -> bool:
    def statuses(goal_ids: Iterable[str]) -> Iterator[Status]:
        others = (board.goals[each] for each in goal_ids if each not in unneeded)
        return (other.own_status or other.status for other in others)

    return any(status in _PURSUED for status in statuses(board.parents(goal_id))) or any(
        status not in _CLOSED for status in statuses(dependents(board, goal_id))
    )


def dependents(board: Board, goal_id: str) -> set[str]:
    """The goals that wait for it, or that it enables or helps, other than its parents."""
    served = (board.targets(goal_id, kind) for kind in (LinkType.ENABLES, LinkType.CONTRIBUTES_TO))
    return set(board.waiters(goal_id)).union(*served).difference(board.parents(goal_id))


def _parents_first(board: Board, goal_ids: Iterable[str]) -> list[str]:
    parents = {goal_id: board.parents(goal_id) for goal_id in goal_ids}
    return [each for each in TopologicalSorter(parents).static_order() if each in parents]


def _following(board: Board, goal_id: str) -> str:
    parents = [board.goals[each] for each in board.parents(goal_id)][:3]
    return f"It follows {listed(f'{quoted(each)}, which is {each.status}' for each in parents)}"
