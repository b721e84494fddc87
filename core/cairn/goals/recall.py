"""Recall in pursuit of goals, and what is worth exploring."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from cairn.goals.appraisal import faded
from cairn.goals.board import Board
from cairn.goals.linking import link_experiences
from cairn.goals.model import Experience, Goal, Status
from cairn.goals.wording import topics

WEIGHTS = {1: 1.0, 2: 0.7, 3: 0.4}  # by links from the nearest pursued goal
_HALF_LIFE = timedelta(days=30)
Place = tuple[str, str]  # a kind and an id, since a goal and an experience may share an id


@dataclass(frozen=True)
class Memory:
    experience: Experience
    score: float  # the product of the four below
    likeness: float
    weight: float
    vividness: float  # from the arousal of its goal
    freshness: float
    distance: int | None  # None if it is four links away or more
    goal: Goal | None  # the nearest that is pursued


def recall(
    board: Board,
    experiences: Sequence[Experience],
    query: str = "",
    pursued: Sequence[str] | None = None,
) -> list[Memory]:
    """Best first, down to those that weigh nothing.

    By default every active goal is pursued. With none, this is plain search.
    """
    active = (goal for goal in board if goal.status is Status.ACTIVE)
    goals = list(active if pursued is None else map(board.get, pursued))
    linked = link_experiences(board, experiences)
    neighbours: dict[Place, list[Place]] = defaultdict(list)
    for one, other in (
        *((("goal", link.source), ("goal", link.target)) for link in board.links),
        *((("goal", goal), ("memory", e.id)) for goal, found in linked.items() for e in found),
        *((("memory", e.id), ("memory", other)) for e in experiences for other in e.related),
    ):
        neighbours[one].append(other)
        neighbours[other].append(one)
    nearest = _nearest(neighbours, goals)
    unfading = {e.id for goal, found in linked.items() if board.goals[goal].avoided for e in found}
    asked = topics(query)
    memories = []
    for each in experiences:
        likeness = _likeness(asked, topics(each.text)) if asked else 1
        if likeness and each.time <= board.now:
            distance, goal = nearest.get(("memory", each.id), (None, None))
            weight = WEIGHTS.get(distance or 0, 0.0) if goals else 1.0
            vividness = 1 + goal.arousal / 4 if goal else 1.0
            fades = goals and each.id not in unfading
            freshness = (1 + faded(board.now - each.time, _HALF_LIFE)) / 2 if fades else 1.0
            factors = (likeness, weight, vividness, freshness)
            memories.append(Memory(each, math.prod(factors), *factors, distance, goal))
    return sorted(memories, key=lambda m: (m.score, m.likeness, m.experience.time), reverse=True)


def _nearest(
    neighbours: dict[Place, list[Place]], goals: list[Goal]
) -> dict[Place, tuple[int, Goal]]:
    """Of goals that are equally near, the one with the highest priority."""
    found = {("goal", g.id): (0, g) for g in sorted(goals, key=lambda goal: -goal.priority)}
    for place in (waiting := list(found)):
        distance, goal = found[place]
        for other in neighbours[place] if distance < max(WEIGHTS) else ():
            if other not in found:
                found[other] = distance + 1, goal
                waiting.append(other)
    return found


def _likeness(first: frozenset[str], second: frozenset[str]) -> float:
    return len(first & second) / math.sqrt(len(first) * len(second) or 1)


def worth_exploring(board: Board, experiences: Sequence[Experience]) -> list[tuple[Goal, float]]:
    """Curiosity: open goals of which little is remembered, the pleasant and arousing first."""
    linked = link_experiences(board, experiences)
    curiosity = [
        (goal, goal.valence * (1 + goal.arousal) / 2 / (1 + len(linked.get(goal.id, ()))))
        for goal in board
        if goal.is_open
    ]
    return sorted(curiosity, key=lambda pair: -pair[1])
