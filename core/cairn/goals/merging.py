"""Sub-goals of different parents that mean the same become one."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator

from cairn.errors import CairnError
from cairn.goals.board import Board, quoted, reachable
from cairn.goals.changes import Change, Step, change
from cairn.goals.model import Goal, Link, LinkType, Merge
from cairn.goals.wording import gist, looks_alike, shorter_gists

_MOST_COMPARED = 20  # of the goals with one gist, so that time stays linear


def merge_key(first: str, second: str) -> str:
    return json.dumps(["merge", *sorted((first, second))])


def merge_derived(board: Board) -> Iterator[Change]:
    for group in _by_gist(board).values():
        kept: list[Goal] = []
        for goal in (goal for goal in group if goal.derived):
            if twin := next((k for k in kept[:_MOST_COMPARED] if _may_merge(board, k, goal)), None):
                merge(board, twin.id, goal.id)
                what = f"Merged into {quoted(twin)}"
                yield change(Step.MERGE, goal, what, "The same sub-goal of different parents")
            else:
                kept.append(goal)


def merge_candidates(board: Board) -> Iterator[tuple[Goal, Goal]]:
    """Pairs for a person to judge: the same words, or one word more. The first would stay."""
    groups = _by_gist(board)
    for group in groups.values():
        for n, goal in enumerate(group):
            shorter = (
                g for key in shorter_gists(goal.description) for g in groups.get(key, [])[:1]
            )
            others = (*group[: min(n, _MOST_COMPARED)], *shorter)
            if twin := next((other for other in others if _may_merge(board, other, goal)), None):
                yield (goal, twin) if twin.derived and not goal.derived else (twin, goal)


def _by_gist(board: Board) -> dict[tuple[str, ...], list[Goal]]:
    groups = defaultdict(list)
    for goal in board:
        if goal.is_open and board.parents(goal.id):
            groups[gist(goal.description)].append(goal)
    return groups


def _may_merge(board: Board, first: Goal, second: Goal) -> bool:
    return (
        looks_alike(first.description, second.description)
        and board.parents(first.id).keys().isdisjoint(board.parents(second.id).keys())
        and merge_key(first.id, second.id) not in board.dismissed
        and not _would_loop(board, first.id, second.id)
    )


def _would_loop(board: Board, first: str, second: str) -> bool:
    return any(
        second in reachable([first], onward) or first in reachable([second], onward)
        for onward in (board.parts, board.awaited)
    )


def merge(board: Board, kept_id: str, dropped_id: str) -> None:
    """The goal that stays takes over the other's links, and contributes to both parents."""
    kept, dropped = board.get(kept_id), board.get(dropped_id)
    if _would_loop(board, kept_id, dropped_id):
        raise CairnError(
            f"{quoted(kept)} and {quoted(dropped)} cannot merge, since one waits for the other "
            "or is part of it. Remove that link first."
        )
    removed = board.links_of(dropped_id)
    parents = [*board.parents(dropped_id), *(() if kept.aliases else board.parents(kept_id))]
    wanted = [
        *(_moved(link, dropped_id, kept_id) for link in removed),
        *(Link(source=kept_id, target=each, type=LinkType.CONTRIBUTES_TO) for each in parents),
    ]
    added = tuple(link for link in dict.fromkeys(wanted) if link not in board.links)
    board.remove(dropped_id)
    for link in added:
        board.link_if_possible(link)
    board.merges[dropped_id] = Merge(
        kept=kept_id,
        dropped=dropped,
        removed=tuple(removed),
        added=added,
        kept_deadline=kept.deadline,
        kept_urgency=kept.urgency,
        kept_inherited=kept.inherited,
    )
    board.set(
        kept_id,
        aliases=(*kept.aliases, dropped_id, *dropped.aliases),
        derived=kept.derived and dropped.derived,
        inherited=tuple(  # a value that the other had of its own must outlast the merge
            name
            for name in kept.inherited
            if name in dropped.inherited or not getattr(dropped, name)
        ),
        urgency=max(kept.urgency, dropped.urgency),
        deadline=min(filter(None, (kept.deadline, dropped.deadline)), default=None),
        visited=max(filter(None, (kept.visited, dropped.visited)), default=None),
    )


def merged_into(goal_ids: Iterable[str], merges: Iterable[Merge]) -> dict[str, str]:
    """For each dropped goal, which of these stands for it, through any number of merges."""
    standing = dict.fromkeys(goal_ids)
    dropped: dict[str, list[str]] = defaultdict(list)
    for record in merges:
        dropped[record.kept] += [record.dropped.id] * (record.dropped.id not in standing)
    return {
        alias: goal_id
        for goal_id in standing
        for alias in reachable([goal_id], dropped.__getitem__)[1:]
    }


def _moved(link: Link, old: str, new: str) -> Link:
    return link.model_copy(update={"source" if link.source == old else "target": new})


def unmerge(board: Board, dropped_id: str) -> None:
    """The two are never merged or suggested again."""
    if (record := board.merges.get(dropped_id)) and dropped_id not in board.goals:
        board.dismissed[merge_key(record.kept, dropped_id)] = None
    separate(board, dropped_id)


def separate(board: Board, dropped_id: str) -> None:
    if (record := board.merges.pop(dropped_id, None)) is None or dropped_id in board.goals:
        return
    dropped = record.dropped
    board.add(dropped.model_copy(update={"visited": board.now}))
    for link in record.added:
        board.unlink(link)
    for link in record.removed:
        board.link_if_possible(link)
    if kept := board.goals.get(record.kept):
        given_back = {dropped_id, *dropped.aliases}
        board.set(
            kept.id,
            aliases=tuple(alias for alias in kept.aliases if alias not in given_back),
            inherited=record.kept_inherited or kept.inherited,
            urgency=record.kept_urgency if kept.urgency == dropped.urgency else kept.urgency,
            deadline=record.kept_deadline if kept.deadline == dropped.deadline else kept.deadline,
        )
        if board.goals[kept.id].aliases:  # it is still shared, so it still serves each parent
            for parent in board.parents(kept.id):
                helps = Link(source=kept.id, target=parent, type=LinkType.CONTRIBUTES_TO)
                board.link_if_possible(helps)
