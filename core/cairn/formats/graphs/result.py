"""What every graph reader gives."""

from cairn.graph.model import Graph
from cairn.values import Value


class ReadGraph(Value):
    graph: Graph
    warnings: tuple[str, ...] = ()  # whatever the file holds that the graph does not
    completed: Graph | None = None  # the graph with what the file implies but does not draw
    implied: tuple[str, ...] = ()  # what `completed` adds, in words
