"""Picks the reader or the writer for a graph file."""

from collections.abc import Callable

from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.formats.graphs import graph_json
from cairn.formats.graphs.result import ReadGraph
from cairn.graph.model import Graph
from cairn.text import listed

MAX_MEGABYTES = 50
WRITERS: dict[str, Callable[[Graph], str]] = {"json": graph_json.write}


def read_graph(file: File) -> ReadGraph:
    file.require_size(MAX_MEGABYTES)
    return graph_json.read(file)


def write_graph(graph: Graph, format_name: str) -> str:
    if format_name.lower() not in WRITERS:
        raise CairnError(f"There is no format “{format_name}”. Choose {listed(WRITERS, 'or')}.")
    return WRITERS[format_name.lower()](graph)
