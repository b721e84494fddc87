"""Mends a graph's paths in one idea.

Running an agent shows only large gains, and a run that needs three repairs still fails after two.
So the repairs go to the gate together. What good runs bear out is left as it is, with its words.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import combinations

import networkx as nx

from cairn.analysis.paths import Move
from cairn.analysis.stages.finding import nodes_for_new_tools
from cairn.errors import CairnError
from cairn.evolution.statistical import paths, pruning
from cairn.evolution.statistical.study import Finding, Study
from cairn.graph.checks import require_sound
from cairn.graph.edits import Edit, add, apply, remove, remove_nodes
from cairn.graph.model import Edge, Graph
from cairn.graph.ownership import apply_learned, overruled
from cairn.guidance.routes import FINISH
from cairn.runs.model import Run
from cairn.runs.splits import Training
from cairn.text import count

_COMMON_STEP = 0.03  # of good runs; rarer steps are left to ideas of their own
_WORTH_AN_EDGE, _MAIN_ROAD = 0.4, 0.6  # of reliance
_CLEAR_MAJORITY = 2  # to one


def repairs(study: Study, allows: Callable[[Finding], bool]) -> tuple[Graph, list[Finding]]:
    start, made = study.graph, list[Finding]()
    for find in (
        _common_steps,
        pruning.wrong_rules,
        _main_moves,
        pruning.wrong_rules,  # again, as a new move can show what a rule holds back
        _edges_against_habit,
        _edges_with_a_better_way,
    ):
        graph = study.graph
        for finding in sorted(filter(allows, find(study)), key=lambda each: -each.weight):
            with suppress(CairnError):  # it clashes with a weightier one
                mended = apply_learned(graph, [e for e in finding.edits if not _holds(e, graph)])
                require_sound(mended)
                if finding.by_outcome or not overruled(graph, mended):
                    graph = mended
                    made.append(finding)
        if graph is not study.graph:
            study = Study(graph, study.training)
    graph = _without_strays(study.graph, start)
    return graph, [finding for finding in made if all(_holds(e, graph) for e in finding.edits)]


def without_detours(training: Training) -> Training:
    """Less the good runs that were lucky: they do one-off steps twice, or in a rare order."""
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


def wrong_side_roads(study: Study) -> Iterator[Finding]:
    """An edge that good runs rely on is not to blame for the failures that pass along it."""
    entries = _entries(study)
    for finding in pruning.wrong_edges(study):
        if _reliance(study, _move_of(finding, study), entries) <= _MAIN_ROAD:
            yield finding


def _edges_with_a_better_way(study: Study) -> Iterator[Finding]:
    """If no good run gets to its target at all, the fault may well lie further on."""
    entries = _entries(study)
    return (f for f in wrong_side_roads(study) if entries[_move_of(f, study)[1]])


def _common_steps(study: Study) -> Iterator[Finding]:
    good = study.training.exemplary
    fewest = max(study.support, math.ceil(_COMMON_STEP * len(good)))
    for node in nodes_for_new_tools(study.graph, good, fewest):
        users = [run for run in good if node.tools[0] in _worked(run)]
        why = f"{count(len(users), 'good run')} called {node.tools[0]}, which the graph lacks."
        yield Finding((add(node),), why, users, len(users))


def _main_moves(study: Study) -> Iterator[Finding]:
    """Those that good runs rely on, however rare their kind of task, and each node's commonest."""
    good, entries = study.good, _entries(study)
    moves = [move for move, _ in good.steps.most_common() if not study.is_against_habit(move)]
    onward = [move for move in reversed(moves) if move[0] != move[1]]
    commonest = {*{m[0]: m for m in onward}.values(), *{m[1]: m for m in onward}.values()}
    for move in moves:
        is_main = move in commonest or _reliance(study, move, entries) >= _WORTH_AN_EDGE
        if is_main and (finding := paths.missing_move(study, move)):
            yield finding


def _reliance(study: Study, move: Move, entries: Counter[str]) -> float:
    """Its share of good runs' ways out of its source or into its target, whichever is larger."""
    return max(study.good.share(move), study.good.steps[move] / max(1, entries[move[1]]))


def _entries(study: Study) -> Counter[str]:
    return Counter(target for _, target in study.good.steps.elements())


def _move_of(finding: Finding, study: Study) -> Move:
    edge = finding.edits[0].element
    assert isinstance(edge, Edge)
    return edge.source, FINISH if study.graph.node_by_id[edge.target].is_end else edge.target


def _edges_against_habit(study: Study) -> Iterator[Finding]:
    """Advice ranks steps by how usual they are, so a rare good habit needs the field clear."""
    if (habit := study.habit) and habit.move[1] in (options := study.routes.options(habit.move[0])):
        source, target = habit.move
        rivals = [o for key, o in options.items() if study.is_against_habit((source, key))]
        why = (
            f"For every 100 times that they did {study.name(source)}, good runs did "
            f"{study.name(habit.step)} {100 * habit.in_good:.0f} times, and failed runs "
            f"{100 * habit.in_failed:.0f}. So only {study.name(target)} is offered after it"
            + ("." if target == habit.step else ", which is the usual way there.")
        )
        edits = tuple(remove(option.path[0]) for option in rivals if len(option.path) == 1)
        yield Finding(edits, why, study.good.runs[habit.move], study.good.steps[habit.move], True)


def _without_strays(graph: Graph, start: Graph) -> Graph:
    """Less the new steps that no path leads to."""
    flow = nx.DiGraph([(edge.source, edge.target) for edge in graph.edges])
    flow.add_nodes_from(graph.node_by_id)
    reached = {*start.node_by_id}.union(*nx.bfs_layers(flow, list(start.node_by_id)))
    return apply(graph, remove_nodes(graph, graph.node_by_id.keys() - reached))


def _worked(run: Run) -> list[str]:
    return [step.tool for step in run.steps if step.tool and step.ok]


def _holds(edit: Edit, graph: Graph) -> bool:
    elements = graph.node_by_id if edit.kind == "node" else graph.edge_by_key
    return (edit.element.key in elements) == (edit.after is not None)
