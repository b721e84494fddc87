"""Learns a graph anew, around what people drew."""

from cairn.analysis.rules.mining import mine_rules
from cairn.evolution.binding import DrawnSteps
from cairn.evolution.grouping import with_groups_of
from cairn.evolution.induction import induce
from cairn.evolution.statistical.rules import noisy_rules
from cairn.graph.edits import apply, remove_nodes, without_unreached
from cairn.graph.model import Graph, Node
from cairn.graph.ownership import all_learned, apply_learned
from cairn.graph.ways_round import WaysRound
from cairn.guidance.routes import FINISH, Routes
from cairn.runs.splits import Training


def relearn(current: Graph, training: Training) -> Graph:
    """People's steps only gain their tools, and no learned edge leads round one of them."""
    current = apply_learned(current, DrawnSteps(current, training.exemplary).edits())
    edges = [edge for edge in current.edges if edge.key not in current.learned]
    ends = {end for edge in edges for end in (edge.source, edge.target)}
    nodes = [node for node in current.nodes if node.id not in current.learned or node.id in ends]
    # Agents that heed a rule stop making its mistake, so only good runs can speak against it.
    noisy = {record.rule.id for record in noisy_rules(current, training)}
    rules = tuple(rule for rule in current.rules if rule.id not in noisy)
    drawn = Graph(nodes=tuple(nodes), edges=tuple(edges), rules=rules)
    # A decision node stands for many moves, of which only some could be left out.
    learned = induce(training, junctions=not any(node.is_step for node in nodes), rules=False)
    locked = DrawnSteps(current, training.exemplary).by_tool  # all others are bound by now
    twins = [node.id for node in learned.nodes if locked.keys() & node.tools]
    learned = apply(learned, remove_nodes(learned, twins))
    learned = with_groups_of(learned, current)
    ids = {node.id: _counterpart(node, drawn) for node in learned.nodes}
    new_nodes = [node for node in learned.nodes if ids[node.id] not in drawn.node_by_id]
    routes, finish = Routes(drawn), {ids[node.id]: FINISH for node in learned.nodes if node.is_end}
    new_edges = [
        edge.model_copy(update={"source": source, "target": target})
        for edge in learned.edges
        for source, target in [(ids[edge.source], ids[edge.target])]
        if not drawn.edges_from(source) or finish.get(target, target) not in routes.options(source)
    ]
    theirs = all_learned(drawn).learned - current.learned
    rules += tuple(record.rule for record in mine_rules(training, known=rules))
    while True:
        all_edges = {edge.key: edge for edge in (*new_edges, *edges)}
        graph = Graph(nodes=(*nodes, *new_nodes), edges=tuple(all_edges.values()), rules=rules)
        graph = graph.with_learned(all_learned(graph).learned - theirs)
        ways = WaysRound(graph)
        if (kept := [edge for edge in new_edges if not ways.skipped_by(edge)]) == new_edges:
            starts = (node.id for node in graph.nodes if node.is_start)
            return without_unreached(graph, {*drawn.node_by_id, *starts})
        new_edges = kept


def _counterpart(node: Node, drawn: Graph) -> str:
    """The id of the drawn node that stands for the same thing, or else its own."""

    def is_same(other: Node) -> bool:
        if node.is_start or node.is_end:
            return (other.is_start, other.is_end) == (node.is_start, node.is_end)
        shares_a_tool = other.is_step and not other.tool_slugs.isdisjoint(node.tool_slugs)
        return shares_a_tool and other.patterns == node.patterns

    return next((other.id for other in drawn.nodes if is_same(other)), node.id)
