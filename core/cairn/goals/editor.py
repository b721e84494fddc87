"""A goal graph while it is being changed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

from cairn.errors import CairnError
from cairn.goals.model import MAX_GOALS, MAX_LINKS, Goal, GoalGraph, GoalLink, GoalStatus, LinkType
from cairn.text import shorten

Successors = Callable[
    [str], dict[str, GoalLink]
]  # from a goal: the next goals, and the link to each
_MOST_NAMED = 12


class ForbiddenCycleError(CairnError):
    def __init__(self, message: str, links: list[GoalLink]) -> None:
        super().__init__(message)
        self.links = links


def quoted(goal: Goal) -> str:
    return f"“{shorten(goal.description, 60)}”"


class GoalGraphEditor:
    """Every look-up and change costs only as much as the links that it touches."""

    def __init__(self, graph: GoalGraph, now: datetime) -> None:
        self.now = now
        self.goals = dict(graph.by_id)
        self.merges = {merge.dropped.id: merge for merge in graph.merges}
        self.dismissed = dict.fromkeys(graph.dismissed)
        self.recognized_from = graph.recognized_from
        self.links: dict[GoalLink, None] = {}
        self._out: dict[LinkType, dict[str, dict[str, GoalLink]]] = defaultdict(dict)
        self._in: dict[LinkType, dict[str, dict[str, GoalLink]]] = defaultdict(dict)
        for link in graph.links:
            self._attach(link)

    def graph(self) -> GoalGraph:
        return GoalGraph(
            goals=tuple(self.goals.values()),
            links=tuple(self.links),
            merges=tuple(self.merges.values()),
            dismissed=tuple(self.dismissed),
            recognized_from=self.recognized_from,
        )

    def __iter__(self) -> Iterator[Goal]:
        """The goals as they are now, so that the loop may change them."""
        return iter(list(self.goals.values()))

    def get(self, goal_id: str) -> Goal:
        if goal_id not in self.goals:
            raise CairnError(f"There is no goal “{goal_id}”. Check its id, or add it first.")
        return self.goals[goal_id]

    def current_ids(self) -> dict[str, str]:
        """For every id that a goal answers to, its own."""
        merged = {alias: goal.id for goal in self for alias in goal.aliases}
        return merged | {goal_id: goal_id for goal_id in self.goals}

    def targets(self, goal_id: str, kind: LinkType) -> dict[str, GoalLink]:
        return self._out[kind].get(goal_id, {})

    def sources(self, goal_id: str, kind: LinkType) -> dict[str, GoalLink]:
        return self._in[kind].get(goal_id, {})

    def parts(self, goal_id: str) -> dict[str, GoalLink]:
        return self.targets(goal_id, LinkType.DECOMPOSES_INTO)

    def parents(self, goal_id: str) -> dict[str, GoalLink]:
        return self.sources(goal_id, LinkType.DECOMPOSES_INTO)

    def awaited(self, goal_id: str) -> dict[str, GoalLink]:
        return self.targets(goal_id, LinkType.REQUIRES) | self.sources(goal_id, LinkType.BLOCKS)

    def waiters(self, goal_id: str) -> dict[str, GoalLink]:
        return self.sources(goal_id, LinkType.REQUIRES) | self.targets(goal_id, LinkType.BLOCKS)

    def blockers(self, goal_id: str) -> list[Goal]:
        return [self.goals[other] for other in self.awaited(goal_id) if self.goals[other].is_open]

    def links_of(self, goal_id: str) -> list[GoalLink]:
        sides = (*self._out.values(), *self._in.values())
        return [link for side in sides for link in side.get(goal_id, {}).values()]

    def add(self, goal: Goal) -> None:
        if len(self.goals) >= MAX_GOALS:
            raise CairnError(f"A project holds up to {MAX_GOALS:,} goals. Delete some first.")
        times = {"visited": goal.visited or self.now}
        times["status_since"] = goal.status_since or times["visited"]
        self.goals[goal.id] = goal.model_copy(update=times)

    def free_id(self, wanted: str) -> str:
        goal_id, number = wanted[:180], 1
        while goal_id in self.goals or goal_id in self.merges:
            goal_id = f"{wanted[:180]}-{(number := number + 1)}"
        return goal_id

    def set(self, goal_id: str, **fields: Any) -> Goal:
        goal = self.goals[goal_id]
        if any(getattr(goal, name) != value for name, value in fields.items()):
            goal = self.goals[goal_id] = goal.model_copy(update=fields)
        return goal

    def set_status(self, goal_id: str, status: GoalStatus) -> None:
        if self.goals[goal_id].status is not status:
            self.set(goal_id, status=status, status_since=self.now, waited=False, own_status=None)

    def remove(self, goal_id: str) -> None:
        for link in self.links_of(goal_id):
            self.unlink(link)
        self.goals.pop(goal_id, None)

    def link(self, *links: GoalLink) -> None:
        """Refuses a forbidden cycle, after which the editor must be thrown away."""
        for link in links:
            source, target = self.get(link.source), self.get(link.target)
            if source is target:
                message = f"{quoted(source)} cannot be linked to itself: that is a cycle."
                raise ForbiddenCycleError(message, [link])
            self._attach(link)
        if len(self.links) > MAX_LINKS:
            raise CairnError(f"A project holds up to {MAX_LINKS:,} links. Delete some first.")
        self._refuse_cycle(self.awaited, "waits for")
        self._refuse_cycle(self.parts, "decomposes into")

    def link_if_possible(self, link: GoalLink) -> None:
        """Leaves out a link whose goal is gone, or that would close a forbidden cycle."""
        ends = link.source, link.target
        if link.source == link.target or not all(end in self.goals for end in ends):
            return
        first, second = reversed(ends) if link.type is LinkType.BLOCKS else ends
        successors = self.parts if link.type is LinkType.DECOMPOSES_INTO else self.awaited
        may_loop = link.type in (LinkType.ENABLES, LinkType.CONTRIBUTES_TO)
        if may_loop or first not in reachable([second], successors):
            self._attach(link)

    def unlink(self, link: GoalLink) -> None:
        if link in self.links:
            del self.links[link]
            del self._out[link.type][link.source][link.target]
            del self._in[link.type][link.target][link.source]

    def _attach(self, link: GoalLink) -> None:
        self.links[link] = None
        self._out[link.type].setdefault(link.source, {})[link.target] = link
        self._in[link.type].setdefault(link.target, {})[link.source] = link

    def _refuse_cycle(self, successors: Successors, phrase: str) -> None:
        try:
            TopologicalSorter({goal_id: successors(goal_id) for goal_id in self.goals}).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            first, *rest = (quoted(self.goals[goal_id]) for goal_id in cycle[:_MOST_NAMED])
            more = ", and so on" if len(cycle) > _MOST_NAMED else ""
            raise ForbiddenCycleError(
                f"That would make a cycle: {first} {phrase} {f', which {phrase} '.join(rest)}"
                f"{more}. Remove one of these links.",
                [successors(source)[target] for source, target in pairwise(cycle)],
            ) from None


def reachable(starts: Iterable[str], successors: Callable[[str], Iterable[str]]) -> list[str]:
    """The starts and all that follows from them, nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for goal_id in found:
        for following in successors(goal_id):
            if following not in seen:
                seen.add(following)
                found.append(following)
    return found
