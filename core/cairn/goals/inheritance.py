"""A derived sub-goal follows its parents: their deadline, their urgency and their end."""

from collections.abc import Container, Iterable, Iterator
from graphlib import TopologicalSorter
from typing import Any, get_args

from cairn.goals.changes import GoalChange, SleepStep, change
from cairn.goals.editor import GoalGraphEditor, quoted
from cairn.goals.model import Goal, GoalStatus, Inheritable, LinkType
from cairn.text import listed

INHERITABLE: tuple[Inheritable, ...] = get_args(Inheritable)
_PURSUED = (GoalStatus.ACTIVE, GoalStatus.BLOCKED)
_CLOSED = (GoalStatus.COMPLETED, GoalStatus.ABANDONED)


def inherit_fields(editor: GoalGraphEditor) -> Iterator[GoalChange]:
    inheriting = (
        g.id for g in editor if g.derived and g.inherited and g.is_open and editor.parents(g.id)
    )
    for goal_id in _parents_first(editor, inheriting):
        old, given = editor.goals[goal_id], _from_parents(editor, goal_id)
        new = editor.set(goal_id, **{name: given[name] for name in old.inherited})
        if moved := [name for name in old.inherited if getattr(old, name) != getattr(new, name)]:
            yield change(SleepStep.REVISE, new, f"New {listed(moved)}", _following(editor, goal_id))


def shared_with_parents(editor: GoalGraphEditor, goal: Goal) -> tuple[Inheritable, ...]:
    """For a goal from a file that does not say which fields it inherits."""
    given = _from_parents(editor, goal.id)
    return tuple(name for name in INHERITABLE if getattr(goal, name) == given[name])


def _from_parents(editor: GoalGraphEditor, goal_id: str) -> dict[Inheritable, Any]:
    """Of those that are open: the nearest deadline with its horizon, and the highest urgency."""
    parents = [editor.goals[each] for each in editor.parents(goal_id) if editor.goals[each].is_open]
    if not parents:
        return {"deadline": None, "horizon": None, "urgency": 0.0}
    first = min(parents, key=lambda parent: (parent.deadline is None, parent.deadline))
    urgency = max(parent.urgency for parent in parents)
    return {"deadline": first.deadline, "horizon": first.horizon, "urgency": urgency}


def inherit_status(editor: GoalGraphEditor, reported: Container[str]) -> Iterator[GoalChange]:
    """It is abandoned once its parents are closed, dormant while they are, and returns with them.

    It is never marked completed, since nobody said that it was done.
    """
    unneeded = _unneeded(editor, reported)
    for goal_id in _parents_first(editor, [*unneeded, *(g.id for g in editor if g.own_status)]):
        goal = editor.goals[goal_id]
        own = goal.own_status or (GoalStatus.ACTIVE if goal.waited else goal.status)
        inherited = _status_of_parents(editor, goal) if goal_id in unneeded else None
        if inherited or goal.own_status:
            status = inherited or own
            editor.set_status(goal_id, status)
            editor.set(goal_id, own_status=None if status is own else own)
            if status is not goal.status:
                what = f"{goal.status.title()} → {status}"
                why = _following(editor, goal_id) if inherited else "It is needed again"
                yield change(SleepStep.REVISE, goal, what, why)


def has_no_pursued_parent(editor: GoalGraphEditor, goal: Goal) -> bool:
    """Whether it has parents, and none of them is being pursued."""
    parents = editor.parents(goal.id)
    return bool(parents) and all(editor.goals[each].status not in _PURSUED for each in parents)


def _status_of_parents(editor: GoalGraphEditor, goal: Goal) -> GoalStatus | None:
    if not has_no_pursued_parent(editor, goal):
        return None
    if not any(editor.goals[each].is_open for each in editor.parents(goal.id)):
        return GoalStatus.ABANDONED
    own_fields = {"deadline", "urgency"}.difference(goal.inherited)
    return None if any(getattr(goal, name) for name in own_fields) else GoalStatus.DORMANT


def _unneeded(editor: GoalGraphEditor, reported: Container[str]) -> dict[str, None]:
    """The open derived sub-goals that serve no goal that goes on."""
    found = {
        goal.id: None
        for goal in editor
        if goal.derived
        and (goal.own_status or goal.is_open)
        and goal.id not in reported
        and editor.parents(goal.id)
    }
    unsure = list(found)
    while unsure:  # sparing one goal can make its neighbours needed
        if (goal_id := unsure.pop()) in found and _is_needed(editor, goal_id, found):
            del found[goal_id]
            unsure += (
                end for link in editor.links_of(goal_id) for end in (link.source, link.target)
            )
    return found


def _is_needed(editor: GoalGraphEditor, goal_id: str, unneeded: Container[str]) -> bool:
    def statuses(goal_ids: Iterable[str]) -> Iterator[GoalStatus]:
        others = (editor.goals[each] for each in goal_ids if each not in unneeded)
        return (other.own_status or other.status for other in others)

    return any(status in _PURSUED for status in statuses(editor.parents(goal_id))) or any(
        status not in _CLOSED for status in statuses(dependents(editor, goal_id))
    )


def dependents(editor: GoalGraphEditor, goal_id: str) -> set[str]:
    """The goals that wait for it, or that it enables or helps, other than its parents."""
    served = (editor.targets(goal_id, kind) for kind in (LinkType.ENABLES, LinkType.CONTRIBUTES_TO))
    return set(editor.waiters(goal_id)).union(*served).difference(editor.parents(goal_id))


def _parents_first(editor: GoalGraphEditor, goal_ids: Iterable[str]) -> list[str]:
    parents = {goal_id: editor.parents(goal_id) for goal_id in goal_ids}
    return [each for each in TopologicalSorter(parents).static_order() if each in parents]


def _following(editor: GoalGraphEditor, goal_id: str) -> str:
    parents = [editor.goals[each] for each in editor.parents(goal_id)][:3]
    return f"It follows {listed(f'{quoted(each)}, which is {each.status}' for each in parents)}"
