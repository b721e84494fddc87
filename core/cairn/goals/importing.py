"""How the goals of a file join those that are there."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from cairn.errors import CairnError
from cairn.goals.board import Board
from cairn.goals.editing import write
from cairn.goals.inheritance import shared_with_parents
from cairn.goals.merging import merge, merge_key, merged_into, separate
from cairn.goals.model import ExportedGoal, Goal, Link, Merge, Status

_NOT_COMPARED = {"visited", "status_since", "pleasure", "arousal", "dominance"}


def take(
    board: Board,
    goals: Sequence[ExportedGoal],
    links: Sequence[Link],
    merges: Sequence[Merge] = (),
    dismissed: Sequence[str] = (),
) -> None:
    """A known goal keeps whatever is not given. What was merged or parted here stays so."""
    known, parted = board.current_ids(), set(dismissed)
    for goal in goals:
        record = board.merges.get(goal.id) if goal.id in known else None
        if record and (
            _differs(record.dropped, _given(goal)) or merge_key(record.kept, goal.id) in parted
        ):
            separate(board, goal.id)
    for goal in goals:
        old, given = board.goals.get(goal.id), _given(goal)
        is_merged = old is None and goal.id in known and goal.id in board.merges
        if not is_merged and (old is None or _differs(old, given)):
            write(board, goal.id, **given)
    left_out = _take_merges(board, merges)
    board.dismissed |= dict.fromkeys(dismissed)
    current = board.current_ids()
    board.link(*(new for link in links if link not in left_out and (new := _moved(link, current))))
    for goal in goals:
        is_unsaid = goal.id not in known and "inherited" not in goal.model_fields_set
        if is_unsaid and goal.derived and board.parents(goal.id):
            board.set(goal.id, inherited=shared_with_parents(board, board.goals[goal.id]))


def _given(goal: ExportedGoal) -> dict[str, Any]:
    return {name: getattr(goal, name) for name in goal.model_fields_set}


def _differs(old: Goal, given: dict[str, Any]) -> bool:
    """A status that Cairn has only overruled, by a link or a parent, is no difference."""
    compared = given.keys() - _NOT_COMPARED
    if given.get("status") is (Status.ACTIVE if old.waited else old.own_status):
        compared.discard("status")
    return any(getattr(old, name) != given[name] for name in compared)


def _take_merges(board: Board, merges: Sequence[Merge]) -> set[Link]:
    """Gives the links of those merges that a person has undone here."""
    left_out: set[Link] = set()
    recorded = []
    for record in merges:
        dropped_id = record.dropped.id
        if dropped_id not in board.goals:
            recorded += [record] * (dropped_id not in board.merges)
        elif merge_key(record.kept, dropped_id) in board.dismissed:
            left_out.update(record.added)
        elif record.kept in board.goals:
            merge(board, record.kept, dropped_id)
    board.merges |= {record.dropped.id: record for record in recorded}
    kept = merged_into(board.goals, board.merges.values())
    aliases = defaultdict(list)
    for record in recorded:
        if record.dropped.id not in kept:
            raise CairnError(f"A merge names the goal “{record.kept}”, which is missing. Add it.")
        aliases[kept[record.dropped.id]].append(record.dropped.id)
    for goal_id, more in aliases.items():
        board.set(goal_id, aliases=(*board.goals[goal_id].aliases, *more))
    return left_out


def _moved(link: Link, current: dict[str, str]) -> Link | None:
    """To the goals that its ends were merged into. None if they are now one."""
    source, target = (current.get(end, end) for end in (link.source, link.target))
    if source == target and link.source != link.target:
        return None
    return Link(source=source, target=target, type=link.type)
