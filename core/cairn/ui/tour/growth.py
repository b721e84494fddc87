"""Plays the change from one graph to another, an edit at a time, on one layout."""

from dataclasses import replace

from cairn.graph.edits import Edit, diff
from cairn.graph.layout import lay_out
from cairn.graph.model import Edge, Graph
from cairn.graph.sentences import describe
from cairn.ui.canvas.scene import CHANGE_MARKS, Scene, change_scene, element_id


def frames(before: Graph, after: Graph) -> list[tuple[str, Scene]]:
    """The first is `before`. Each later one is said in a sentence; the last is `after`."""
    both = change_scene(before, after)
    layout = lay_out(both.graph)

    def top_down(edit: Edit) -> tuple[int, float, bool]:
        is_removal = edit.action == "remove"
        if not isinstance(element := edit.element, Edge):
            return (2 if is_removal else 0, 0, False)  # an edge needs its nodes
        return (1, layout.centres[element.source][1], is_removal)

    edits = sorted(diff(before, after), key=top_down)

    def scene(done: list[Edit], last: Edit | None = None) -> Scene:
        absent = {element_id(e.element) for e in edits if (e.action == "add") != (e in done)}
        absent -= {element_id(e.element) for e in edits if e.action == "update" or e is last}
        graph = Graph(
            nodes=tuple(node for node in both.graph.nodes if node.id not in absent),
            edges=tuple(edge for edge in both.graph.edges if element_id(edge) not in absent),
        )
        marks = {element_id(e.element): replace(CHANGE_MARKS[e.action], badge="") for e in done}
        marks |= {element_id(last.element): CHANGE_MARKS[last.action]} if last else {}
        return Scene(graph, marks, both.legend, layout)

    steps = [(describe(e, before, after), scene(edits[:n], e)) for n, e in enumerate(edits, 1)]
    return [("As it was drawn.", scene([])), *steps, ("As it is now.", scene(edits))]
