"""Finds the learned edges that let a run skip a step which a person's paths had to pass."""

from collections.abc import Iterable
from functools import cached_property

import networkx as nx

from cairn.graph.model import Edge, Graph

_FINISH = ""  # no node has an empty id


class WaysRound:
    """Of `graph`, against what people drew in `drawn_in`, which is the same graph by default."""

    def __init__(self, graph: Graph, drawn_in: Graph | None = None) -> None:
        owner = drawn_in or graph
        self._graph = graph
        self._steps = {n.id for n in owner.nodes if n.is_step and n.id not in owner.learned}
        self._edges = {e.key: e for e in owner.edges if e.is_flow and e.key not in owner.learned}
        self._drawn = _Paths(owner, self._edges.values())
        self._skipped: dict[tuple[str, str], frozenset[str]] = {}

    def skipped_by(self, edge: Edge) -> frozenset[str]:
        """The steps that a run which takes this edge misses, however it goes on."""
        if not self._steps or edge.key in self._edges or not edge.is_flow:
            return frozenset()
        exits = self._ends(edge.target, self._detours)
        return frozenset().union(
            *(
                frozenset.intersection(*(self._skips(entry, exit_) for exit_ in exits))
                for entry in self._ends(edge.source, self._detours.reverse(copy=False))
                if exits
            )
        )

    def every(self) -> set[tuple[str, str]]:
        """Each node at which a way round begins, with each step that it can skip."""
        return {
            (entry, step)
            for entry, first in (self._detours.edges if self._steps else ())
            if entry in self._drawn.flow
            for exit_ in self._ends(first, self._detours)
            for step in self._skips(entry, exit_)
        }

    @cached_property
    def _all(self) -> "_Paths":
        return _Paths(self._graph, (edge for edge in self._graph.edges if edge.is_flow))

    @cached_property
    def _detours(self) -> "nx.DiGraph[str]":
        """The moves that no person drew."""
        drawn = self._drawn.flow
        return nx.DiGraph(
            (source, target)
            for source, target in self._all.flow.edges
            if not drawn.has_edge(source, target) and not (target == _FINISH and source in drawn)
        )

    def _ends(self, node: str, detours: "nx.DiGraph[str]") -> set[str]:
        """Where the detours from a node first meet a person's path."""
        ends, seen, waiting = set(), {node}, [node]
        for at in waiting:
            if at == _FINISH or at in self._drawn.flow:
                ends.add(at)
            elif at in detours:
                waiting += [onward for onward in detours[at] if onward not in seen]
                seen.update(detours[at])
        return ends

    def _skips(self, entry: str, exit_: str) -> frozenset[str]:
        if (entry, exit_) not in self._skipped:
            drawn, whole = self._drawn, self._all
            missed = drawn.before(exit_) - drawn.before(entry) - whole.before(entry)
            if not self._is_optional_branch(entry):
                missed |= self._between(entry, exit_)
                if drawn.is_reached(entry):  # a piece of a path says nothing of what must follow
                    missed |= drawn.after(entry) - drawn.after(exit_) - whole.after(exit_)
            self._skipped[entry, exit_] = frozenset((missed & self._steps) - {entry, exit_})
        return self._skipped[entry, exit_]

    def _is_optional_branch(self, node: str) -> bool:
        """A lone "when fraud is suspected" does not say what happens otherwise."""
        leaving = [edge for edge in self._edges.values() if edge.source == node]
        is_partial = len(leaving) == 1 or not self._drawn.is_reached(node)
        return is_partial and all(edge.when for edge in leaving)

    def _between(self, entry: str, exit_: str) -> set[str]:
        flow = self._drawn.flow
        if exit_ == _FINISH or not nx.has_path(flow, entry, exit_):
            return set()
        passed = _chain(nx.immediate_dominators(flow, entry), exit_) - {entry, exit_}
        if passed & self._steps or nx.has_path(flow, exit_, entry):
            return passed
        # Each of two alternative checks can be avoided, but not both.
        middle = nx.descendants(flow, entry) & nx.ancestors(flow, exit_) & self._steps
        return set() if nx.has_path(nx.restricted_view(flow, middle, []), entry, exit_) else middle


class _Paths:
    """Some of a graph's edges. A node that none of them leaves leads to the finish."""

    def __init__(self, graph: Graph, edges: Iterable[Edge]) -> None:
        self.flow: nx.DiGraph[str] = nx.DiGraph((edge.source, edge.target) for edge in edges)
        self._start = graph.start.id if graph.start else None
        self._entries = [n for n in self.flow if not self.flow.in_degree(n)]
        ends = {node.id for node in graph.nodes if node.is_end}
        last = [n for n in self.flow if n in ends or not self.flow.out_degree(n)]
        self.flow.add_edges_from((node, _FINISH) for node in last)
        self.flow.add_node(_FINISH)

    def is_reached(self, node: str) -> bool:
        return bool(self.before(node))

    def before(self, node: str) -> set[str]:
        """The nodes on every path from the start to it, itself included."""
        return _chain(self._dominators, node) if node != _FINISH else set()

    def after(self, node: str) -> set[str]:
        """The nodes on every path from it to the finish, itself included."""
        return _chain(self._post_dominators, node)

    @cached_property
    def _dominators(self) -> dict[str, str]:
        root = self._start or next(iter(self._entries), None)
        if root is None or root not in self.flow:
            return {}
        return {**nx.immediate_dominators(self.flow, root), root: root}

    @cached_property
    def _post_dominators(self) -> dict[str, str]:
        return dict(nx.immediate_dominators(self.flow.reverse(copy=False), _FINISH))


def _chain(dominators: dict[str, str], node: str) -> set[str]:
    found = set()
    while node in dominators and node not in found:
        found.add(node)
        node = dominators[node]
    return found
