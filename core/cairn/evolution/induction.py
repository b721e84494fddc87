"""Learns a whole graph from training runs."""

from collections.abc import Iterator

import networkx as nx

from cairn.analysis.effects import estimate_effects
from cairn.analysis.familiarity import find_precedents, moves_without_loops
from cairn.analysis.paths import Move, paths
from cairn.analysis.rules.mining import mine_rules
from cairn.analysis.stages.finding import find_stages, least_support, nodes_for_new_tools, unused_id
from cairn.analysis.traffic import Traffic
from cairn.errors import CairnError
from cairn.evolution.grouping import question, with_groups
from cairn.evolution.junctions import Junction, find_junctions
from cairn.evolution.pitfalls import effect_pitfalls
from cairn.graph.model import END, START, Edge, Graph, Node, NodeType, Relation
from cairn.graph.ownership import all_learned
from cairn.guidance.routes import FINISH, Routes
from cairn.runs.splits import Training

USUAL_SHARE = 0.03  # of the moves that leave a node; rarer ones get no edge
MAIN_PATH_SHARE = 0.3
_MOST_NODES = 300


def induce(
    training: Training,
    least_share: float = USUAL_SHARE,
    start: Node = START,
    *,
    junctions: bool = True,
    rules: bool = True,
) -> Graph:
    """A node for each stage and an edge for each usual move, in runs not known to have failed.

    A rare move gets an edge too if it clearly helps, or if the only successes on a kind of task
    made it. One that clearly hurts gets a pitfall. Rules come from what went wrong.
    """
    runs = training.exemplary
    support = least_support(runs)
    bare = Graph(nodes=(start,))
    steps = find_stages(bare, runs, support)[:_MOST_NODES]
    if not steps:
        raise CairnError(_why_nothing_is_learned(training))
    end = END.model_copy(update={"id": unused_id(bare, END.id)})
    known = Graph(nodes=(start, *steps, end))
    laid = paths(known, training.runs)
    precedents = [path.run for path in find_precedents(known, laid, training)]
    if rare := nodes_for_new_tools(known, precedents, 1)[: _MOST_NODES - len(steps)]:
        steps += rare
        known = Graph(nodes=(start, *steps, end))
        laid = paths(known, training.runs)
    traffic = Traffic.of(path for path in laid if training.succeeded(path.run) is not False)
    # A step that only failed runs take gets no node, but runs are warned of it.
    only_failed = nodes_for_new_tools(known, training.runs, support)[:_MOST_NODES]
    wide = Graph(nodes=(*known.nodes, *only_failed))
    laid = paths(wide, training.runs) if only_failed else laid
    effects = estimate_effects(laid, training.success_mark, training.customers, offered_only=False)
    clear = [effect for effect in effects if effect.is_clear]
    graph = Graph(nodes=(start, *(node for node in steps if traffic.exits[node.id]), end))
    by_traffic = [move for move, _ in traffic.steps.most_common()]
    usual = [
        m for m in by_traffic if traffic.support(m) >= support and traffic.share(m) >= least_share
    ]
    helpful = {(effect.position, effect.better) for effect in clear}
    helpful.update(*map(moves_without_loops, paths(known, precedents)))
    usual += [move for move in by_traffic if move in helpful and move not in usual]
    moves = _connected(usual, by_traffic, start.id)
    pitfalls = effect_pitfalls(clear, set(moves), Routes(wide).quoted_name)

    nodes = list(graph.nodes)
    edges: list[tuple[Edge, int]] = []
    found = find_junctions(moves, traffic, start.id) if junctions else []
    for number, junction in enumerate(found, 1):
        moves = [move for move in moves if move not in junction.moves or move in pitfalls]
        choices = [graph.node_by_id[target] for target in junction.targets if target]
        label = question(choices, taken={node.name for node in nodes})
        node_id = unused_id(graph, f"decision_{number}")
        nodes.append(Node(id=node_id, type=NodeType.REASONING, label=label))
        edges += _junction_edges(junction, node_id, end.id, traffic)
    edges += [
        (Edge(source=s, target=t or end.id, pitfalls=pitfalls.get((s, t), "")), traffic.steps[s, t])
        for s, t in moves
    ]
    busiest_first = sorted(edges, key=lambda pair: -pair[1])  # layout follows this order
    mined = tuple(record.rule for record in mine_rules(training)) if rules else ()
    whole = Graph(nodes=tuple(nodes), edges=tuple(edge for edge, _ in busiest_first), rules=mined)
    return all_learned(with_groups(whole, traffic))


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
