"""Gives advice from one version of a graph and its snapshot."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

from cairn.graph.model import Edge, Graph, Node, NodeType
from cairn.guidance.advice import FINISHING, NextStep
from cairn.guidance.conditions import worded
from cairn.guidance.effects import Applied
from cairn.guidance.localize import Localizer
from cairn.guidance.ranking import RankingModel, Reasons
from cairn.guidance.routes import FINISH, Option, Routes
from cairn.guidance.rule_checker import RuleIndex
from cairn.guidance.settings import GuideSettings
from cairn.guidance.snapshot import Snapshot
from cairn.guidance.template import title, word_graph
from cairn.guidance.users_steps import ReportReader
from cairn.models.chat import ChatModel
from cairn.models.embedder import Embedder, HashedEmbedder, Vector
from cairn.models.embedders import embedder_named
from cairn.runs.actors import AGENT, USER
from cairn.runs.recall import Recall
from cairn.text import slug

_MOST_FOLLOWERS = 3
_LIKE_RUNS = "Runs like this one"
_TOOL_NAME = re.compile(r"(?!n_[a-f]+$)[a-z][A-Za-z_.-]+")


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
        self.ranking = RankingModel(self.routes, self.learned)
        self.records = self.ranking.records
        self.reports = ReportReader(graph, self.snapshot.users_steps, self.snapshot.tools)
        self._described: dict[object, tuple[dict[str, Any], Option]] = {}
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
        if bound := self._bound_tool(node):
            return bound
        if not node.label or slug(node.label) == slug(node.id):
            return node.id
        is_tool_name = node.label == slug(node.label) and "_" in node.label
        return node.id if _TOOL_NAME.fullmatch(node.id) and not is_tool_name else slug(node.label)

    def describe(
        self,
        option: Option,
        reasons: Reasons | None = None,
        unmet: Iterable[Edge] = (),
        effects: Iterable[Applied] = (),
        is_users: Callable[[Node], bool] | None = None,
    ) -> NextStep:
        node, reasons = option.node, reasons or {}
        by_user = node is not None and (is_users or self._is_users)(node)
        # Kept with its option, so that the paths keep their ids.
        key = (option.key, by_user, id(option.path), *map(id, option.other_paths))
        if key not in self._described:
            self._described[key] = self._as_drawn(option, by_user), option
        drawn = self._described[key][0]
        step = NextStep(**drawn, score=sum(reasons.values()), reasons=reasons)
        if rules := list(unmet):
            step = replace(
                step,
                guidance=_written([*step.guidance, *(rule.guidance for rule in rules)]),
                pitfalls=_written([*step.pitfalls, *(rule.pitfalls for rule in rules)]),
                needs=tuple(self.mention(rule.target) for rule in rules),
            )
        name = self.routes.quoted_name
        if said := [e.effect.sentence(option.key, name, e.counts, _LIKE_RUNS) for e in effects]:
            step = replace(step, evidence=tuple(said))
        return step

    def followers(self, node_id: str) -> list[str]:
        """The second hop of the advice: all that can come after a node, or none if that is many."""
        if node_id not in self._followers:
            options = self.routes.options(node_id).values()
            is_told = len(options) <= _MOST_FOLLOWERS and not self.breaks_off_at(node_id)
            names = dict.fromkeys(self.mention(option.key) for option in options if is_told)
            self._followers[node_id] = [f"“{name}”" if " " in name else name for name in names]
        return self._followers[node_id]

    def breaks_off_at(self, node_id: str) -> bool:
        """Whether nothing follows a node, in a graph that draws its end. A state is an end."""
        node, finishing = (
            self.graph.node_by_id.get(node_id),
            self.routes.options(node_id).get(FINISH),
        )
        if node and node.type is NodeType.STATE and not node.is_start:
            return False
        return finishing is not None and not finishing.path and self._has_end

    def vector_of(self, node: Node) -> Vector:
        """Of its own words, hashed."""
        if node.id not in self._vectors:
            text = f"{slug(node.name).replace('_', ' ')} {node.description}"
            self._vectors[node.id] = HashedEmbedder().embed([text])[0]
        return self._vectors[node.id]

    def whole_text(self, budget: int) -> str:
        return word_graph(self.graph, self.title_of, budget)

    def title_of(self, node: Node) -> str:
        return self._title(node, self._is_users(node)) if node.is_step else node.name

    def mention(self, key: str) -> str:
        """An option's shortest name. A tool that several nodes share would alone say nothing."""
        if (node := self.graph.node_by_id.get(key)) is None:
            return FINISHING.label.lower()
        tool = self._bound_tool(node)
        is_one_use = node.patterns or node.phrases
        return tool if tool and not is_one_use else self._title(node, by_user=False)

    def _bound_tool(self, node: Node) -> str:
        return self.snapshot.tools.get(node.id) or next(iter(node.tools), "")

    def _is_users(self, node: Node) -> bool:
        return node.actor == USER or node.id in self.reports.node_ids

    def _title(self, node: Node, by_user: bool) -> str:
        return title(self._bound_tool(node), node.name, by_user)

    def _ending(self, option: Option) -> str:
        """A drawing may end in "Resolved" or in "Transfer to a person"."""
        end = self.graph.node_by_id[option.path[-1].target] if option.path else None
        is_named = end and end.label and not Node(id=end.label).is_end
        return f"{FINISHING.label} ({' '.join(end.label.split())})" if end and is_named else ""

    def _as_drawn(self, option: Option, by_user: bool) -> dict[str, Any]:
        """The fields of a `NextStep` that are the same in every run."""
        node, edges = option.node, [edge for path in option.paths for edge in path]
        ways = [_written(worded(edge, self.graph) for edge in path) for path in option.paths]
        either = "; or ".join(dict.fromkeys(" and ".join(way) for way in ways))
        # What is written on a heading or a decision is told with the step that it leads to.
        passed = [self.graph.node_by_id[edge.target] for edge in option.path]
        notes = [each.description for each in (*passed, *filter(None, [node]))]
        named = self._title(node, by_user) if node else self._ending(option)
        section = self.routes.section_of(option)
        return {
            "tool": self.tool_of(node) if node else None,
            "node": node.id if node else None,
            "label": node.name if node else FINISHING.label,
            "conditions": () if not all(ways) else ways[0] if len(set(ways)) == 1 else (either,),
            "guidance": _written([*(e.guidance for e in edges), *notes]),
            "pitfalls": _written(edge.pitfalls for edge in edges),
            "actor": USER if by_user else AGENT,
            "title": f"{named}, under “{section}”" if section else named,
        }

    @cached_property
    def _has_end(self) -> bool:
        return any(
            node.is_end or not (node.is_step or self.graph.edges_from(node.id))
            for node in self.graph.nodes
        )


def _written(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, texts))))
