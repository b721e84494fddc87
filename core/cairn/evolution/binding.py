"""Gives a tool to the step that a person drew for it, so that no refiner adds its twin."""

from collections.abc import Sequence

from cairn.analysis.binding.suggestions import Suggestion, bound, suggest, tools_without_step
from cairn.analysis.binding.tools import seen_tools
from cairn.evolution.refiner import Idea, cite
from cairn.graph.edits import Edit
from cairn.graph.model import Graph
from cairn.runs.model import Run
from cairn.text import count, listed

_RUNS_READ = 1_000
_MOST_NAMED = 3


class DrawnSteps:
    """The unbound steps that clearly stand for tools which the graph seems to lack."""

    def __init__(self, graph: Graph, runs: Sequence[Run]) -> None:
        self._runs = runs[:: len(runs) // _RUNS_READ + 1]
        self.by_tool: dict[str, list[Suggestion]] = {}
        if all(node.tools or node.is_start or node.is_end for node in graph.nodes):
            return
        tools = seen_tools(self._runs)
        lacking = set(tools_without_step(graph, tools))
        for each in suggest(graph, tools) if lacking else ():
            if each.is_sure and each.tool and each.tool in lacking:
                self.by_tool.setdefault(each.tool.name, []).append(each)

    def edits(self, *tools: str) -> list[Edit]:
        """For these tools, or else for all. A locked step is left to a person."""
        return [
            bound(each.node, [tool], each.actor)
            for tool in tools or self.by_tool
            for each in self.by_tool.get(tool, ())
            if not each.node.locked
        ]

    def idea(self, edits: Sequence[Edit]) -> Idea:
        edited, lines = {edit.element.key for edit in edits}, []
        for tool, same in self.by_tool.items():
            if names := [*dict.fromkeys(f"“{s.node.name}”" for s in same if s.node.id in edited)]:
                names[_MOST_NAMED:] = ["others"] * bool(names[_MOST_NAMED:])
                lines.append(f"By its name, {tool} is the tool of {listed(names)}.")
        users = (run for run in self._runs if any(call.tool in self.by_tool for call in run.calls))
        return Idea(
            title=f"Bind {count(len(edits), 'step')} to the tools that runs call",
            rationale="\n".join(lines),
            edits=tuple(edits),
            runs=cite(users),
        )
