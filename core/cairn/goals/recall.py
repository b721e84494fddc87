"""Recall in pursuit of goals, and what is worth exploring."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from cairn.goals.appraisal import faded
from cairn.goals.editor import GoalGraphEditor
from cairn.goals.linking import link_experiences
from cairn.goals.model import Experience, Goal, GoalStatus
from cairn.goals.wording import topics

WEIGHTS = {1: 1.0, 2: 0.7, 3: 0.4}  # by links from the nearest pursued goal
_HALF_LIFE = timedelta(days=30)
Vertex = tuple[str, str]  # a kind and an id, since a goal and an experience may share an id


@dataclass(frozen=True)
class ScoredExperience:
    experience: Experience
    score: float  # the product of the four below
    likeness: float
    weight: float
    arousal_factor: float  # from the arousal of its goal
    recency: float
    distance: int | None  # None if it is four links away or more
    goal: Goal | None  # the nearest that is pursued


def recall(
    editor: GoalGraphEditor,
    experiences: Sequence[Experience],
    query: str = "",
    pursued: Sequence[str] | None = None,
) -> list[ScoredExperience]:
    """Best first, down to those that weigh nothing.

    By default every active goal is pursued. With none, this is plain search.
    """
    active = (goal for goal in editor if goal.status is GoalStatus.ACTIVE)
    goals = list(active if pursued is None else map(editor.get, pursued))
    linked = link_experiences(editor, experiences)
    neighbours: dict[Vertex, list[Vertex]] = defaultdict(list)
    for one, other in (
        *((("goal", link.source), ("goal", link.target)) for link in editor.links),
        *((("goal", goal), ("memory", e.id)) for goal, found in linked.items() for e in found),
        *((("memory", e.id), ("memory", other)) for e in experiences for other in e.related),
    ):
        neighbours[one].append(other)
        neighbours[other].append(one)
    nearest = _nearest(neighbours, goals)
    undecayed = {
        e.id for goal, found in linked.items() if editor.goals[goal].avoided for e in found
    }
    asked = topics(query)
    memories = []
    for each in experiences:
        likeness = _likeness(asked, topics(each.text)) if asked else 1
        if likeness and each.time <= editor.now:
            distance, goal = nearest.get(("memory", each.id), (None, None))
            weight = WEIGHTS.get(distance or 0, 0.0) if goals else 1.0
            arousal_factor = 1 + goal.arousal / 4 if goal else 1.0
            fades = goals and each.id not in undecayed
            recency = (1 + faded(editor.now - each.time, _HALF_LIFE)) / 2 if fades else 1.0
            factors = (likeness, weight, arousal_factor, recency)
            memories.append(ScoredExperience(each, math.prod(factors), *factors, distance, goal))
    return sorted(memories, key=lambda m: (m.score, m.likeness, m.experience.time), reverse=True)


def _nearest(
    neighbours: dict[Vertex, list[Vertex]], goals: list[Goal]
) -> dict[Vertex, tuple[int, Goal]]:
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


def worth_exploring(
    editor: GoalGraphEditor, experiences: Sequence[Experience]
) -> list[tuple[Goal, float]]:
    """Curiosity: open goals of which little is remembered, the pleasant and arousing first."""
    linked = link_experiences(editor, experiences)
    curiosity = [
        (goal, goal.valence * (1 + goal.arousal) / 2 / (1 + len(linked.get(goal.id, ()))))
        for goal in editor
        if goal.is_open
    ]
    return sorted(curiosity, key=lambda pair: -pair[1])
