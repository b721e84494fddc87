"""Sub-goals of different parents that mean the same become one."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator

from cairn.errors import CairnError
from cairn.goals.changes import GoalChange, SleepStep, change
from cairn.goals.editor import GoalGraphEditor, quoted, reachable
from cairn.goals.model import Goal, GoalLink, LinkType, Merge
from cairn.goals.wording import gist, looks_alike, shorter_gists

_MOST_COMPARED = 20  # of the goals with one gist, so that time stays linear


def merge_key(first: str, second: str) -> str:
    return json.dumps(["merge", *sorted((first, second))])


def merge_derived(editor: GoalGraphEditor) -> Iterator[GoalChange]:
    for group in _by_gist(editor).values():
        kept: list[Goal] = []
        for goal in (goal for goal in group if goal.derived):
            if twin := next(
                (k for k in kept[:_MOST_COMPARED] if _may_merge(editor, k, goal)), None
            ):
                merge(editor, twin.id, goal.id)
                what = f"Merged into {quoted(twin)}"
                yield change(SleepStep.MERGE, goal, what, "The same sub-goal of different parents")
            else:
                kept.append(goal)


def merge_candidates(editor: GoalGraphEditor) -> Iterator[tuple[Goal, Goal]]:
    """Pairs for a person to judge: the same words, or one word more. The first would stay."""
    groups = _by_gist(editor)
    for group in groups.values():
        for n, goal in enumerate(group):
            shorter = (
                g for key in shorter_gists(goal.description) for g in groups.get(key, [])[:1]
            )
            others = (*group[: min(n, _MOST_COMPARED)], *shorter)
            if twin := next((other for other in others if _may_merge(editor, other, goal)), None):
                yield (goal, twin) if twin.derived and not goal.derived else (twin, goal)


def _by_gist(editor: GoalGraphEditor) -> dict[tuple[str, ...], list[Goal]]:
    groups = defaultdict(list)
    for goal in editor:
        if goal.is_open and editor.parents(goal.id):
            groups[gist(goal.description)].append(goal)
    return groups


def _may_merge(editor: GoalGraphEditor, first: Goal, second: Goal) -> bool:
    return (
        looks_alike(first.description, second.description)
        and editor.parents(first.id).keys().isdisjoint(editor.parents(second.id).keys())
        and merge_key(first.id, second.id) not in editor.dismissed
        and not _would_loop(editor, first.id, second.id)
    )


def _would_loop(editor: GoalGraphEditor, first: str, second: str) -> bool:
    return any(
        second in reachable([first], successors) or first in reachable([second], successors)
        for successors in (editor.parts, editor.awaited)
    )


def merge(editor: GoalGraphEditor, kept_id: str, dropped_id: str) -> None:
    """The goal that stays takes over the other's links, and contributes to both parents."""
    kept, dropped = editor.get(kept_id), editor.get(dropped_id)
    if _would_loop(editor, kept_id, dropped_id):
        raise CairnError(
            f"{quoted(kept)} and {quoted(dropped)} cannot merge, since one waits for the other "
            "or is part of it. Remove that link first."
        )
    removed = editor.links_of(dropped_id)
    parents = [*editor.parents(dropped_id), *(() if kept.aliases else editor.parents(kept_id))]
    wanted = [
        *(_moved(link, dropped_id, kept_id) for link in removed),
        *(GoalLink(source=kept_id, target=each, type=LinkType.CONTRIBUTES_TO) for each in parents),
    ]
    added = tuple(link for link in dict.fromkeys(wanted) if link not in editor.links)
    editor.remove(dropped_id)
    for link in added:
        editor.link_if_possible(link)
    editor.merges[dropped_id] = Merge(
        kept=kept_id,
        dropped=dropped,
        removed=tuple(removed),
        added=added,
        kept_deadline=kept.deadline,
        kept_urgency=kept.urgency,
        kept_inherited=kept.inherited,
    )
    editor.set(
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


def _moved(link: GoalLink, old: str, new: str) -> GoalLink:
    return link.model_copy(update={"source" if link.source == old else "target": new})


def unmerge(editor: GoalGraphEditor, dropped_id: str) -> None:
    """The two are never merged or suggested again."""
    if (record := editor.merges.get(dropped_id)) and dropped_id not in editor.goals:
        editor.dismissed[merge_key(record.kept, dropped_id)] = None
    separate(editor, dropped_id)


def separate(editor: GoalGraphEditor, dropped_id: str) -> None:
    if (record := editor.merges.pop(dropped_id, None)) is None or dropped_id in editor.goals:
        return
    dropped = record.dropped
    editor.add(dropped.model_copy(update={"visited": editor.now}))
    for link in record.added:
        editor.unlink(link)
    for link in record.removed:
        editor.link_if_possible(link)
    if kept := editor.goals.get(record.kept):
        given_back = {dropped_id, *dropped.aliases}
        editor.set(
            kept.id,
            aliases=tuple(alias for alias in kept.aliases if alias not in given_back),
            inherited=record.kept_inherited or kept.inherited,
            urgency=record.kept_urgency if kept.urgency == dropped.urgency else kept.urgency,
            deadline=record.kept_deadline if kept.deadline == dropped.deadline else kept.deadline,
        )
        if editor.goals[kept.id].aliases:  # it is still shared, so it still serves each parent
            for parent in editor.parents(kept.id):
                helps = GoalLink(source=kept.id, target=parent, type=LinkType.CONTRIBUTES_TO)
                editor.link_if_possible(helps)
