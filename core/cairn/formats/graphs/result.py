"""What every graph reader gives."""

from cairn.graph.model import Graph
from cairn.values import Value

# What a file can hold, besides the fields of nodes and edges.
PREREQUISITES = "prerequisites"
RULES = "rules"


class Doubt(Value):
    """A sentence that may have been misread. Its node carries a note until a person confirms."""

    node: str
    where: str
    passage: str
    reading: str


class ReadGraph(Value):
    graph: Graph
    warnings: tuple[str, ...] = ()  # what the reader noticed that the graph does not hold
    completed: Graph | None = None  # the graph with what the file implies but does not draw
    implied: tuple[str, ...] = ()  # what `completed` adds, in words
    doubts: tuple[Doubt, ...] = ()
    title: str = ""
    # The fields that are empty if the file leaves them so; of others it is silent. None is all.
    holds: frozenset[str] | None = None
