"""Where a run stands on a graph. Following a step costs the same however long the run is."""

from collections import Counter
from copy import copy

from cairn.graph.model import Edge, Node
from cairn.guidance.facts import Knowledge, Situation
from cairn.guidance.localize import Localizer
from cairn.guidance.routes import Option
from cairn.guidance.unused_ids import UnusedIds
from cairn.runs.model import Step, as_text

_CONFIDENCE_KEPT = 0.5  # after each call of a tool that the graph does not know
_CONFIDENCE_AFTER_JUMP = 0.8
_CONFIDENCE_BY_REPORT = 0.7
_CONFIDENCE_BY_NAME = 0.5  # after a message that only sounds like a node's name
_JUMPS_KEPT = 2


class RunState:
    def __init__(self, localizer: Localizer, task: str = "") -> None:
        self.localizer = localizer
        self.routes = localizer.routes
        self.position = self.routes.origin
        self.previous = ""  # the last position that differs from this one
        self.left: tuple[str, ...] = ()  # where its latest jumps in a row began, the latest first
        self.stay = 0  # how many steps in a row ended at this position
        self.done: set[str] = set()
        self.reported: set[str] = set()  # those of `done` that are known from talk alone
        self.confidence = 1.0
        self.last: Step | None = None
        self.unused_ids = UnusedIds()
        self.choices: Counter[str] = Counter()  # made at each position
        self._knowledge = Knowledge(task)
        self.failures_in_a_row = 0  # of the last call, with the same arguments
        self._failures: Counter[tuple[str | None, str]] = Counter()

    def locate(self, step: Step) -> Node | None:
        return self.localizer.locate(step, self.position, self.left)

    def follow(self, step: Step) -> Node | None:
        """Takes a step, and gives its node. A failed call or an unknown tool moves nothing."""
        return self.follow_to(step, self.locate(step))

    def follow_to(self, step: Step, node: Node | None) -> Node | None:
        self._knowledge.follow(step)
        self.choices[self.position] += node is not None
        if node is None and not step.tool:
            return None
        self.last = step
        self.unused_ids.follow(step)
        if not step.ok:
            call = (step.tool, as_text(step.arguments))
            self._failures[call] += 1
            self.failures_in_a_row = self._failures[call]
            return node
        self._failures.clear()
        self.failures_in_a_row = 0
        if node is None:
            self.confidence *= _CONFIDENCE_KEPT
            return None
        if step.tool or node.phrases:
            is_offered = node.id in self.offered()
            self.confidence = 1.0 if is_offered else _CONFIDENCE_AFTER_JUMP
            if node.id != self.position:
                self.left = () if is_offered else (self.position, *self.left)[:_JUMPS_KEPT]
            self.arrive(node)
            self.reported.discard(node.id)
        else:  # talk of a step does not meet a prerequisite
            self.confidence = _CONFIDENCE_BY_NAME
            self._move(node)
        return node

    def follow_report(self, step: Step, node: Node) -> None:
        """Takes a step that the user says they took."""
        is_seen = node.id in self.done and node.id not in self.reported
        self.follow_to(step, node)
        self.confidence = _CONFIDENCE_BY_REPORT
        if not is_seen:
            self.reported.add(node.id)

    def situation(self) -> Situation:
        return self._knowledge.situation(self.done, self.choices[self.position] + 1)

    def arrive(self, node: Node) -> None:
        self._move(node)
        self.done.add(node.id)

    def fork(self) -> "RunState":
        """A copy on which to try one choice, by `arrive`."""
        other = copy(self)
        other.done = set(self.done)
        other.choices = self.choices + Counter([self.position])
        return other

    def _move(self, node: Node) -> None:
        if node.id != self.position:
            self.previous, self.position, self.stay = self.position, node.id, 0
        self.stay += 1

    def offered(self) -> dict[str, Option]:
        """The graph's options here, each followed by whatever has to be done before it."""
        here = self.routes.options(self.position)
        if not self.routes.has_prerequisites:
            return dict(here)
        options = {}
        for first, option in here.items():
            options[first], waiting = option, [first]
            for key in waiting:
                for rule in self.unmet(key):
                    if rule.target not in here and rule.target not in options:
                        options[rule.target] = Option(self.routes.graph.node_by_id[rule.target])
                        waiting.append(rule.target)
        return options

    def is_way_round(self, option: Option) -> bool:
        """Whether it skips a person's step that is not yet done."""
        return self.routes.has_two_owners and bool(self.routes.skipped_by(option) - self.done)

    def unmet(self, node_id: str, *, seen_only: bool = False) -> list[Edge]:
        """A node's prerequisites that are not yet done, of those that a run can show."""
        if not (rules := self.routes.prerequisites(node_id)):
            return rules
        nodes = self.routes.graph.node_by_id
        done = self.done - self.reported if seen_only else self.done
        return [
            rule
            for rule in rules
            if rule.target not in done and rule.target in nodes and nodes[rule.target].is_step
        ]
