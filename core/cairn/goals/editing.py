"""What people do to goals."""

from typing import Any

from pydantic import ValidationError

from cairn.errors import CairnError, explain_invalid
from cairn.goals.board import Board
from cairn.goals.inheritance import dependents, is_left_behind
from cairn.goals.model import Goal, Status
from cairn.goals.recognition import UNWANTED


def write(board: Board, goal_id: str, **fields: Any) -> None:
    """Adds the goal, or changes the given fields, which then stop following its parents.

    What a person rewords, or reopens against its parents, becomes theirs.
    """
    old = board.goals.get(goal_id)
    try:
        new = Goal.model_validate({**dict(old or {}), "id": goal_id, **fields})
    except ValidationError as error:
        raise CairnError(f"The goal was not saved: {explain_invalid(error)}.") from error
    if old is None:
        board.merges.pop(goal_id, None)  # it stands on its own again
        board.add(new)
        return
    is_reopened = new.is_open and new.status is not old.status and is_left_behind(board, old)
    board.set_status(goal_id, new.status)
    implied = {
        "visited": board.now,
        "derived": old.derived and new.description == old.description and not is_reopened,
        "inherited": tuple(n for n in old.inherited if getattr(new, n) == getattr(old, n)),
    }
    board.set(goal_id, **implied | {name: getattr(new, name) for name in fields})


def delete(board: Board, goal_id: str) -> None:
    """The sub-goals that were derived for it alone are abandoned."""
    if (goal := board.goals.get(goal_id)) and goal.is_recognized:
        board.dismissed[UNWANTED + goal.description] = None
    for part in derived_for(board, goal_id):
        board.set_status(part, Status.ABANDONED)
        board.set(part, own_status=None)
    board.remove(goal_id)


def derived_for(board: Board, goal_id: str) -> list[str]:
    """Its unfinished derived sub-goals that serve no other goal."""
    parts = board.parts(goal_id)
    return [
        part.id
        for part in map(board.get, parts)
        if part.derived
        and part.status is not Status.COMPLETED
        and len(board.parents(part.id)) == 1
        and all(each in parts and board.goals[each].derived for each in dependents(board, part.id))
    ]
