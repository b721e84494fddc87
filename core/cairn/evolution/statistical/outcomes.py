"""Finds the edits that clear effects on outcomes call for."""

from collections.abc import Iterator

import networkx as nx

from cairn.evolution.pitfalls import effect_pitfalls
from cairn.evolution.statistical.paths import edits_for
from cairn.evolution.statistical.training_stats import Finding, TrainingStats
from cairn.graph.edits import remove, update
from cairn.graph.model import Edge

_WEIGHT = 10  # of a run saved, against a step whose advice merely fits
_WEIGHT_OF_A_WARNING = 0.05  # wording waits until the paths are right, since few gates can judge it


def helpful_moves(stats: TrainingStats) -> Iterator[Finding]:
    """However rare they are, and with any rule out of the way that demands the worse step."""
    wider = stats.widened
    for effect in stats.effects:
        source, target = move = effect.position, effect.better
        if source not in stats.graph.node_by_id:
            continue
        edits = () if target in stats.routes.options(source) else edits_for(stats, move)
        if not effect.when:
            edits += tuple(map(remove, _rules_that_lead_back(stats, target, effect.worse)))
        if edits:
            runs = f"From {stats.name(source)} to {wider.name(target)}: training runs"
            yield Finding(
                edits,
                effect.sentence(target, wider.name, runs=runs),
                wider.good.runs[move],
                _WEIGHT * effect.gain * effect.worse_runs,
                by_outcome=not effect.when,  # an edge would be offered to the other runs too
            )


def _rules_that_lead_back(stats: TrainingStats, better: str, worse: str) -> list[Edge]:
    """Those that would send a run which took the better step to the worse one after all."""
    flow = nx.DiGraph([(e.source, e.target) for e in stats.graph.edges if e.is_flow])
    flow.add_node(better)
    later = nx.descendants(nx.restricted_view(flow, [worse], []), better) | {better}
    return [
        e for e in stats.graph.edges if not e.is_flow and e.target == worse and e.source in later
    ]


def harmful_moves(stats: TrainingStats) -> Iterator[Finding]:
    options = {
        (position, key): option
        for position in {effect.position for effect in stats.effects} & {*stats.graph.node_by_id}
        for key, option in stats.routes.options(position).items()
        if len(option.path) == 1
    }
    for move, warning in effect_pitfalls(stats.effects, options, stats.widened.name).items():
        if not (edge := options[move].path[0]).pitfalls:
            runs = stats.bad.runs.get(move) or stats.good.runs[move]
            why = f"At {stats.name(move[0])}: {warning}"
            yield Finding((update(edge, pitfalls=warning),), why, runs, _WEIGHT_OF_A_WARNING)
