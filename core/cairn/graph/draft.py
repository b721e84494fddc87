"""One person's unpublished work on a version: edits, positions, and what can be undone."""

from collections.abc import Iterable, Mapping, Sequence

from cairn.graph.edits import Edit, apply, diff, invert
from cairn.graph.groups import place_new_groups
from cairn.graph.layout import Layout, Point, lay_out
from cairn.graph.model import Graph
from cairn.graph.rebase import Conflict, rebase
from cairn.graph.window import MOST_NODES_SHOWN, window
from cairn.values import Value

UNDO_DEPTH = 200
_BOX = (170, 80)  # the room that a node needs


class UndoStep(Value):
    """One step of undo or redo: edits to make, and positions to go back to."""

    edits: tuple[Edit, ...] = ()
    layout: Layout = Layout()


class DraftState(Value):
    """All that is stored of a draft, besides its base."""

    edits: tuple[Edit, ...] = ()
    layout: Layout = Layout()
    placed_by_hand: bool = False
    tidyings: int = 0
    undo: tuple[UndoStep, ...] = ()
    redo: tuple[UndoStep, ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    gestures: tuple[str, ...] = ()  # the ids of the latest, so that none is applied twice


class Draft:
    def __init__(self, base: Graph, state: DraftState) -> None:
        self.base = base
        self.state = state
        self.graph = apply(base, state.edits) if state.edits else base

    def edit(self, edits: Sequence[Edit], at: Mapping[str, Point] | None = None) -> None:
        """One step of undo. `at` moves nodes, or places new ones."""
        if edits or at:
            self.keep(placed_by_hand=self.state.placed_by_hand or bool(at))
            self._do(UndoStep(edits=tuple(edits), layout=Layout(centres=dict(at or {}))))

    def replace_graph(self, graph: Graph) -> None:
        if graph != self.graph:
            self._do(UndoStep(edits=tuple(diff(self.graph, graph))))
            self.place_new_nodes()

    def tidy(self) -> None:
        shown = self.state.layout.centres
        if self.is_windowed:
            self.show_around(
                tuple(node_id for node_id in shown if node_id in self.graph.node_by_id)
            )
        else:
            self._do(UndoStep(layout=lay_out(self.graph)))
            self.keep(placed_by_hand=False, tidyings=self.state.tidyings + 1)

    def undo(self) -> None:
        if self.state.undo:
            *earlier, last = self.state.undo
            self.keep(redo=(*self.state.redo, self._make(last)), undo=tuple(earlier))

    def redo(self) -> None:
        if self.state.redo:
            *later, first = self.state.redo
            self.keep(undo=(*self.state.undo, self._make(first)), redo=tuple(later))

    def move_onto(self, base: Graph) -> None:
        """Where the new base changed the same thing it wins, and the edit becomes a conflict."""
        rebased = rebase(self.state.edits, base)
        self.base, self.graph = base, apply(base, rebased.edits)
        self.keep(edits=rebased.edits, conflicts=(*self.state.conflicts, *rebased.conflicts))
        self.place_new_nodes()

    @property
    def is_windowed(self) -> bool:
        """A big graph is drawn one neighbourhood at a time: the nodes that have a position."""
        return len(self.graph.nodes) > MOST_NODES_SHOWN

    def show_around(self, node_ids: tuple[str, ...]) -> None:
        layout = lay_out(window(self.graph, node_ids))
        self.keep(layout=layout, placed_by_hand=False, tidyings=self.state.tidyings + 1)

    def place_new_nodes(self) -> None:
        """Beside their neighbours if the person has arranged the rest, and else all afresh."""
        centres = self.state.layout.centres
        new = [node.id for node in self.graph.nodes if node.id not in centres]
        if self.is_windowed:
            if len(new) == len(self.graph.nodes) or len(centres) > MOST_NODES_SHOWN:
                self.show_around(())
        elif new and self.state.placed_by_hand and 2 * len(new) <= len(self.graph.nodes):
            if (groups := place_new_groups(self.graph, self.state.layout)).centres:
                self._lay(groups)
                self.keep(tidyings=self.state.tidyings + 1)
            for node_id in (each for each in new if each not in groups.centres):
                self._lay(Layout(centres={node_id: self.free_spot_near(self._neighbours(node_id))}))
        elif new or not (self.state.placed_by_hand or self._is_fully_routed()):
            self._lay(lay_out(self.graph))
            self.keep(placed_by_hand=False, tidyings=self.state.tidyings + 1)

    def free_spot_near(self, node_ids: Iterable[str]) -> Point:
        """Below the first of them that has a position, or else below the whole graph."""
        centres = {
            n: at for n, at in self.state.layout.centres.items() if n in self.graph.node_by_id
        }
        lowest = max(centres.values(), key=lambda at: at[1], default=(0, 0))
        x, y = next((centres[n] for n in node_ids if n in centres), lowest)
        y += _BOX[1]
        while any(abs(x - cx) < _BOX[0] and abs(y - cy) < _BOX[1] for cx, cy in centres.values()):
            x += _BOX[0] / 2
        return x, y

    def keep(self, **fields: object) -> None:
        self.state = self.state.model_copy(update=fields)

    def _do(self, change: UndoStep) -> None:
        self.keep(undo=(*self.state.undo, self._make(change))[-UNDO_DEPTH:], redo=())

    def _make(self, change: UndoStep) -> UndoStep:
        """Makes as much of a change as still fits the graph, and gives the change back."""
        old = self.state.layout
        edits = rebase(change.edits, self.graph).edits if change.edits else ()
        if edits:
            self.graph = apply(self.graph, edits)
            self.keep(edits=tuple(diff(self.base, self.graph)))
        self._lay(change.layout)
        replaced = Layout(
            centres={n: old.centres[n] for n in change.layout.centres if n in old.centres},
            routes={e: old.routes[e] for e in change.layout.routes if e in old.routes},
        )
        return UndoStep(edits=tuple(invert(edits)), layout=replaced)

    def _lay(self, new: Layout) -> None:
        old = self.state.layout
        merged = {"centres": old.centres | new.centres, "routes": old.routes | new.routes}
        self.keep(layout=old.model_copy(update=merged))

    def _is_fully_routed(self) -> bool:
        return all(map(self.state.layout.route_of, self.graph.edges))

    def _neighbours(self, node_id: str) -> list[str]:
        before = [edge.source for edge in self.graph.edges if edge.target == node_id]
        return [*before, *(edge.target for edge in self.graph.edges_from(node_id))]
