"""Binds a graph's steps to the tools in the project's runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from cairn.analysis.binding.suggestions import (
    Suggestion,
    bound,
    is_plain_state,
    is_unbound,
    suggest,
    tools_without_step,
)
from cairn.analysis.binding.tools import Actor, SeenTool, seen_tools
from cairn.errors import CairnError
from cairn.graph.draft import Draft
from cairn.graph.edits import Edit, apply, update
from cairn.graph.model import Graph, Node, NodeType
from cairn.store import samples
from cairn.text import count, slug
from cairn.workspace.graphs import drafts, live
from cairn.workspace.project import Project
from cairn.workspace.review import proposing
from cairn.workspace.review.proposing import Submitted
from cairn.workspace.runs import run_records

_RUNS_READ = 300


@dataclass(frozen=True)
class Choice:
    node: str
    tool: str | None  # None makes it a heading, which advice passes through
    actor: Actor | None = None  # None leaves it to the step, and then to the runs


@dataclass(frozen=True)
class Bindings:
    graph: Graph
    tools: Sequence[SeenTool]
    suggestions: Sequence[Suggestion]

    @property
    def preselected(self) -> list[Choice]:
        return [
            Choice(each.node.id, None if each.is_heading else each.tool.name)
            for each in self.suggestions
            if each.tool and each.is_good
        ]

    @property
    def spare_tools(self) -> list[SeenTool]:
        """Those that no step has, even with what is preselected."""
        return tools_without_step(self.graph, self.tools, self.suggestions)

    @property
    def bindable(self) -> list[Node]:
        return [node for node in self.graph.nodes if node.is_step or is_plain_state(node)]

    def edits(self, choices: Iterable[Choice], graph: Graph) -> list[Edit]:
        """On `graph`, which may have changed since. A step may be given several tools."""
        by_node: dict[str, list[Choice]] = {}
        for choice in choices:
            by_node.setdefault(choice.node, []).append(choice)
        if gone := [node_id for node_id in by_node if node_id not in graph.node_by_id]:
            name = self.graph.name_of(gone[0])
            raise CairnError(f"“{name}” is no longer in the graph. Open the list again.")
        edits = (self._edit(graph.node_by_id[key], each) for key, each in by_node.items())
        return [edit for edit in edits if edit.before != edit.after]

    def _edit(self, node: Node, choices: list[Choice]) -> Edit:
        if not (chosen := [choice.tool for choice in choices if choice.tool]):
            return update(node, type=NodeType.STATE, tools=())
        usual = next((tool.actor for tool in self.tools if tool.name == chosen[0]), None)
        actor = next((choice.actor for choice in choices if choice.actor), node.actor or usual)
        # A step that matched a tool by its name alone must not lose it.
        by_name = [t.name for t in self.tools if not node.tools and slug(t.name) in node.tool_slugs]
        return bound(node, [*by_name, *chosen], actor)


def unbound_count(graph: Graph, tool_names: Iterable[str]) -> int:
    called = set(map(slug, tool_names))
    return sum(is_unbound(node, called) for node in graph.nodes)


def bindings(project: Project, graph: Graph) -> Bindings:
    if not (tools := _tools(project, project.state().runs_stamp)):
        raise CairnError("No run calls a tool, so there is nothing to bind. Import runs first.")
    return Bindings(graph, tools, suggest(graph, tools))


def bind_draft(project: Project, shown: Bindings, choices: Sequence[Choice]) -> None:
    """One step of undo."""

    def work(draft: Draft) -> None:
        draft.edit(shown.edits(choices, draft.graph))

    drafts.change(project, work)


def of_live(project: Project) -> Bindings:
    return bindings(project, live.required_version(project).graph)


def propose(project: Project, shown: Bindings, choices: Sequence[Choice]) -> Submitted:
    base = live.required_version(project)
    edits = shown.edits(choices, base.graph)
    title = f"Bind {count(len(edits), 'step')} to the tools in the runs"
    return proposing.propose(project, apply(base.graph, edits), title, base=base)


@lru_cache(maxsize=4)
def _tools(project: Project, _runs_stamp: int) -> tuple[SeenTool, ...]:
    """Every tool of the project, described from the latest training runs."""
    with project.read() as session:
        runs = samples.latest_training(session, project.id, _RUNS_READ)
    described = {tool.name: tool for tool in seen_tools(runs)}
    return tuple(
        replace(described.get(name, SeenTool(name)), calls=calls)
        for name, calls in run_records.seen_tools(project).items()
    )
