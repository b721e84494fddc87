"""Moves edits onto a graph that has changed since they were made."""

from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError, model_validator

from cairn.errors import CairnError
from cairn.graph.edits import (
    Edit,
    add,
    apply,
    diff,
    edit_between,
    remove,
    remove_nodes,
    update,
)
from cairn.graph.model import Edge, Element, Graph, Node
from cairn.graph.rules import Rule
from cairn.values import Value


class Conflict(Value):
    """An edit that cannot be kept whole. It holds the losing text, so that none is lost."""

    mine: Edit
    theirs: Element | None  # what the new base has in that place

    @model_validator(mode="before")
    @classmethod
    def _theirs_is_of_my_kind(cls, fields: Any) -> Any:
        """A stored rule has an id, and so would pass for a node."""
        theirs = fields.get("theirs") if isinstance(fields, dict) else None
        is_rule = isinstance(theirs, dict) and "check" in theirs
        return fields | {"theirs": Rule.model_validate(theirs)} if is_rule else fields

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
            moved.append((edit, edit_between(theirs, merged)))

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
            dangles = new.after is not None and not new.node_ids <= present
        if dangles:
            conflicts.append(Conflict(mine=edit, theirs=onto.find(edit.element)))
        else:
            kept.append(new)
    return Rebased(edits=tuple(diff(onto, apply(onto, kept))), conflicts=tuple(conflicts))


def _merge(edit: Edit, theirs: Element | None) -> tuple[Element | None, bool]:
    """The element with both sides' changes, and whether any of mine had to give way."""
    if theirs in (edit.before, edit.after):
        return edit.after, False
    if theirs is None or edit.after is None:
        return theirs, True
    if edit.kind == "rule" and edit.before is None:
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
    try:
        return theirs.model_validate(dict(theirs) | free), len(free) < len(mine)
    except ValidationError:  # each side's change is sound alone, but not with the other's
        return theirs, True
