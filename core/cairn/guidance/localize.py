"""Finds the node that a step belongs to."""

from fnmatch import fnmatchcase

from cairn.graph.model import Node
from cairn.guidance.routes import Routes
from cairn.runs.model import Step, as_text
from cairn.text import slug

_MOST_HOPS = 4


class Localizer:
    def __init__(self, routes: Routes) -> None:
        self.routes = routes
        self._nodes_by_tool: dict[str, list[Node]] = {}
        for node in routes.graph.nodes:
            if node.tools or not (node.is_start or node.is_end):
                for tool in node.tool_slugs:
                    self._nodes_by_tool.setdefault(tool, []).append(node)

    def locate(self, step: Step, position: str) -> Node | None:
        """By tool and argument pattern; among several, the one nearest along the graph."""
        nodes = self._nodes_by_tool.get(slug(step.tool), []) if step.tool else []
        by_pattern = [node for node in nodes if node.patterns and _fits(step, node)]
        matches = by_pattern or [node for node in nodes if not node.patterns]
        if len(matches) < 2:
            return matches[0] if matches else None
        return self._nearest({node.id: node for node in matches}, position)

    def _nearest(self, matches: dict[str, Node], position: str) -> Node:
        frontier, seen = [position], set()
        for hop in range(_MOST_HOPS):
            frontier = [key for at in frontier for key in self.routes.options(at) if key]
            if found := next((key for key in frontier if key in matches), None):
                return matches[found]
            if hop == 0 and position in matches:
                return matches[position]
            frontier = [key for key in dict.fromkeys(frontier) if key not in seen]
            seen.update(frontier)
        return next(iter(matches.values()))


def _fits(step: Step, node: Node) -> bool:
    values = step.arguments.values() if isinstance(step.arguments, dict) else [step.arguments]
    texts = [as_text(value).strip() for value in values]
    return any(fnmatchcase(text, pattern) for text in texts for pattern in node.patterns)
