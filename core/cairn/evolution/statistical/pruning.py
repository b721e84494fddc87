"""Finds the edges and rules that go with failure, or that good runs ignore."""

from collections.abc import Iterator, Sequence

from cairn.analysis.paths import Move, Visit, alike
from cairn.evolution.statistical.study import Contrast, Finding, Study
from cairn.graph.edits import add, remove
from cairn.graph.model import Edge, EdgeKey
from cairn.runs.model import Run
from cairn.text import count

_FEWEST_FAILURES = 3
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
        # A step for hard cases goes with failure too, so like runs must be compared.
        if contrast.is_clear and (not fine or all(map(study.hurts, moves))):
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
        runs = [*failed.values(), *study.good.runs.get(back, ())]
        yield Finding(tuple(edits), why, runs, weight, by_outcome=len(failed) >= _FEWEST_FAILURES)


def wrong_rules(study: Study) -> Iterator[Finding]:
    """A prerequisite that most good runs do without, unless those that keep it do better."""
    for rule in study.graph.edges:
        if rule.is_flow or not study.graph.node_by_id[rule.target].is_step:
            continue
        kept, broke = list[Run](), list[Run]()
        for run, visits in study.paths:
            if first := next((v for v in visits if v.target == rule.source and v.ok), None):
                (kept if rule.target in first.done else broke).append(run)
        without = [run for run in broke if not study.failed(run)]
        good = len(without) + sum(not study.failed(run) for run in kept)
        with_it, without_it = ((sum(map(study.failed, runs)), len(runs)) for runs in (kept, broke))
        helps = Contrast(*without_it, *with_it).is_clear
        if len(without) >= study.support and len(without) > good / 2 and not helps:
            why = (
                f"{len(without)} of {count(good, 'good run')} did {study.name(rule.source)} "
                f"without {study.name(rule.target)} before it."
            )
            obeyed = _obeyed(study, rule)
            contrast = Contrast(sum(map(study.failed, obeyed)), len(obeyed), *without_it)
            hurts = contrast.is_clear or contrast.bad == contrast.of >= _FEWEST_FAILURES
            why += f" Runs that kept the rule failed more: {contrast}." * hurts
            yield Finding(
                (remove(rule),),
                why,
                without,
                len(without),
                hurts,
                worth_a_trial=len(without) == good,
            )


def _obeyed(study: Study, rule: Edge) -> list[Run]:
    """The runs that turned to the prerequisite first, even if they never got past it."""

    def obeys(visits: Sequence[Visit]) -> bool:
        first = next((v for v in visits if v.target in (rule.source, rule.target)), None)
        if first is None or first.target != rule.target:
            return False
        return rule.source in first.offered or any(v.target == rule.source for v in visits)

    return [run for visits, runs in alike(study.paths) if obeys(visits) for run in runs]


def _moves_by_edge(study: Study) -> dict[EdgeKey, list[Move]]:
    moves: dict[EdgeKey, list[Move]] = {}
    for source in dict.fromkeys([*study.good.exits, *study.bad.exits]):
        for key, option in study.routes.options(source).items():
            for edge in option.path:
                moves.setdefault(edge.key, []).append((source, key))
    return moves
