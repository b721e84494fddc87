"""Moves edits onto a graph that has changed since they were made."""

from collections.abc import Iterable
from typing import Any

from cairn.errors import CairnError
from cairn.graph.edits import (
    EdgeEdit,
    Edit,
    NodeEdit,
    add,
    apply,
    diff,
    remove,
    remove_nodes,
    update,
)
from cairn.graph.model import Edge, Graph, Node
from cairn.values import Value


class Conflict(Value):
    """An edit that cannot be kept whole. It holds the losing text, so that none is lost."""

    mine: Edit
    theirs: Node | Edge | None  # what the new base has in that place

    def insisting(self, graph: Graph) -> list[Edit]:
        """The edits that put my side back, over whatever the graph now has there."""
        mine, there = self.mine.after, graph.find(self.mine.element)
        if mine is None and isinstance(there, Node):
            return remove_nodes(graph, [there.id])
        if mine is None:
            return [remove(there)] if there else []
        if there is not None:
            fields = self.mine.changed_fields or type(mine).model_fields
            return [update(there, **{name: getattr(mine, name) for name in fields})]
        ends = {mine.source, mine.target} if isinstance(mine, Edge) else set()
        if not ends <= graph.node_by_id.keys():
            raise CairnError("A node at one end of this edge is gone. Draw that node again first.")
        return [add(mine)]


class Rebased(Value):
    edits: tuple[Edit, ...]
    conflicts: tuple[Conflict, ...]


def rebase(edits: Iterable[Edit], onto: Graph) -> Rebased:
    """Merges a diff field by field. Where both sides changed one thing, the new base wins."""
    moved: list[tuple[Edit, Edit]] = []
    conflicts = []
    for edit in edits:
        theirs = onto.find(edit.element)
        merged, clashed = _merge(edit, theirs)
        if clashed:
            conflicts.append(Conflict(mine=edit, theirs=theirs))
        if merged != theirs:
            kind: Any = NodeEdit if edit.kind == "node" else EdgeEdit
            moved.append((edit, kind(before=theirs, after=merged)))

    # One side may have removed a node to which the other drew an edge.
    result = apply(onto, [new for _, new in moved])
    drawn_to = {
        end
        for edge in onto.edges
        if edge.key in result.edge_by_key
        for end in (edge.source, edge.target)
    }
    present = result.node_by_id.keys() | drawn_to
    kept = []
    for edit, new in moved:
        if new.kind == "node":
            dangles = new.after is None and new.element.id in drawn_to
        else:
            dangles = new.after is not None and not {new.after.source, new.after.target} <= present
        if dangles:
            conflicts.append(Conflict(mine=edit, theirs=onto.find(edit.element)))
        else:
            kept.append(new)
    return Rebased(edits=tuple(diff(onto, apply(onto, kept))), conflicts=tuple(conflicts))


def _merge(edit: Edit, theirs: Node | Edge | None) -> tuple[Node | Edge | None, bool]:
    """The element with both sides' changes, and whether any of mine had to give way."""
    if theirs in (edit.before, edit.after):
        return edit.after, False
    if theirs is None or edit.after is None:
        return theirs, True
    fields = type(theirs).model_fields
    before = (
        dict(edit.before)
        if edit.before
        else {name: field.get_default(call_default_factory=True) for name, field in fields.items()}
    )
    mine = {name: value for name, value in edit.after if value != before[name]}
    free = {
        name: value
        for name, value in mine.items()
        if getattr(theirs, name) in (before[name], value)
    }
    return theirs.model_copy(update=free), len(free) < len(mine)
