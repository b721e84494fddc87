"""Finds the edges and prerequisites that go with failure, or that good runs ignore."""

from collections.abc import Iterator, Sequence

from cairn.analysis.paths import Move, Visit, alike
from cairn.evolution.statistical.training_stats import Contrast, Finding, TrainingStats
from cairn.graph.edits import add, remove
from cairn.graph.model import Edge, EdgeKey
from cairn.runs.model import Run
from cairn.text import count

_FEWEST_FAILURES = 3
_FEWEST_EXITS = 20  # before an edge that no good run took counts as unused


def wrong_edges(stats: TrainingStats, for_an_agent: bool = False) -> Iterator[Finding]:
    """An edge is reversed if good runs go the other way, and otherwise removed."""
    for key, moves in _moves_by_edge(stats).items():
        edge = stats.graph.edge_by_key[key]
        sources = {source for source, _ in moves}
        failed, fine = (
            {id(run): run for move in moves for run in traffic.runs.get(move, ())}
            for traffic in (stats.bad, stats.good)
        )
        failed_here, fine_here = (
            {id(run) for move, runs in traffic.runs.items() if move[0] in sources for run in runs}
            for traffic in (stats.bad, stats.good)
        )
        taken = len(failed) + len(fine)
        others = len(failed_here) + len(fine_here) - taken
        contrast = Contrast(len(failed), taken, len(failed_here) - len(failed), others)
        way = f"from {stats.name(edge.source)} to {stats.name(edge.target)}"
        exits = sum(stats.good.exits[source] for source in sources)
        back = (edge.target, edge.source)
        turn = stats.good.support(back) >= stats.support and not fine and edge.source != edge.target
        # A step for hard cases goes with failure too. An agent's trial will tell; logs may not.
        is_suspect = len(failed) > len(fine) if for_an_agent else not fine
        if contrast.is_clear and (is_suspect or all(map(stats.hurts, moves))):
            why, weight = f"Runs that went {way} failed more: {contrast}.", 3 * contrast.excess
        elif not fine and (turn or exits >= _FEWEST_EXITS):
            why, weight = f"No good run went {way}, in {count(exits, 'chance')}.", exits / 20
        else:
            continue
        edits = [remove(edge)]
        if turn and edge.source not in stats.routes.options(edge.target):
            edits.append(add(Edge(source=edge.target, target=edge.source, relation=edge.relation)))
            why += f" {count(stats.good.support(back), 'good run')} went the other way."
            weight += stats.good.steps[back]
        runs = [*failed.values(), *stats.good.runs.get(back, ())]
        yield Finding(tuple(edits), why, runs, weight, by_outcome=len(failed) >= _FEWEST_FAILURES)


def wrong_prerequisites(stats: TrainingStats) -> Iterator[Finding]:
    """A prerequisite that most good runs do without, unless those that keep it do better."""
    for rule in stats.graph.edges:
        if rule.is_flow or not stats.graph.node_by_id[rule.target].is_step:
            continue
        kept, broke = list[Run](), list[Run]()
        for run, visits in stats.paths:
            if first := next((v for v in visits if v.target == rule.source and v.ok), None):
                (kept if rule.target in first.done else broke).append(run)
        without = [run for run in broke if not stats.failed(run)]
        good = len(without) + sum(not stats.failed(run) for run in kept)
        with_it, without_it = ((sum(map(stats.failed, runs)), len(runs)) for runs in (kept, broke))
        helps = Contrast(*without_it, *with_it).is_clear
        if len(without) >= stats.support and len(without) > good / 2 and not helps:
            why = (
                f"{len(without)} of {count(good, 'good run')} did {stats.name(rule.source)} "
                f"without {stats.name(rule.target)} before it."
            )
            obeyed = _obeyed(stats, rule)
            contrast = Contrast(sum(map(stats.failed, obeyed)), len(obeyed), *without_it)
            hurts = contrast.is_clear or contrast.bad == contrast.of >= _FEWEST_FAILURES
            why += f" Runs that kept the prerequisite failed more: {contrast}." * hurts
            yield Finding(
                (remove(rule),),
                why,
                without,
                len(without),
                hurts,
                worth_a_trial=len(without) == good,
            )


def _obeyed(stats: TrainingStats, rule: Edge) -> list[Run]:
    """The runs that turned to the prerequisite first, even if they never got past it."""

    def obeys(visits: Sequence[Visit]) -> bool:
        first = next((v for v in visits if v.target in (rule.source, rule.target)), None)
        if first is None or first.target != rule.target:
            return False
        return rule.source in first.offered or any(v.target == rule.source for v in visits)

    return [run for visits, runs in alike(stats.paths) if obeys(visits) for run in runs]


def _moves_by_edge(stats: TrainingStats) -> dict[EdgeKey, list[Move]]:
    moves: dict[EdgeKey, list[Move]] = {}
    for source in dict.fromkeys([*stats.good.exits, *stats.bad.exits]):
        for key, option in stats.routes.options(source).items():
            for edge in option.path:
                moves.setdefault(edge.key, []).append((source, key))
    return moves
