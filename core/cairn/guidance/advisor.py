"""Gives advice from one version of a graph and its snapshot."""

import re
from collections.abc import Iterable

from cairn.graph.model import Edge, Graph, Node
from cairn.guidance.advice import FINISHING, NextStep
from cairn.guidance.effects import Applied, Effect
from cairn.guidance.localize import Localizer
from cairn.guidance.ranking import Reasons
from cairn.guidance.routes import Option, Routes
from cairn.guidance.rule_checker import RuleIndex
from cairn.guidance.settings import GuideSettings
from cairn.guidance.snapshot import Snapshot
from cairn.guidance.template import title, word_graph
from cairn.models.chat import ChatModel
from cairn.models.embedder import Embedder, HashedEmbedder, Vector
from cairn.models.embedders import embedder_named
from cairn.runs.recall import Recall
from cairn.text import slug

_MOST_FOLLOWERS = 3
_MADE_UP_ID = re.compile(r"[A-Za-z]?\d*|n_[0-9a-f]+|.*\d{3,}.*")


class Advisor:
    """Shared by all runs on one version. It holds nothing of any run.

    For an arm, pass `settings=arm.settings`. Runs are recalled from the snapshot, unless given.
    """

    def __init__(
        self,
        graph: Graph,
        snapshot: Snapshot | None = None,
        embedder: Embedder | None = None,
        *,
        settings: GuideSettings | None = None,
        model: ChatModel | None = None,
        recall: Recall | None = None,
        goals: str = "",
    ) -> None:
        self.graph = graph
        self.snapshot = snapshot or Snapshot()
        self.embedder = embedder or embedder_named(self.snapshot.embedder)
        if self.snapshot.records and self.snapshot.embedder != self.embedder.name:
            raise ValueError(f"The snapshot needs the embedder {self.snapshot.embedder}.")
        self.settings = settings or GuideSettings()
        self.model = model if self.settings.use_model else None
        self.recall = recall or Recall(self.snapshot.briefs, self.embedder)
        self.goals = goals  # prose, most pressing first, one a line
        self.routes = Routes(graph)
        self.rules = RuleIndex.of(graph)
        self.localizer = Localizer(self.routes, self.snapshot.tools)
        self.learned = self.snapshot if self.settings.reliability else Snapshot()
        self.records = {record.edge: record for record in self.learned.records}
        self.effects: dict[str, list[Effect]] = {}  # the clear ones, by position
        for effect in self.learned.effects or ():
            if effect.is_clear:
                self.effects.setdefault(effect.position, []).append(effect)
        self._followers: dict[str, list[str]] = {}
        self._vectors: dict[str, Vector] = {}

    def under(
        self, settings: GuideSettings, model: ChatModel | None = None, goals: str = ""
    ) -> "Advisor":
        """The same graph and snapshot, advising in another way."""
        return Advisor(
            self.graph,
            self.snapshot,
            self.embedder,
            settings=settings,
            model=model,
            recall=self.recall,
            goals=goals or self.goals,
        )

    def tool_of(self, node: Node) -> str:
        """As runs spell it; failing that, whichever of its names is likeliest a tool's."""
        if seen := self.snapshot.tools.get(node.id):
            return seen
        if node.tools:
            return node.tools[0]
        if node.label and (node.label == slug(node.label) and "_" in node.label):
            return node.label
        return slug(node.label) if node.label and _MADE_UP_ID.fullmatch(node.id) else node.id

    def describe(
        self,
        option: Option,
        reasons: Reasons | None = None,
        unmet: Iterable[Edge] = (),
        effects: Iterable[Applied] = (),
    ) -> NextStep:
        node, reasons, rules = option.node, reasons or {}, list(unmet)
        edges = [*option.path, *rules]
        return NextStep(
            tool=self.tool_of(node) if node else None,
            node=node.id if node else None,
            label=node.name if node else FINISHING.label,
            score=sum(reasons.values()),
            reasons=reasons,
            conditions=_written(edge.when for edge in option.path),
            guidance=_written([*(e.guidance for e in edges), node.description if node else ""]),
            pitfalls=_written(edge.pitfalls for edge in edges),
            needs=tuple(self._mention(self.graph.node_by_id[rule.target]) for rule in rules),
            evidence=tuple(
                each.effect.sentence(
                    option.key, self.routes.quoted_name, each.counts, "Runs like this one"
                )
                for each in effects
            ),
        )

    def followers(self, node_id: str) -> list[str]:
        """The commonest steps after a node: the second hop of the advice."""
        if node_id not in self._followers:
            options = sorted(self.routes.options(node_id).values(), key=self._trials, reverse=True)
            self._followers[node_id] = [
                self._mention(option.node) if option.node else "finish"
                for option in options[:_MOST_FOLLOWERS]
            ]
        return self._followers[node_id]

    def vector_of(self, node: Node) -> Vector:
        """Of its own words, hashed."""
        if node.id not in self._vectors:
            text = f"{slug(node.name).replace('_', ' ')} {node.description}"
            self._vectors[node.id] = HashedEmbedder().embed([text])[0]
        return self._vectors[node.id]

    def whole_text(self, budget: int) -> str:
        return word_graph(self.graph, self.title_of, budget)

    def title_of(self, node: Node) -> str:
        return title(self.tool_of(node), node.name) if node.is_step else node.name

    def _mention(self, node: Node) -> str:
        """Nodes that are told apart by arguments share a tool, which alone would say nothing."""
        is_one_use = node.tools and (node.patterns or node.phrases)
        return self.title_of(node) if is_one_use else self.tool_of(node)

    def _trials(self, option: Option) -> int:
        record = self.records.get(option.path[-1].key) if option.path else None
        return record.trials if record else 0


def _written(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, texts))))
