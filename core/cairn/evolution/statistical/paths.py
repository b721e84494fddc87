"""Finds the moves and steps that good runs make and the graph lacks."""

from collections.abc import Iterator

from cairn.analysis.paths import Move
from cairn.analysis.stages.finding import unused_id
from cairn.evolution.statistical.training_stats import Contrast, Finding, TrainingStats
from cairn.gate.replay import COST_OF_AN_OPTION
from cairn.graph.edits import Edit, add
from cairn.graph.model import END, Edge, Graph
from cairn.guidance.routes import FINISH, NOWHERE
from cairn.text import count

_BREAK_EVEN_SHARE = 2 * COST_OF_AN_OPTION  # below it, one more option distracts more than it helps


def missing_moves(stats: TrainingStats) -> Iterator[Finding]:
    for move in stats.good.steps:
        is_usual = stats.good.share(move) >= _BREAK_EVEN_SHARE
        if is_usual and (finding := missing_move(stats, move)) and not stats.hurts(move):
            yield finding


def missing_move(stats: TrainingStats, move: Move) -> Finding | None:
    good, (source, target) = stats.good, move
    if source == NOWHERE or target in stats.routes.options(source):
        return None
    if good.support(move) < stats.support:
        return None
    # The ways that the graph offers out of the same step, or into the same one.
    drawn = [
        (start, end)
        for start, end in stats.good.steps | stats.bad.steps
        if (start == source or end == target) and end in stats.routes.options(start)
    ]
    return Finding(
        edits=edits_for(stats, move),
        why=f"{count(good.support(move), 'good run')} went from {stats.name(source)} to "
        f"{stats.name(target)} ({good.share(move):.0%} of the moves from there), "
        "which the graph does not offer.",
        runs=good.runs[move],
        weight=good.steps[move] - _BREAK_EVEN_SHARE * good.exits[source],
        by_outcome=Contrast(*stats.failures(drawn), *stats.failures([move])).is_clear,
    )


def missing_steps(stats: TrainingStats) -> Iterator[Finding]:
    """Each new node comes with the commonest ways into it and out of it."""
    graph, wider = stats.graph, stats.widened
    by_traffic = [move for move, _ in wider.good.steps.most_common()]
    for node in wider.graph.nodes[len(graph.nodes) :]:
        ways_in = [m for m in by_traffic if m[1] == node.id and m[0] in graph.node_by_id]
        if not (ways_in := [move for move in ways_in if not stats.hurts(move)]):
            continue
        users = [run for move in ways_in for run in wider.good.runs[move]]
        yield Finding(
            edits=edits_for(stats, ways_in[0]),
            why=f"{count(len(set(map(id, users))), 'good run')} called {node.tools[0]}, for which "
            f"the graph has no step; most often after {stats.name(ways_in[0][0])}.",
            runs=users,
            weight=sum(wider.good.steps[move] for move in ways_in),
        )


def edits_for(stats: TrainingStats, move: Move) -> tuple[Edit, ...]:
    """Those that offer a move and, if it leads to a new step, the commonest way on from there."""
    graph, wider, moves = stats.graph, stats.widened, [move]
    known, new = {*graph.node_by_id, FINISH}, list[str]()
    while (at := moves[-1][1]) not in known and at not in new:
        new.append(at)
        onward = [m for m, _ in wider.good.steps.most_common() if m[0] == at and m[1] not in new]
        moves += sorted(onward, key=lambda m: m[1] not in known)[:1]
    if not graph.edges_from(move[0]) and stats.good.support((move[0], FINISH)):
        moves.append((move[0], FINISH))  # a node with no edges offers to finish, and would stop
    nodes = (add(wider.graph.node_by_id[node_id]) for node_id in new)
    return (*nodes, *_edges_for(list(dict.fromkeys(moves)), graph))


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
