"""Scores advice against recorded runs. It measures fit to past behaviour, and nothing more."""

from collections import defaultdict
from collections.abc import Iterator

from cairn.evolution.gate import Estimate, compare_all, estimate
from cairn.evolution.validation import Evidence, TaskScores, Validation
from cairn.graph.model import Graph
from cairn.guidance.advisor import Advisor
from cairn.guidance.routes import FINISH
from cairn.guidance.walk import Walk
from cairn.runs.model import Run
from cairn.runs.splits import Sample

COST_OF_AN_OPTION = 0.02  # why a graph with every edge does not win


class ReplayValidator:
    """A task's score is its credits less its blames, over its steps; no advice at all scores 0.

    A step's endorsement is 1/rank, less a little for each other step on offer. It is a credit
    where a successful run took the step, and a blame where the call failed.
    """

    evidence = Evidence.REPLAY
    margin = 0.01

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._runs_by_task: dict[str, list[Run]] = defaultdict(list)
        for run in sample.runs:
            if is_replayable(run, sample):
                self._runs_by_task[run.task_key].append(run)

    @property
    def task_count(self) -> int:
        return len(self._runs_by_task)

    def validate(self, base: Advisor, candidate: Advisor) -> Validation:
        tasks = tuple(
            TaskScores(
                task=task, base=self._score(base, runs), candidate=self._score(candidate, runs)
            )
            for task, runs in self._runs_by_task.items()
        )
        return Validation(
            evidence=self.evidence,
            comparison=compare_all([(task.base, task.candidate) for task in tasks]),
            base=estimate([task.base for task in tasks], floor=-1),
            candidate=estimate([task.candidate for task in tasks], floor=-1),
            tasks=tasks,
            measurable=_structure(base.graph) != _structure(candidate.graph),
        )

    def score(self, advisor: Advisor) -> Estimate:
        return estimate([self._score(advisor, runs) for runs in self._runs_by_task.values()], -1)

    def _score(self, advisor: Advisor, runs: list[Run]) -> float:
        marks = [mark for run in runs for mark in self._marks(advisor.begin(run.task), run)]
        return sum(marks) / len(marks)

    def _marks(self, walk: Walk, run: Run) -> Iterator[float]:
        successful = self._sample.succeeded(run)
        has_calls = bool(run.calls)
        for step in run.steps:
            # Where there are calls they are the measure, whatever else a graph binds.
            if step.tool or not has_calls:
                node = walk.trail.locate(step)
                sign = -1 if not step.ok else 1 if successful else 0
                yield sign * _endorsement(walk, node.id) if node and sign else 0
            walk.follow(step)
        yield _endorsement(walk, FINISH) if successful else 0


def is_replayable(run: Run, sample: Sample) -> bool:
    """Whether it shows anything to do or to avoid."""
    outcome = sample.succeeded(run)
    return outcome is not None and (outcome or not all(call.ok for call in run.calls))


def _endorsement(walk: Walk, key: str) -> float:
    keys = [option.key for option in walk.ranked()]
    if key not in keys:
        return 0
    return 1 / (keys.index(key) + 1) / (1 + COST_OF_AN_OPTION * (len(keys) - 1))


def _structure(graph: Graph) -> object:
    """All of a graph that decides which steps are offered: everything but its wording."""
    nodes = {
        node.id: (node.is_step and node.tool_slugs, node.is_start, node.patterns, node.phrases)
        for node in graph.nodes
    }
    return nodes, graph.edge_by_key.keys()
