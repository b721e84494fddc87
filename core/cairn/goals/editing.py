"""What people do to goals, and how it is undone."""

from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from cairn.errors import CairnError, explain_invalid
from cairn.goals.board import Board
from cairn.goals.model import Goal, GoalGraph, Link, Merge, WrittenGoal
from cairn.goals.recognition import UNWANTED
from cairn.values import Value


def write(board: Board, goal_id: str, **fields: Any) -> None:
    """Adds the goal, or changes the given fields. What a person rewords becomes theirs."""
    old = board.goals.get(goal_id)
    try:
        new = Goal.model_validate({**dict(old or {}), "id": goal_id, **fields})
    except ValidationError as error:
        raise CairnError(f"The goal was not saved: {explain_invalid(error)}.") from error
    if old is None:
        board.merges.pop(goal_id, None)  # it stands on its own again
        board.add(new)
        return
    board.set_status(goal_id, new.status)
    implied = {"visited": board.now, "derived": old.derived and new.description == old.description}
    board.set(goal_id, **implied | {name: getattr(new, name) for name in fields})


def take(board: Board, goals: Sequence[WrittenGoal], links: Sequence[Link]) -> None:
    """Adds to what is there. A known goal keeps whatever is not given."""
    for goal in goals:
        write(board, goal.id, **{name: getattr(goal, name) for name in goal.model_fields_set})
    board.link(*links)


def delete(board: Board, goal_id: str) -> None:
    if (goal := board.goals.get(goal_id)) and goal.evidence:
        board.dismissed[UNWANTED + goal.description] = None
    board.remove(goal_id)


class Patch(Value):
    """The way back from one edit. It touches nothing else, so it outlives later sleeps."""

    goals: tuple[tuple[Goal | None, Goal | None], ...]  # before and after
    unlinked: tuple[Link, ...]
    linked: tuple[Link, ...]
    merges: dict[str, Merge | None]  # as they were
    dismissed: dict[str, bool]

    @classmethod
    def between(cls, before: GoalGraph, after: GoalGraph) -> "Patch":
        pairs = ((before.by_id.get(i), after.by_id.get(i)) for i in before.by_id | after.by_id)
        old_links, new_links = set(before.links), set(after.links)
        old, new = ({m.dropped.id: m for m in graph.merges} for graph in (before, after))
        dismissed = set(before.dismissed)
        return cls(
            goals=tuple((a, b) for a, b in pairs if a is not b and a != b),
            unlinked=tuple(link for link in before.links if link not in new_links),
            linked=tuple(link for link in after.links if link not in old_links),
            merges={key: old.get(key) for key in old | new if old.get(key) != new.get(key)},
            dismissed={key: key in dismissed for key in sorted(dismissed ^ set(after.dismissed))},
        )

    def __bool__(self) -> bool:
        return any(part for _, part in self)

    def revert(self, board: Board) -> None:
        for link in self.linked:
            board.unlink(link)
        for before, after in self.goals:
            if before is None and after:
                board.remove(after.id)
            elif before and after is None and before.id not in board.goals:
                board.add(before)
            elif before and after and before.id in board.goals:
                board.set(before.id, **{n: old for n, old in before if old != getattr(after, n)})
        for link in self.unlinked:
            board.link_if_possible(link)
        for key, merge in self.merges.items():
            board.merges.pop(key, None)
            board.merges |= {key: merge} if merge else {}
        for key, was_dismissed in self.dismissed.items():
            board.dismissed.pop(key, None)
            board.dismissed |= {key: None} if was_dismissed else {}
