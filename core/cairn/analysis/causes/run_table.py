"""Runs as the actions that they took, and when."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cairn.analysis.adjustment import Codes, codes
from cairn.analysis.paths import StepMapper
from cairn.graph.model import Graph
from cairn.runs.model import Run, Step

NEVER = 2**31  # later than any step


class Act(NamedTuple):
    """An action is a tool or, where the graph tells stages by arguments or phrases, a stage."""

    at: int
    action: str
    node: str  # empty if the graph has none for it
    step: Step


class RunTable:
    """Its arrays have a row for each run."""

    def __init__(self, runs: Sequence[Run], graph: Graph) -> None:
        self.runs, self.graph = runs, graph
        self._mapper = StepMapper(graph)
        self.acts = [self._acts(run) for run in runs]
        self.lengths = np.array([len(run.steps) for run in runs], np.intp)
        self._uses: dict[str, dict[int, list[Act]]] = defaultdict(lambda: defaultdict(list))
        for row, acts in enumerate(self.acts):
            for act in acts:
                self._uses[act.action][row].append(act)
        self._firsts: dict[tuple[str, bool], Codes] = {}

    def _acts(self, run: Run) -> list[Act]:
        visits = self._mapper.path(run).visits[:-1]
        nodes = {visit.at: self.graph.node_by_id[visit.target] for visit in visits}
        found = []
        for at, step in enumerate(run.steps):
            node = nodes.get(at)
            if node and (node.patterns or not step.tool):
                found.append(Act(at, f"“{node.name}”", node.id, step))
            elif step.tool:
                found.append(Act(at, step.tool, node.id if node else "", step))
        return found

    @cached_property
    def tasks(self) -> Codes:
        return codes([run.task_key for run in self.runs])

    @cached_property
    def actions(self) -> list[str]:
        """Those that most runs take come first."""
        return sorted(self._uses, key=lambda action: (-len(self._uses[action]), action))

    def uses(self, action: str) -> dict[int, list[Act]]:
        """By row."""
        return self._uses.get(action, {})

    def first(self, action: str, *, working: bool = False) -> Codes:
        """The index of the step at which each run first tried it, or else NEVER."""
        if (action, working) not in self._firsts:
            firsts = self._firsts[action, working] = np.full(len(self.runs), NEVER)
            for row, acts in self.uses(action).items():
                firsts[row] = next((act.at for act in acts if act.step.ok or not working), NEVER)
        return self._firsts[action, working]

    def act_before(self, row: int, at: int) -> Act | None:
        return next((act for act in reversed(self.acts[row]) if act.at < at), None)

    def act_after(self, row: int, at: int) -> Act | None:
        return next((act for act in self.acts[row] if act.at > at), None)

    def node_of(self, action: str) -> str:
        """The one that it is most often read as."""
        return commonest(acts[0].node for acts in self.uses(action).values())


def commonest(texts: Iterable[str]) -> str:
    counts = Counter(filter(None, texts))
    return max(counts, key=counts.__getitem__, default="")
