"""Mends a graph's paths in one idea.

Running an agent shows only large gains, and a run that needs three repairs still fails after two.
So the repairs go to the gate together. What good runs bear out is left as it is, with its words.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import combinations

import networkx as nx

from cairn.errors import CairnError
from cairn.evolution.statistical import habits, paths, prerequisites, pruning
from cairn.evolution.statistical.study import Finding, Study
from cairn.graph.checks import require_sound
from cairn.graph.edits import Edit, add, apply
from cairn.graph.model import Edge, Graph
from cairn.runs.model import Run
from cairn.runs.splits import Training

_MOST_PASSES = 12  # each can bring in steps that are reached only through the last one's
_COMMON_STEP = 0.08  # of good runs; rarer steps are left to ideas of their own
_MAIN_ROAD = 0.6  # of the good runs that reach its source
_CLEAR_MAJORITY = 2  # to one


def repairs(study: Study, allows: Callable[[Finding], bool]) -> tuple[Graph, list[Finding]]:
    made: list[Finding] = []
    for find in (
        _common_steps,
        pruning.wrong_rules,
        paths.missing_moves,
        habits.harmful_edges,
        wrong_side_roads,
        _prerequisites_that_paths_skip,
    ):
        for _ in range(_MOST_PASSES if find is _common_steps else 1):
            graph = study.graph
            for finding in sorted(filter(allows, find(study)), key=lambda each: -each.weight):
                with suppress(CairnError):  # it clashes with a weightier one
                    mended = apply(graph, [e for e in finding.edits if not _is_made(e, graph)])
                    require_sound(mended)
                    graph = mended
                    made.append(finding)
            if graph is study.graph:
                break
            study = Study(graph, study.training)
    return study.graph, made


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
    """An edge that most good runs take is not to blame for the failures that pass along it."""
    reached: dict[str, set[int]] = {}
    for (source, _), runs in study.good.runs.items():
        reached.setdefault(source, set()).update(map(id, runs))
    for finding in pruning.wrong_edges(study):
        edge = finding.edits[0].element
        assert isinstance(edge, Edge)
        target = "" if study.graph.node_by_id[edge.target].is_end else edge.target
        taken = study.good.support((edge.source, target))
        if taken <= _MAIN_ROAD * len(reached.get(edge.source, ())):
            yield finding


def _common_steps(study: Study) -> Iterator[Finding]:
    fewest = _COMMON_STEP * len(study.training.exemplary)
    return (f for f in paths.missing_steps(study) if len(set(map(id, f.runs))) >= fewest)


def _prerequisites_that_paths_skip(study: Study) -> Iterator[Finding]:
    flow = nx.DiGraph([(edge.source, edge.target) for edge in study.graph.edges if edge.is_flow])
    for finding in prerequisites.missing_prerequisites(study):
        rule = finding.edits[0].element
        assert isinstance(rule, Edge)
        around = nx.restricted_view(flow, [rule.target], [])
        if study.routes.origin in around and rule.source in nx.descendants(
            around, study.routes.origin
        ):
            yield finding


def _worked(run: Run) -> list[str]:
    return [step.tool for step in run.steps if step.tool and step.ok]


def _is_made(edit: Edit, graph: Graph) -> bool:
    elements = graph.node_by_id if edit.kind == "node" else graph.edge_by_key
    return edit == add(edit.element) and edit.element.key in elements
