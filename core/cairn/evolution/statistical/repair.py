"""Fixes a graph's paths in one idea.

Running an agent shows only large gains, and fixing some faults gains nothing until all are fixed.
So the fixes go to the gate together. What good runs use is left as it is, with its words.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import combinations

from cairn.analysis.paths import Move
from cairn.errors import CairnError
from cairn.evolution.statistical import paths, pruning
from cairn.evolution.statistical.training_stats import Finding, TrainingStats
from cairn.graph.checks import require_sound
from cairn.graph.edits import Edit, add, remove, without_unreached
from cairn.graph.model import Edge, Graph
from cairn.graph.ownership import apply_learned, overruled
from cairn.guidance.routes import FINISH
from cairn.runs.model import Run
from cairn.runs.splits import Training
from cairn.text import count

_COMMON_STEP = 0.03  # of good runs; rarer steps are left to ideas of their own
_WORTH_AN_EDGE, _MAIN_EDGE = 0.4, 0.6  # of reliance
_CLEAR_MAJORITY = 2  # to one


def repairs(stats: TrainingStats, allows: Callable[[Finding], bool]) -> tuple[Graph, list[Finding]]:
    start, made = stats.graph, list[Finding]()
    for find in (
        _common_steps,
        pruning.wrong_prerequisites,
        _main_moves,
        pruning.wrong_prerequisites,  # again, as a new move can show what one holds back
        _edges_against_habit,
        _edges_with_a_better_way,
    ):
        graph = stats.graph
        for finding in sorted(filter(allows, find(stats)), key=lambda each: -each.weight):
            with suppress(CairnError):  # it clashes with a weightier one
                fixed = apply_learned(graph, [e for e in finding.edits if not _holds(e, graph)])
                require_sound(fixed)
                if finding.by_outcome or not overruled(graph, fixed):
                    graph = fixed
                    made.append(finding)
        if graph is not stats.graph:
            stats = TrainingStats(graph, stats.training)
    graph = without_unreached(stats.graph, start.node_by_id)
    return graph, [finding for finding in made if all(_holds(e, graph) for e in finding.edits)]


def without_unusual_successes(training: Training) -> Training:
    """Less the unusual successes: those that do one-off steps twice, or in a rare order."""
    good = [_worked(run) for run in training.exemplary]
    uses = Counter(tool for tools in good for tool in tools)
    users = Counter(tool for tools in good for tool in set(tools))
    one_off = {tool for tool in uses if uses[tool] < 1.5 * users[tool]}
    pairs = [set(combinations([t for t in tools if t in one_off], 2)) for tools in good]
    order = Counter(pair for each in pairs for pair in each)
    detours = {
        id(run)
        for run, each in zip(training.exemplary, pairs, strict=True)
        if any(a == b or order[b, a] > _CLEAR_MAJORITY * order[a, b] for a, b in each)
    }
    if len(detours) == len(good):
        return training
    return Training((run for run in training.runs if id(run) not in detours), training.success_mark)


def wrong_rare_edges(stats: TrainingStats) -> Iterator[Finding]:
    """An edge that good runs rely on is not to blame for the failures that pass along it."""
    entries = _entries(stats)
    for finding in pruning.wrong_edges(stats, for_an_agent=True):
        if _reliance(stats, _move_of(finding, stats), entries) <= _MAIN_EDGE:
            yield finding


def _edges_with_a_better_way(stats: TrainingStats) -> Iterator[Finding]:
    """If no good run gets to its target at all, the fault may well lie further on."""
    entries = _entries(stats)
    return (f for f in wrong_rare_edges(stats) if entries[_move_of(f, stats)[1]])


def _common_steps(stats: TrainingStats) -> Iterator[Finding]:
    good = stats.training.exemplary
    fewest = max(stats.support, math.ceil(_COMMON_STEP * len(good)))
    for node in stats.new_steps(fewest):
        users = [run for run in good if node.tools[0] in _worked(run)]
        why = f"{count(len(users), 'good run')} called {node.tools[0]}, which the graph lacks."
        yield Finding((add(node),), why, users, len(users))


def _main_moves(stats: TrainingStats) -> Iterator[Finding]:
    """Those that good runs rely on, however rare their kind of task, and each node's commonest."""
    good, entries = stats.good, _entries(stats)
    moves = [move for move, _ in good.steps.most_common() if not stats.is_against_habit(move)]
    onward = [move for move in reversed(moves) if move[0] != move[1]]
    commonest = {*{m[0]: m for m in onward}.values(), *{m[1]: m for m in onward}.values()}
    for move in moves:
        is_main = move in commonest or _reliance(stats, move, entries) >= _WORTH_AN_EDGE
        if is_main and (finding := paths.missing_move(stats, move)):
            yield finding


def _reliance(stats: TrainingStats, move: Move, entries: Counter[str]) -> float:
    """Its share of good runs' ways out of its source or into its target, whichever is larger."""
    return max(stats.good.share(move), stats.good.steps[move] / max(1, entries[move[1]]))


def _entries(stats: TrainingStats) -> Counter[str]:
    return Counter(target for _, target in stats.good.steps.elements())


def _move_of(finding: Finding, stats: TrainingStats) -> Move:
    edge = finding.edits[0].element
    assert isinstance(edge, Edge)
    return edge.source, FINISH if stats.graph.node_by_id[edge.target].is_end else edge.target


def _edges_against_habit(stats: TrainingStats) -> Iterator[Finding]:
    """Advice ranks steps by how usual they are, so a rare good habit needs the field clear."""
    if (habit := stats.habit) and habit.move[1] in (options := stats.routes.options(habit.move[0])):
        source, target = habit.move
        rivals = [o for key, o in options.items() if stats.is_against_habit((source, key))]
        why = (
            f"For every 100 times that they did {stats.name(source)}, good runs did "
            f"{stats.name(habit.step)} {100 * habit.in_good:.0f} times, and failed runs "
            f"{100 * habit.in_failed:.0f}. So only {stats.name(target)} is offered after it"
            + ("." if target == habit.step else ", which is the usual way there.")
        )
        edits = tuple(remove(option.path[0]) for option in rivals if len(option.path) == 1)
        yield Finding(edits, why, stats.good.runs[habit.move], stats.good.steps[habit.move], True)


def _worked(run: Run) -> list[str]:
    return [step.tool for step in run.steps if step.tool and step.ok]


def _holds(edit: Edit, graph: Graph) -> bool:
    return (graph.find(edit.element) is None) == (edit.after is None)
