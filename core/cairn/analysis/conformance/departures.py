"""Counts the runs that follow a graph, and the ways in which the others depart from it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from cairn.analysis.conformance.alignment import Aligner
from cairn.graph.model import Graph, Node
from cairn.guidance.localize import Localizer
from cairn.guidance.routes import Routes
from cairn.runs.actors import USER
from cairn.runs.model import Run, succeeded
from cairn.runs.rates import Rate
from cairn.text import listed, shorten, slug

_MOST_NAMED = 3


class Kind(StrEnum):
    UNKNOWN_TOOL = "unknown tool"
    SKIPPED = "skipped"
    OUT_OF_ORDER = "out of order"
    OUT_OF_PLACE = "out of place"
    TOO_EARLY = "before a prerequisite"
    STOPPED = "stopped early"


class _What(NamedTuple):
    kind: Kind
    subject: str  # a node's id; a tool's name if the step had no place in the graph
    other: str = ""  # the prerequisite


class _Seen(NamedTuple):
    """A call that worked, or a message that belongs to a step."""

    at: int
    tool: str
    nodes: tuple[str, ...]


@dataclass(frozen=True)
class Departure:
    kind: Kind
    sentence: str
    nodes: tuple[str, ...]  # where it shows in the graph
    examples: Sequence[tuple[Run, int]]  # every run that makes it, and the index of the step
    success: Rate
    otherwise: Rate


@dataclass(frozen=True)
class Conformance:
    following: Rate  # of all runs
    following_known_tools: Rate  # if the calls of tools that no step has are left aside
    in_place: Rate  # of all steps
    success_following: Rate
    success_departing: Rate
    departures: Sequence[Departure]  # commonest first
    unseen: Sequence[Node]  # the steps that these runs cannot show


def conformance(graph: Graph, runs: Sequence[Run], success_mark: float) -> Conformance:
    """It checks the order of steps, and neither conditions nor rules."""
    checker = _Checker(graph, runs)
    making: dict[_What, list[tuple[Run, int]]] = defaultdict(list)
    following, nearly, in_place, steps = list[Run](), 0, 0, 0
    for run in reversed(runs):
        found, placed, seen = checker.check(run)
        for what, at in found.items():
            making[what].append((run, at))
        following += [run] * (not found)
        nearly += all(what.kind is Kind.UNKNOWN_TOOL for what in found)
        in_place, steps = in_place + placed, steps + seen

    def success(some: Sequence[Run]) -> Rate:
        return Rate.among(succeeded(run.score, success_mark) for run in some)

    overall, departures = success(runs), []
    for what, examples in sorted(making.items(), key=lambda each: (-len(each[1]), each[0])):
        own = success([run for run, _ in examples])
        sentence, nodes = checker.sentence(what), checker.nodes(what)
        departures.append(Departure(what.kind, sentence, nodes, examples, own, overall - own))
    return Conformance(
        Rate(len(following), len(runs)),
        Rate(nearly, len(runs)),
        Rate(in_place, steps),
        success(following),
        overall - success(following),
        departures,
        [node for node in graph.nodes if node.id in checker.unseen],
    )


class _Checker:
    def __init__(self, graph: Graph, runs: Sequence[Run]) -> None:
        self._graph, self._routes = graph, Routes(graph)
        self._localizer = Localizer(self._routes)
        self.unseen = _unseen_steps(graph, runs)
        self._aligner = Aligner(self._routes, self.unseen)
        # A prerequisite that no path leads to may be done at any time.
        led_to = {edge.target for edge in graph.edges if edge.is_flow}
        self._floating = {edge.target for edge in graph.edges if not edge.is_flow} - led_to
        self._namesakes = Counter(node.name for node in graph.nodes)
        self._before: dict[str, list[str]] = defaultdict(list)
        for edge in graph.edges:
            if edge.is_flow and edge.source != edge.target:
                self._before[edge.target].append(edge.source)
        self._by_shape: dict[object, tuple[dict[_What, int], int]] = {}

    def check(self, run: Run) -> tuple[dict[_What, int], int, int]:
        """Its departures, each with the index of its step; its steps in place, and all of them."""
        seen = [
            _Seen(at, step.tool or "", nodes)
            for at, step in enumerate(run.steps)
            if step.ok
            for nodes in [tuple(n.id for n in self._localizer.matches(step) if n.is_step)]
            if nodes or step.tool
        ]
        shape = tuple((each.tool, each.nodes) for each in seen)
        if shape not in self._by_shape:
            self._by_shape[shape] = self._departures(seen)
        found, placed = self._by_shape[shape]
        indexes = [*(each.at for each in seen), max(0, len(run.steps) - 1)]
        return {what: indexes[number] for what, number in found.items()}, placed, len(seen)

    def _departures(self, seen: list[_Seen]) -> tuple[dict[_What, int], int]:
        """Each with its first place in `seen`."""
        is_free = [not self._floating.isdisjoint(each.nodes) for each in seen]
        numbers = [n for n, each in enumerate(seen) if each.nodes and not is_free[n]]
        *moves, finish = self._aligner.align([seen[number].nodes for number in numbers])
        move_at = dict(zip(numbers, moves, strict=True))
        skipped = {node: None for move in moves for node in move.skipped}
        moved: set[str] = set()  # skipped in their place, and done in another
        found: dict[_What, int] = {}
        done: set[str] = set()
        for number, each in enumerate(seen):
            move, whats = move_at.get(number), []
            if not each.nodes:
                whats.append(_What(Kind.UNKNOWN_TOOL, each.tool))
            elif move and move.target:
                whats += [_What(Kind.SKIPPED, node) for node in move.skipped]
                whats += self._unmet(move.target, done)
            elif move and (node := next((n for n in each.nodes if n in skipped), None)):
                moved.add(node)
                whats += [_What(Kind.OUT_OF_ORDER, node), *self._unmet(node, done)]
            elif move:
                whats.append(_What(Kind.OUT_OF_PLACE, each.tool or each.nodes[0]))
                whats += self._unmet(each.nodes[0], done) if len(each.nodes) == 1 else ()
            for what in whats:
                found.setdefault(what, number)
            done.update(each.nodes)
        if finish.target is None:
            found[_What(Kind.STOPPED, finish.source)] = len(seen)
        for node in moved:
            del found[_What(Kind.SKIPPED, node)]
        return found, sum(is_free) + sum(move.target is not None for move in moves)

    def _unmet(self, node: str, done: set[str]) -> Iterator[_What]:
        for rule in self._routes.prerequisites(node):
            first = self._graph.node_by_id.get(rule.target)
            if first and first.is_step and first.id not in done and first.id not in self.unseen:
                yield _What(Kind.TOO_EARLY, node, first.id)

    def nodes(self, what: _What) -> tuple[str, ...]:
        if what.kind is Kind.OUT_OF_PLACE and (same := self._localizer.nodes_of(what.subject)):
            return tuple(node.id for node in same)
        named = (what.subject, what.other) if what.kind is not Kind.UNKNOWN_TOOL else ()
        return tuple(node for node in named if node in self._graph.node_by_id)

    def sentence(self, what: _What) -> str:
        name, tool = self._name(what.subject), shorten(what.subject, 80)
        match what.kind:
            case Kind.UNKNOWN_TOOL:
                return f"Calls {tool}, which no step has."
            case Kind.SKIPPED:
                return f"Skips {name}."
            case Kind.OUT_OF_ORDER:
                return f"Does {name} out of order."
            case Kind.OUT_OF_PLACE:
                does = f"Calls {tool}" if self._localizer.nodes_of(what.subject) else f"Does {name}"
                return f"{does} where the procedure does not ask for it."
            case Kind.TOO_EARLY:
                return f"Does {name} without {self._name(what.other)} before it."
            case Kind.STOPPED if what.subject == self._routes.origin:
                return "Ends without a step on any of the procedure's paths."
        due = [self._name(key) for key in self._aligner.due_after(what.subject) if key]
        goes_on = f" to {listed(due, 'or')}" if 0 < len(due) <= _MOST_NAMED else ""
        return f"Stops after {name}, where the procedure goes on{goes_on}."

    def _name(self, node_id: str) -> str:
        """Of steps with the same name, each is told by the step before it."""
        graph, name = self._graph, self._graph.name_of(node_id)
        quoted = f"“{shorten(name, 80)}”"
        if self._namesakes[name] < 2:
            return quoted
        before = self._before[node_id]
        if len(before) == 1:
            return f"{quoted} (after “{shorten(graph.name_of(before[0]), 60)}”)"
        group = graph.node_by_id[node_id].group
        return f"{quoted} (in “{shorten(group, 60)}”)" if group else quoted


def _unseen_steps(graph: Graph, runs: Sequence[Run]) -> set[str]:
    """Those with no tool, and the user's where no log has the user's calls."""
    calls = {(call.tool or "", call.actor) for run in runs for call in run.calls}
    called = {slug(tool) for tool, _ in calls}
    shows_users = any(actor == USER for _, actor in calls)
    return {
        node.id
        for node in graph.nodes
        if node.is_step and not node.phrases and called.isdisjoint(node.tool_slugs)
        if not node.tools or (node.actor == USER and not shows_users)
    }
