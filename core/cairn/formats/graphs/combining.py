"""What files make of a graph: in its place, or beside it as groups."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from cairn.errors import CairnError
from cairn.formats.graphs.reimport import laid_over
from cairn.formats.graphs.result import ReadGraph
from cairn.graph.adding import add_as_group, opening_title
from cairn.graph.checks import CONFIRM, require_sound
from cairn.graph.edits import apply, update
from cairn.graph.model import LONE_START, Graph


@dataclass(frozen=True)
class Part:
    """One file's share of an import."""

    file_name: str
    read: ReadGraph
    group: str = ""
    completes: bool = True  # whether to add what the file implies
    confirmed: Collection[str] = ()  # the nodes whose doubts a person has settled

    @property
    def graph(self) -> Graph:
        graph = (self.completes and self.read.completed) or self.read.graph
        settled = (node for node in graph.nodes if node.id in self.confirmed)
        edits = [
            update(node, metadata={k: v for k, v in node.metadata.items() if k != CONFIRM})
            for node in settled
        ]
        return apply(graph, edits) if edits else graph

    @property
    def group_name(self) -> str:
        """Unless one is given: the file's title, its first state's name, or its own name."""
        heading = opening_title(self.read.graph)
        stem = " ".join(PurePath(self.file_name).name.partition(".")[0].replace("_", " ").split())
        return self.group or self.read.title or heading or stem[:1].upper() + stem[1:]


def combined(current: Graph | None, parts: Sequence[Part], *, adds: bool) -> Graph:
    """Several files, or any that are added, each become a group."""
    for part in parts:
        try:
            require_sound(part.graph)
        except CairnError as error:
            raise CairnError(f"{part.file_name}: {error}") from error
    if len(parts) == 1 and not adds:
        return laid_over(current or Graph(), parts[0].graph, parts[0].read.holds)
    graph = current if adds and current else LONE_START
    for part in parts:
        graph = add_as_group(graph, part.graph, part.group_name)
    if adds or current is None:
        return graph
    held = [part.read.holds for part in parts if part.read.holds is not None]
    return laid_over(current, graph, frozenset.intersection(*held) - {"id"} if held else None)
