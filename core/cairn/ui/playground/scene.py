"""Lights up the active node, its neighbourhood and the preplay path."""

from collections.abc import Iterator
from itertools import pairwise

from cairn.graph.layout import Layout, edge_id
from cairn.graph.model import Graph
from cairn.guidance.routes import FINISH, Option
from cairn.guidance.template import MOST_STEPS
from cairn.palette import Tone
from cairn.ui.canvas.scene import Mark, Scene, excerpt
from cairn.workspace.graphs.playground import AdvicePreview

_FAR = Mark(Tone.PLAIN, faded=True)
_DONE = Mark(Tone.PLAIN, "✓")
_THEN = Mark(Tone.STEP)


def preview_scene(
    preview: AdvicePreview, layout: Layout | None, whole: bool, show_plan: bool
) -> Scene:
    """Unless `whole`, it has only the suggested steps, which in a big graph lie far apart."""
    graph, advice, routes = preview.graph, preview.advice, preview.advisor.routes
    marks = dict.fromkeys([*graph.node_by_id, *map(edge_id, graph.edges)], _FAR)
    here = Mark(Tone.ACTIVE, "here", 4)
    if show_plan:
        line = Mark(Tone.UNSURE, width=3)
        keys = [routes.origin, *(step.node or "" for step in preview.plan)]
        for source, target in pairwise(keys):
            marks |= dict.fromkeys(_elements(routes.options(source).get(target)), line)
        for key in filter(None, keys[1:]):
            places = ", ".join(str(place) for place, each in enumerate(keys) if each == key)
            marks[key] = Mark(Tone.UNSURE, places, 3)
        legend = {"Preplay path, in order": Mark(Tone.UNSURE, "1", 3)}
        if advice.node in marks and marks[advice.node].badge:
            here = Mark(Tone.ACTIVE, f"{marks[advice.node].badge}: here", 4)
    else:
        marks |= dict.fromkeys(preview.done, _DONE)
        named = [step for step in advice.next if step.node or not step.tool][:MOST_STEPS]
        keys = list(dict.fromkeys(step.node or FINISH for step in named))
        for key in filter(None, keys):
            for option in routes.options(key).values():
                marks |= {each: _THEN for each in _elements(option) if each not in preview.done}
        for rank, key in reversed(list(enumerate(keys, 1))):
            way = list(_elements(preview.offered.get(key)))
            marks |= dict.fromkeys(way, Mark(Tone.GOOD, width=2.5))
            marks |= dict.fromkeys(_goals(preview, key), Mark(Tone.GOOD, str(rank), 2.5))
        legend = {
            "Suggested, by rank": Mark(Tone.GOOD, "1", 2.5),
            "After that": _THEN,
            "Done": _DONE,
        }
        if advice.node in keys:
            here = Mark(Tone.ACTIVE, f"{keys.index(advice.node) + 1}: here", 4)
    if advice.node:
        marks[advice.node] = here
    around = tuple(filter(None, [advice.node, *(n for key in keys for n in _goals(preview, key))]))
    if not whole:
        ways = {each for key in keys for each in _elements(preview.offered.get(key))}
        graph = _part(graph, {*around, *ways})
        legend = {"Suggested, by rank": legend["Suggested, by rank"]}
    return Scene(graph, marks, {"Active": Mark(Tone.ACTIVE, width=4)} | legend, layout, around)


def _part(graph: Graph, kept: set[str]) -> Graph:
    edges = (edge for edge in graph.edges if edge_id(edge) in kept)
    return excerpt((node for node in graph.nodes if node.id in kept), edges)


def _goals(preview: AdvicePreview, key: str) -> list[str]:
    """The node of a step or, for finishing, those in which it ends."""
    if key != FINISH:
        return [key]
    option = preview.offered.get(key)
    return [path[-1].target for path in (option.paths if option else ()) if path]


def _elements(option: Option | None) -> Iterator[str]:
    for path in option.paths if option else ():
        for edge in path:
            yield from (edge_id(edge), edge.target)
