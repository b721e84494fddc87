"""Seeded ways to spoil a graph, for controls and for tests of repair."""

import random

from cairn.graph.model import Edge, Graph, Relation


def shuffled(graph: Graph, seed: int) -> Graph:
    """The same nodes and texts, with the edges' targets dealt anew so that few or none stay."""
    chance = random.Random(seed)
    flows = [edge for edge in graph.edges if edge.is_flow]
    joined = {(edge.source, edge.target) for edge in flows}

    def deal() -> list[Edge]:
        targets = chance.sample([edge.target for edge in flows], len(flows))
        return [e.model_copy(update={"target": t}) for e, t in zip(flows, targets, strict=True)]

    deals = (deal() for _ in range(200))
    edges = min(deals, key=lambda dealt: sum((e.source, e.target) in joined for e in dealt))
    return Graph(nodes=graph.nodes, edges=tuple({edge.key: edge for edge in edges}.values()))


def corrupted(graph: Graph, seed: int, faults: int = 3) -> Graph:
    """Each fault drops, reverses or misdirects an edge, or makes it a backward prerequisite."""
    chance = random.Random(seed)
    steps = [node.id for node in graph.nodes if node.is_step]
    edges = dict(graph.edge_by_key)
    inner = [e for e in graph.edges if e.is_flow and e.source in steps and e.target in steps]
    for edge in chance.sample(inner, faults):
        fault = chance.choice(["drop", "reverse", "misdirect", "rule"])
        elsewhere = chance.choice([n for n in steps if n not in (edge.source, edge.target)])
        is_ruled = (edge.target, Relation.DEPENDS_ON, edge.source, 0) in edges
        if fault == "rule" and not is_ruled:
            wrong = Edge(source=edge.source, target=edge.target, relation=Relation.DEPENDS_ON)
            edges[wrong.key] = wrong
            continue
        del edges[edge.key]
        if fault == "reverse":
            wrong = Edge(source=edge.target, target=edge.source)
            edges.setdefault(wrong.key, wrong)
        elif fault == "misdirect":
            wrong = edge.model_copy(update={"target": elsewhere})
            edges.setdefault(wrong.key, wrong)
    return Graph(nodes=graph.nodes, edges=tuple(edges.values()))
