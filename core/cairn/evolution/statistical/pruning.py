"""Finds the edges and rules that go with failure, or that good runs ignore."""

from collections.abc import Iterator

from cairn.evolution.statistical.study import Contrast, Finding, Study
from cairn.evolution.traffic import Move
from cairn.graph.edits import add, remove
from cairn.graph.model import Edge, EdgeKey
from cairn.text import count

_FEWEST_EXITS = 20  # before an edge that no good run took counts as unused


def wrong_edges(study: Study) -> Iterator[Finding]:
    """An edge is reversed if good runs go the other way, and otherwise removed."""
    for key, moves in _moves_by_edge(study).items():
        edge = study.graph.edge_by_key[key]
        sources = {source for source, _ in moves}
        failed, fine = (
            {id(run): run for move in moves for run in traffic.runs.get(move, ())}
            for traffic in (study.bad, study.good)
        )
        failed_here, fine_here = (
            {id(run) for move, runs in traffic.runs.items() if move[0] in sources for run in runs}
            for traffic in (study.bad, study.good)
        )
        taken = len(failed) + len(fine)
        others = len(failed_here) + len(fine_here) - taken
        contrast = Contrast(len(failed), taken, len(failed_here) - len(failed), others)
        way = f"from {study.name(edge.source)} to {study.name(edge.target)}"
        exits = sum(study.good.exits[source] for source in sources)
        back = (edge.target, edge.source)
        turn = study.good.support(back) >= study.support and not fine and edge.source != edge.target
        if contrast.is_clear and len(failed) > len(fine):
            why, weight = f"Runs that went {way} failed more: {contrast}.", 3 * contrast.excess
        elif not fine and (turn or exits >= _FEWEST_EXITS):
            why, weight = f"No good run went {way}, in {count(exits, 'chance')}.", exits / 20
        else:
            continue
        edits = [remove(edge)]
        if turn and edge.source not in study.routes.options(edge.target):
            edits.append(add(Edge(source=edge.target, target=edge.source, relation=edge.relation)))
            why += f" {count(study.good.support(back), 'good run')} went the other way."
            weight += study.good.steps[back]
        yield Finding(tuple(edits), why, [*failed.values(), *study.good.runs.get(back, ())], weight)


def wrong_rules(study: Study) -> Iterator[Finding]:
    """A prerequisite that most good runs do without."""
    for rule in study.graph.edges:
        if rule.is_flow or not study.graph.node_by_id[rule.target].is_step:
            continue
        orders = [
            (run, done)
            for run, visits in study.walks
            if not study.failed(run) and rule.source in (done := [v.target for v in visits if v.ok])
        ]
        without = [
            run for run, done in orders if rule.target not in done[: done.index(rule.source)]
        ]
        if len(without) >= study.support and len(without) > len(orders) / 2:
            why = (
                f"{len(without)} of {count(len(orders), 'good run')} did {study.name(rule.source)} "
                f"without {study.name(rule.target)} before it."
            )
            yield Finding((remove(rule),), why, without, len(without))


def _moves_by_edge(study: Study) -> dict[EdgeKey, list[Move]]:
    moves: dict[EdgeKey, list[Move]] = {}
    for source in dict.fromkeys([*study.good.exits, *study.bad.exits]):
        for key, option in study.routes.options(source).items():
            for edge in option.path:
                moves.setdefault(edge.key, []).append((source, key))
    return moves
