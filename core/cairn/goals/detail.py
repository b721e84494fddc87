"""Far goals lose their detail, and near ones gain it."""

from collections.abc import Iterator
from datetime import timedelta

from cairn.errors import CairnError
from cairn.goals.changes import GoalChange, SleepStep, change
from cairn.goals.editor import GoalGraphEditor, quoted, reachable
from cairn.goals.inheritance import INHERITABLE
from cairn.goals.model import Goal, GoalLink, GoalStatus, Horizon, LinkType, Origin, Resolution
from cairn.goals.sources import Decomposer
from cairn.goals.wording import gist
from cairn.text import count, slug

URGENT = 0.7
LONG_UNVISITED = timedelta(days=30)


def prune(editor: GoalGraphEditor) -> Iterator[GoalChange]:
    far = dict.fromkeys(goal.id for goal in editor if _is_far(editor, goal))
    below = reachable((part for goal_id in far for part in editor.parts(goal_id)), editor.parts)
    prunable = dict.fromkeys(each for each in below if _is_stale(editor, editor.goals[each]))
    unsure = list(prunable)
    while unsure:  # sparing one goal can make its neighbours needed
        if (goal_id := unsure.pop()) in prunable and _is_needed(editor, goal_id, prunable, far):
            del prunable[goal_id]
            unsure += (
                end for link in editor.links_of(goal_id) for end in (link.source, link.target)
            )
    parents = {goal_id: editor.goals[next(iter(editor.parents(goal_id)))] for goal_id in prunable}
    for goal_id, parent in parents.items():
        goal = editor.goals[goal_id]
        days = count((editor.now - (goal.visited or editor.now)).days, "day")
        editor.remove(goal_id)
        yield change(
            SleepStep.PRUNE, goal, "Removed", f"Detail of {quoted(parent)}, unvisited for {days}"
        )
    for parent in {p.id: p for p in parents.values() if p.id not in prunable}.values():
        has_detail = editor.parts(parent.id) and parent.resolution is Resolution.HIGH
        lower = Resolution.MEDIUM if has_detail else Resolution.LOW
        if lower is not parent.resolution:
            editor.set(parent.id, resolution=lower)
            what = f"Resolution {parent.resolution} → {lower}"
            yield change(SleepStep.PRUNE, parent, what, "It is far off, and its detail was pruned")


def _is_far(editor: GoalGraphEditor, goal: Goal) -> bool:
    is_long = goal.horizon_at(editor.now) in (Horizon.LONG, Horizon.ASPIRATIONAL)
    return is_long and goal.urgency_at(editor.now) <= URGENT


def _is_stale(editor: GoalGraphEditor, goal: Goal) -> bool:
    return (
        goal.derived
        and goal.status is not GoalStatus.COMPLETED
        and goal.urgency_at(editor.now) <= URGENT
        and editor.now - (goal.visited or editor.now) >= LONG_UNVISITED
    )


def _is_needed(
    editor: GoalGraphEditor, goal_id: str, prunable: dict[str, None], far: dict[str, None]
) -> bool:
    parent, *other_parents = editor.parents(goal_id)
    if other_parents or (parent not in far and parent not in prunable):
        return True
    helped = editor.targets(goal_id, LinkType.CONTRIBUTES_TO).keys() - {parent}
    enabled = editor.targets(goal_id, LinkType.ENABLES)
    dependents = (*editor.waiters(goal_id), *enabled, *helped, *editor.parts(goal_id))
    return any(other not in prunable for other in dependents)


def expand(
    editor: GoalGraphEditor, decomposer: Decomposer, problems: list[str]
) -> Iterator[GoalChange]:
    for goal in editor:
        urgency = goal.urgency_at(editor.now)
        if not goal.is_open or urgency <= URGENT or goal.resolution is Resolution.HIGH:
            continue
        try:
            parts = {gist(part): part for part in decomposer.parts(goal)}
        except CairnError as error:
            problems.append(f"{quoted(goal)} was not expanded. {error}")
            continue
        for useless in ((), gist(goal.description)):
            parts.pop(useless, None)
        if not parts:
            continue
        editor.set(goal.id, resolution=Resolution.HIGH)
        why = f"Its urgency is {urgency:.2f}"
        yield change(SleepStep.EXPAND, goal, f"Resolution {goal.resolution} → high", why)
        known = {gist(editor.goals[part].description) for part in editor.parts(goal.id)}
        for description in (part for key, part in parts.items() if key not in known):
            part = add_part(editor, goal, description)
            yield change(SleepStep.EXPAND, part, "Added", f"Part of {quoted(goal)}")


def add_part(editor: GoalGraphEditor, whole: Goal, description: str) -> Goal:
    """It is as pressing as the whole, and detailed enough not to be expanded in turn."""
    part = Goal(
        id=editor.free_id(f"{whole.id[:100]}.{slug(description)[:40]}"),
        description=description,
        origin=Origin.REFLECTION,
        resolution=Resolution.HIGH,
        derived=True,
        horizon=whole.horizon,
        deadline=whole.deadline,
        urgency=whole.urgency,
        inherited=INHERITABLE,
        feasibility=whole.feasibility,
    )
    editor.add(part)
    editor.link_if_possible(
        GoalLink(source=whole.id, target=part.id, type=LinkType.DECOMPOSES_INTO)
    )
    return part
