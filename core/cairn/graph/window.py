"""The part of a big graph that is shown at one time."""

import networkx as nx

from cairn.graph.model import Graph

MOST_NODES_SHOWN = 600  # a bigger graph is shown by neighbourhood
WINDOW_SIZE = 80


def window(graph: Graph, around: tuple[str, ...] = ()) -> Graph:
    """The whole graph or, if it is big, the nodes nearest to these along edges either way."""
    if len(graph.nodes) <= MOST_NODES_SHOWN:
        return graph
    network = nx.Graph([(edge.source, edge.target) for edge in graph.edges])
    network.add_nodes_from(graph.node_by_id)
    layers = nx.bfs_layers(network, list(around) or [(graph.start or graph.nodes[0]).id])
    kept = set([node_id for layer in layers for node_id in layer][:WINDOW_SIZE])
    return Graph(
        nodes=tuple(node for node in graph.nodes if node.id in kept),
        edges=tuple(edge for edge in graph.edges if edge.source in kept and edge.target in kept),
    )
