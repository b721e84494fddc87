"""How the goals of a file join those that are there."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from cairn.errors import CairnError
from cairn.goals.editing import write
from cairn.goals.editor import GoalGraphEditor
from cairn.goals.inheritance import shared_with_parents
from cairn.goals.merging import merge, merge_key, merged_into, separate
from cairn.goals.model import ExportedGoal, Goal, GoalLink, GoalStatus, Merge

_NOT_COMPARED = {"visited", "status_since", "pleasure", "arousal", "dominance"}


def take(
    editor: GoalGraphEditor,
    goals: Sequence[ExportedGoal],
    links: Sequence[GoalLink],
    merges: Sequence[Merge] = (),
    dismissed: Sequence[str] = (),
) -> None:
    """A known goal keeps whatever is not given. What was merged or parted here stays so."""
    known, parted = editor.current_ids(), set(dismissed)
    for goal in goals:
        record = editor.merges.get(goal.id) if goal.id in known else None
        if record and (
            _differs(record.dropped, _given(goal)) or merge_key(record.kept, goal.id) in parted
        ):
            separate(editor, goal.id)
    for goal in goals:
        old, given = editor.goals.get(goal.id), _given(goal)
        is_merged = old is None and goal.id in known and goal.id in editor.merges
        if not is_merged and (old is None or _differs(old, given)):
            write(editor, goal.id, **given)
    left_out = _take_merges(editor, merges)
    editor.dismissed |= dict.fromkeys(dismissed)
    current = editor.current_ids()
    editor.link(*(new for link in links if link not in left_out and (new := _moved(link, current))))
    for goal in goals:
        is_unsaid = goal.id not in known and "inherited" not in goal.model_fields_set
        if is_unsaid and goal.derived and editor.parents(goal.id):
            editor.set(goal.id, inherited=shared_with_parents(editor, editor.goals[goal.id]))


def _given(goal: ExportedGoal) -> dict[str, Any]:
    return {name: getattr(goal, name) for name in goal.model_fields_set}


def _differs(old: Goal, given: dict[str, Any]) -> bool:
    """A status that Cairn has only overruled, by a link or a parent, is no difference."""
    compared = given.keys() - _NOT_COMPARED
    if given.get("status") is (GoalStatus.ACTIVE if old.waited else old.own_status):
        compared.discard("status")
    return any(getattr(old, name) != given[name] for name in compared)


def _take_merges(editor: GoalGraphEditor, merges: Sequence[Merge]) -> set[GoalLink]:
    """Gives the links of those merges that a person has undone here."""
    left_out: set[GoalLink] = set()
    recorded = []
    for record in merges:
        dropped_id = record.dropped.id
        if dropped_id not in editor.goals:
            recorded += [record] * (dropped_id not in editor.merges)
        elif merge_key(record.kept, dropped_id) in editor.dismissed:
            left_out.update(record.added)
        elif record.kept in editor.goals:
            merge(editor, record.kept, dropped_id)
    editor.merges |= {record.dropped.id: record for record in recorded}
    kept = merged_into(editor.goals, editor.merges.values())
    aliases = defaultdict(list)
    for record in recorded:
        if record.dropped.id not in kept:
            raise CairnError(f"A merge names the goal “{record.kept}”, which is missing. Add it.")
        aliases[kept[record.dropped.id]].append(record.dropped.id)
    for goal_id, more in aliases.items():
        editor.set(goal_id, aliases=(*editor.goals[goal_id].aliases, *more))
    return left_out


def _moved(link: GoalLink, current: dict[str, str]) -> GoalLink | None:
    """To the goals that its ends were merged into. None if they are now one."""
    source, target = (current.get(end, end) for end in (link.source, link.target))
    if source == target and link.source != link.target:
        return None
    return GoalLink(source=source, target=target, type=link.type)
