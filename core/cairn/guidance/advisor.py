"""Gives advice from one version of a graph and its snapshot."""

import re
from collections.abc import Iterable

from cairn.graph.model import Graph, Node
from cairn.guidance.advice import Advice, NextStep
from cairn.guidance.localize import Localizer
from cairn.guidance.ranking import Ranker, Reasons
from cairn.guidance.routes import Option, Routes
from cairn.guidance.snapshot import Snapshot
from cairn.guidance.template import word_advice
from cairn.guidance.trail import Trail
from cairn.models.embedder import Embedder, HashedEmbedder
from cairn.runs.model import Step
from cairn.text import slug

DEFAULT_BUDGET = 1_500  # characters
_MOST_FOLLOWERS = 3
_MADE_UP_ID = re.compile(r"[A-Za-z]?\d*|n_[0-9a-f]+|.*\d{3,}.*")


class Advisor:
    """Shared by all runs on one version. It holds nothing of any run."""

    def __init__(
        self,
        graph: Graph,
        snapshot: Snapshot | None = None,
        embedder: Embedder | None = None,
        budget: int = DEFAULT_BUDGET,
    ) -> None:
        self.graph = graph
        self.snapshot = snapshot or Snapshot()
        self.embedder = embedder or HashedEmbedder()
        if self.snapshot.records and self.snapshot.embedder != self.embedder.name:
            raise ValueError(f"The snapshot needs the embedder {self.snapshot.embedder}.")
        self.budget = budget
        self.routes = Routes(graph)
        self.localizer = Localizer(self.routes)
        self.records = {record.edge: record for record in self.snapshot.records}
        self._followers: dict[str, list[str]] = {}

    def begin(self, task: str) -> "Walk":
        return Walk(self, task)

    def tool_of(self, node: Node) -> str:
        """As runs spell it; failing that, whichever of its names is likeliest a tool's."""
        if seen := self.snapshot.tools.get(node.id):
            return seen
        if node.tools:
            return node.tools[0]
        if node.label and (node.label == slug(node.label) and "_" in node.label):
            return node.label
        return slug(node.label) if node.label and _MADE_UP_ID.fullmatch(node.id) else node.id

    def followers(self, node_id: str) -> list[str]:
        """The commonest steps after a node: the second hop of the advice."""
        if node_id not in self._followers:
            options = sorted(self.routes.options(node_id).values(), key=self._trials, reverse=True)
            self._followers[node_id] = [
                self.tool_of(option.node) if option.node else "finish"
                for option in options[:_MOST_FOLLOWERS]
            ]
        return self._followers[node_id]

    def _trials(self, option: Option) -> int:
        record = self.records.get(option.path[-1].key) if option.path else None
        return record.trials if record else 0


class Walk:
    """One run in progress under an advisor."""

    def __init__(self, advisor: Advisor, task: str) -> None:
        self._advisor = advisor
        self.trail = Trail(advisor.localizer)
        vector = advisor.embedder.embed([task])[0]
        self._ranker = Ranker(advisor.snapshot, advisor.records, task, vector)

    def follow(self, step: Step) -> None:
        done_before = len(self.trail.done)
        self.trail.follow(step)
        if len(self.trail.done) > done_before:
            self._ranker.note_done(self.trail.position)

    def ranked(self) -> list[Option]:
        return [option for option, _ in self._ranker.rank(self.trail)]

    def advise(self) -> Advice:
        steps = tuple(self._next_step(*ranked) for ranked in self._ranker.rank(self.trail))
        text = word_advice(self.trail, steps, self._advisor.followers, self._advisor.budget)
        return Advice(text, self.trail.position or None, steps, self.trail.confidence)

    def _next_step(self, option: Option, reasons: Reasons) -> NextStep:
        node, graph = option.node, self._advisor.graph
        unmet = self.trail.unmet(option.key)
        edges = [*option.path, *unmet]
        return NextStep(
            tool=self._advisor.tool_of(node) if node else None,
            node=node.id if node else None,
            label=node.name if node else "Finish",
            score=sum(reasons.values()),
            reasons=reasons,
            conditions=_written(edge.condition for edge in option.path),
            guidance=_written([*(e.guidance for e in edges), node.description if node else ""]),
            pitfalls=_written(edge.pitfalls for edge in edges),
            needs=tuple(self._advisor.tool_of(graph.node_by_id[rule.target]) for rule in unmet),
        )


def _written(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, texts))))
