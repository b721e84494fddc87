"""Learns a whole graph from training runs."""

from collections.abc import Iterator, Sequence

import networkx as nx

from cairn.errors import CairnError
from cairn.evolution.junctions import Junction, find_junctions
from cairn.evolution.stages.commands import command_stages
from cairn.evolution.stages.talk import talk_stages
from cairn.evolution.traffic import (
    Move,
    Traffic,
    least_support,
    nodes_for_new_tools,
    unused_id,
    walks,
)
from cairn.graph.model import END, START, Edge, Graph, Node, NodeType, Relation
from cairn.guidance.routes import FINISH
from cairn.runs.model import Run
from cairn.runs.splits import Training
from cairn.text import listed

USUAL_SHARE = 0.03  # of the moves that leave a node; rarer ones get no edge
MAIN_PATH_SHARE = 0.3
_MOST_NODES = 300
_MOST_NAMED = 4
_RUNS_SAMPLED = 1_000  # to find stages in; their moves are counted in all runs
_FEW_CALLS = 0.2  # if no more than this share of runs calls a tool, messages make the stages


def induce(training: Training, least_share: float = USUAL_SHARE, start: Node = START) -> Graph:
    """A node for each stage and an edge for each usual move, in runs not known to have failed."""
    runs = training.exemplary
    support = least_support(runs)
    bare = Graph(nodes=(start,))
    steps = find_stages(bare, runs, support)[:_MOST_NODES]
    if not steps:
        raise CairnError(_why_nothing_is_learned(training))
    end = END.model_copy(update={"id": unused_id(bare, END.id)})
    traffic = Traffic.of(walks(Graph(nodes=(start, *steps, end)), runs))
    graph = Graph(nodes=(start, *(node for node in steps if traffic.exits[node.id]), end))
    by_traffic = [move for move, _ in traffic.steps.most_common()]
    usual = [
        m for m in by_traffic if traffic.support(m) >= support and traffic.share(m) >= least_share
    ]
    moves = _connected(usual, by_traffic, start.id)

    nodes = list(graph.nodes)
    edges: list[tuple[Edge, int]] = []
    for number, junction in enumerate(find_junctions(moves, traffic, start.id), 1):
        moves = [move for move in moves if move not in junction.moves]
        node_id, label = unused_id(graph, f"decision_{number}"), _name(junction, graph, traffic)
        nodes.append(Node(id=node_id, type=NodeType.REASONING, label=label))
        edges += _junction_edges(junction, node_id, end.id, traffic)
    edges += [(Edge(source=s, target=t or end.id), traffic.steps[s, t]) for s, t in moves]
    busiest_first = sorted(edges, key=lambda pair: -pair[1])  # layout follows this order
    return Graph(nodes=tuple(nodes), edges=tuple(edge for edge, _ in busiest_first))


def find_stages(graph: Graph, runs: Sequence[Run], fewest_runs: int) -> list[Node]:
    """New nodes for the runs' tools or, where those say too little, their commands or messages."""
    sample = runs[:: len(runs) // _RUNS_SAMPLED + 1]
    fewest_sampled = min(fewest_runs, least_support(sample))
    stages = command_stages(sample, fewest_sampled)
    if sum(bool(run.calls) for run in sample) <= _FEW_CALLS * len(sample):
        stages += talk_stages(sample, fewest_sampled)
    for stage in stages:
        name = unused_id(graph, f"call_{stage.id}" if stage.is_start else stage.id)
        label = f"Call {stage.id}" if stage.is_start else stage.label
        graph = Graph(nodes=(*graph.nodes, stage.model_copy(update={"id": name, "label": label})))
    named = graph.nodes[len(graph.nodes) - len(stages) :]
    return [*named, *nodes_for_new_tools(graph, runs, fewest_runs)]


def _why_nothing_is_learned(training: Training) -> str:
    if not training.runs:
        return "There are no training runs to learn from. Import some runs first."
    if not training.exemplary:
        return "Every training run failed, so none is worth imitating. Import successful runs."
    return (
        "No tool call or message recurs in the training runs. Import more runs, or draw the graph."
    )


def _connected(usual: list[Move], by_traffic: list[Move], origin: str) -> list[Move]:
    """Adds the commonest rare moves until each node lies on a path from the start to the end."""
    network = nx.DiGraph(usual)
    network.add_nodes_from((origin, FINISH))
    moves = list(usual)
    for reach, root, inner, outer in ((nx.descendants, origin, 0, 1), (nx.ancestors, FINISH, 1, 0)):
        while True:
            reached = reach(network, root) | {root}
            bridges = (m for m in by_traffic if m[inner] in reached and m[outer] not in reached)
            if (bridge := next(bridges, None)) is None:
                break
            network.add_edge(*bridge)
            moves.append(bridge)
    return moves


def _junction_edges(
    junction: Junction, node_id: str, end_id: str, traffic: Traffic
) -> Iterator[tuple[Edge, int]]:
    """Each with the number of steps that take it."""
    for source in junction.sources:
        edge = Edge(source=source, target=node_id, relation=Relation.CONVERGES_TO)
        yield edge, sum(traffic.steps[source, target] for target in junction.targets)
    for target in junction.targets:
        edge = Edge(source=node_id, target=target or end_id)
        yield edge, sum(traffic.steps[source, target] for source in junction.sources)


def _name(junction: Junction, graph: Graph, traffic: Traffic) -> str:
    """From the first words of its busiest targets, which in tool names are mostly verbs."""
    busiest = sorted(
        junction.targets, key=lambda t: -sum(traffic.steps[s, t] for s in junction.sources)
    )
    names = (graph.name_of(target) if target else END.label for target in busiest)
    verbs = list(dict.fromkeys(name.partition(" ")[0].lower() for name in names))
    return f"Decide: {listed(verbs[:_MOST_NAMED], 'or')}"
