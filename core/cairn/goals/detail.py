"""Far goals lose their detail, and near ones gain it."""

from collections.abc import Iterator
from datetime import timedelta

from cairn.errors import CairnError
from cairn.goals.board import Board, quoted, reachable
from cairn.goals.changes import Change, Step, change
from cairn.goals.inheritance import INHERITABLE
from cairn.goals.model import Goal, Horizon, Link, LinkType, Origin, Resolution, Status
from cairn.goals.sources import Decomposer
from cairn.goals.wording import gist
from cairn.text import count, slug

URGENT = 0.7
LONG_UNVISITED = timedelta(days=30)


def prune(board: Board) -> Iterator[Change]:
    far = dict.fromkeys(goal.id for goal in board if _is_far(board, goal))
    below = reachable((part for goal_id in far for part in board.parts(goal_id)), board.parts)
    doomed = dict.fromkeys(each for each in below if _is_stale(board, board.goals[each]))
    unsure = list(doomed)
    while unsure:  # sparing one goal can make its neighbours needed
        if (goal_id := unsure.pop()) in doomed and _is_needed(board, goal_id, doomed, far):
            del doomed[goal_id]
            unsure += (
                end for link in board.links_of(goal_id) for end in (link.source, link.target)
            )
    parents = {goal_id: board.goals[next(iter(board.parents(goal_id)))] for goal_id in doomed}
    for goal_id, parent in parents.items():
        goal = board.goals[goal_id]
        days = count((board.now - (goal.visited or board.now)).days, "day")
        board.remove(goal_id)
        yield change(
            Step.PRUNE, goal, "Removed", f"Detail of {quoted(parent)}, unvisited for {days}"
        )
    for parent in {p.id: p for p in parents.values() if p.id not in doomed}.values():
        has_detail = board.parts(parent.id) and parent.resolution is Resolution.HIGH
        lower = Resolution.MEDIUM if has_detail else Resolution.LOW
        if lower is not parent.resolution:
            board.set(parent.id, resolution=lower)
            what = f"Resolution {parent.resolution} → {lower}"
            yield change(Step.PRUNE, parent, what, "It is far off, and its detail was pruned")


def _is_far(board: Board, goal: Goal) -> bool:
    is_long = goal.horizon_at(board.now) in (Horizon.LONG, Horizon.ASPIRATIONAL)
    return is_long and goal.urgency_at(board.now) <= URGENT


def _is_stale(board: Board, goal: Goal) -> bool:
    return (
        goal.derived
        and goal.status is not Status.COMPLETED
        and goal.urgency_at(board.now) <= URGENT
        and board.now - (goal.visited or board.now) >= LONG_UNVISITED
    )


def _is_needed(board: Board, goal_id: str, doomed: dict[str, None], far: dict[str, None]) -> bool:
    parent, *other_parents = board.parents(goal_id)
    if other_parents or (parent not in far and parent not in doomed):
        return True
    helped = board.targets(goal_id, LinkType.CONTRIBUTES_TO).keys() - {parent}
    enabled = board.targets(goal_id, LinkType.ENABLES)
    dependents = (*board.waiters(goal_id), *enabled, *helped, *board.parts(goal_id))
    return any(other not in doomed for other in dependents)


def expand(board: Board, decomposer: Decomposer, problems: list[str]) -> Iterator[Change]:
    for goal in board:
        urgency = goal.urgency_at(board.now)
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
        board.set(goal.id, resolution=Resolution.HIGH)
        why = f"Its urgency is {urgency:.2f}"
        yield change(Step.EXPAND, goal, f"Resolution {goal.resolution} → high", why)
        known = {gist(board.goals[part].description) for part in board.parts(goal.id)}
        for description in (part for key, part in parts.items() if key not in known):
            part = add_part(board, goal, description)
            yield change(Step.EXPAND, part, "Added", f"Part of {quoted(goal)}")


def add_part(board: Board, whole: Goal, description: str) -> Goal:
    """It is as pressing as the whole, and detailed enough not to be expanded in turn."""
    part = Goal(
        id=board.free_id(f"{whole.id[:100]}.{slug(description)[:40]}"),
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
    board.add(part)
    board.link_if_possible(Link(source=whole.id, target=part.id, type=LinkType.DECOMPOSES_INTO))
    return part
