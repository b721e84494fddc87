"""Finds the moves and steps that good runs make and the graph lacks."""

from collections.abc import Iterator

from cairn.evolution.replay import COST_OF_AN_OPTION
from cairn.evolution.statistical.study import Finding, Study
from cairn.evolution.traffic import Move, nodes_for_new_tools, unused_id
from cairn.graph.edits import Edit, add, apply
from cairn.graph.model import END, Edge, Graph
from cairn.guidance.routes import FINISH, NOWHERE
from cairn.text import count

_BREAK_EVEN_SHARE = 2 * COST_OF_AN_OPTION  # below it, one more option distracts more than it helps


def missing_moves(study: Study) -> Iterator[Finding]:
    for move in study.good.steps:
        if study.good.share(move) >= _BREAK_EVEN_SHARE and (finding := missing_move(study, move)):
            yield finding


def missing_move(study: Study, move: Move) -> Finding | None:
    good, (source, target) = study.good, move
    if source == NOWHERE or target in study.routes.options(source):
        return None
    if good.support(move) < study.support:
        return None
    edits = _edges_for([move], study.graph)
    if not study.graph.edges_from(source) and good.steps[source, FINISH]:
        # A node with no edges offers to finish, and would stop doing so.
        edits += tuple(e for e in _edges_for([(source, FINISH)], study.graph) if e not in edits)
    return Finding(
        edits=edits,
        why=f"{count(good.support(move), 'good run')} went from {study.name(source)} to "
        f"{study.name(target)} ({good.share(move):.0%} of the moves from there), "
        "which the graph does not offer.",
        runs=good.runs[move],
        weight=good.steps[move] - _BREAK_EVEN_SHARE * good.exits[source],
    )


def missing_steps(study: Study) -> Iterator[Finding]:
    """Each new node comes with the commonest ways into it and out of it."""
    graph, runs = study.graph, study.training.exemplary
    new_nodes = nodes_for_new_tools(graph, runs, study.support)
    if not new_nodes:
        return
    wider = Study(apply(graph, map(add, new_nodes)), study.training)
    by_traffic = [move for move, _ in wider.good.steps.most_common()]
    known = {*graph.node_by_id, FINISH}
    for node in new_nodes:
        ways_in = [m for m in by_traffic if m[1] == node.id and m[0] in graph.node_by_id]
        ways_out = [m for m in by_traffic if m[0] == node.id and m[1] in known]
        if not ways_in:
            continue
        users = [run for move in ways_in for run in wider.good.runs[move]]
        yield Finding(
            edits=(add(node), *_edges_for([ways_in[0], *ways_out[:1]], graph)),
            why=f"{count(len(set(map(id, users))), 'good run')} called {node.tools[0]}, for which "
            f"the graph has no step; most often after {study.name(ways_in[0][0])}.",
            runs=users,
            weight=sum(wider.good.steps[move] for move in ways_in),
        )


def _edges_for(moves: list[Move], graph: Graph) -> tuple[Edit, ...]:
    end = next((node for node in graph.nodes if node.is_end), None)
    edits = []
    if end is None:
        end = END.model_copy(update={"id": unused_id(graph, END.id)})
        if any(target == FINISH for _, target in moves):
            edits.append(add(end))
    return (
        *edits,
        *(add(Edge(source=source, target=target or end.id)) for source, target in moves),
    )
