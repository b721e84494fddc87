"""Tells people's elements from learned ones, and finds the edits that overrule a person."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from cairn.graph.edits import Edit, apply, diff, is_wording, nodes_touched
from cairn.graph.model import TEXT_FIELDS, Edge, Element, Graph
from cairn.graph.sentences import name_element
from cairn.graph.ways_round import WaysRound


@dataclass(frozen=True)
class Overruled:
    element: Element  # as the person left it
    how: Literal["removes", "changes", "opens a way round"]

    @property
    def is_way_round(self) -> bool:
        return self.how == "opens a way round"

    def sentence(self, graph: Graph) -> str:
        return f"It {self.how} {name_element(self.element, graph)}."

    def words(self, graph: Graph) -> list[str]:
        """What the person wrote on it, and for a step, on the edges that lead to it."""
        into = [e for e in graph.edges if e.target == self.element.key]
        written = [self.element, *(edge for edge in into if edge.key not in graph.learned)]
        texts = (getattr(each, field, "") for each in written for field in TEXT_FIELDS)
        return list(dict.fromkeys(filter(None, texts)))


def overruled(base: Graph, candidate: Graph) -> list[Overruled]:
    found = [
        Overruled(edit.before, "changes" if edit.after else "removes")
        for edit in diff(base, candidate)
        if edit.before and edit.before.key not in base.learned and not _only_adds(edit)
    ]
    opened = WaysRound(candidate, base).every() - WaysRound(base).every()
    skipped = sorted({step for _, step in opened} & candidate.node_by_id.keys())
    return found + [Overruled(base.node_by_id[step], "opens a way round") for step in skipped]


def _only_adds(edit: Edit) -> bool:
    """A pitfall or a tool where there was none takes nothing from what a person wrote."""
    fields = set(edit.changed_fields)
    is_new = not any(getattr(edit.before, field) for field in fields)
    return is_new and fields in ({"pitfalls"}, {"tools"}, {"tools", "actor"})


def apply_learned(graph: Graph, edits: Sequence[Edit]) -> Graph:
    """What a refiner adds is learned, and what it changes stays whose it was.

    A way round a person's step is the exception. It goes live only with a reviewer's reason or
    an agent's results, and from then on it stands beside the person's path as an equal.
    """
    changed = apply(graph, edits)
    ways = WaysRound(changed, graph)
    added = [edit.element for edit in edits if graph.find(edit.element) is None]
    learned = [new.key for new in added if not isinstance(new, Edge) or not ways.skipped_by(new)]
    return changed.with_learned(graph.learned.union(learned))


def all_learned(graph: Graph) -> Graph:
    return graph.with_learned({element.key for element in graph.elements})


def with_owners_of(graph: Graph, *sources: Graph) -> Graph:
    """An element is learned if the first of the sources that has it, unchanged, says so."""
    owners = ((e.key, next((s for s in sources if s.find(e) == e), graph)) for e in graph.elements)
    return graph.with_learned({key for key, owner in owners if key in owner.learned})


def drops_a_safeguard(base: Graph, candidate: Graph) -> bool:
    """Whether a high-risk step loses one of its prerequisites or rules, or its mark."""
    risky = [node.id for node in base.nodes if node.high_risk and node.id in candidate.node_by_id]
    weakened = (e for e in diff(base, candidate) if e.kind == "rule" and e.before)
    if any(not is_wording(e) and nodes_touched(e, base).intersection(risky) for e in weakened):
        return True
    return any(
        not candidate.node_by_id[node].high_risk
        or any(not e.is_flow and candidate.find(e) is None for e in base.edges_from(node))
        for node in risky
    )
