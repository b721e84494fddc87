"""Replays held-out runs under two advisors, for the fit of each and the effect of the change."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import scipy  # loads each of its parts on first use

from cairn.gate.evidence import Evidence
from cairn.gate.replay_effect import AdviceAtStep, EffectOfAdvice
from cairn.gate.replay_rules import RulesOnTrial
from cairn.gate.statistics import POWER, compare_all, estimate
from cairn.gate.validation import TaskScores, Validation
from cairn.graph.edits import diff, is_wording
from cairn.graph.model import Graph
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.advisor import Advisor
from cairn.guidance.routes import FINISH
from cairn.runs.model import Run, Step, succeeded
from cairn.runs.rates import ERROR_RATE

COST_OF_AN_OPTION = 0.02  # why a graph with every edge does not win
MOST_RUNS, MOST_RUNS_OF_A_TASK = 2_000, 20  # of a split; more would add little but time
_LARGEST_LIKELY_EFFECT = 0.8


@dataclass
class _Marks:
    base: float = 0
    candidate: float = 0
    steps: int = 0


def detectable_effect(tasks: int, error_rate: float = ERROR_RATE) -> float | None:
    """What is found four times in five, of a step that a quarter of the pass/fail runs take."""
    errors = float(scipy.special.ndtri(1 - error_rate) + scipy.special.ndtri(POWER))
    effect = errors * math.sqrt(0.25 / (0.25 * 0.75 * tasks)) + 4 / tasks if tasks else math.inf
    return effect if effect <= _LARGEST_LIKELY_EFFECT else None


def replay(
    runs: Iterable[Run],
    base: Advisor,
    candidate: Advisor,
    success_mark: float = 1.0,
    error_rate: float = ERROR_RATE,
) -> Validation:
    """Reads each run once, and keeps none.

    A task's fit is its credits less its blames, over its steps; no advice at all scores 0. A step
    is worth 1/rank, less a little for each other step on offer. That is a credit where a
    successful run took it, and a blame where the call failed.
    """
    marks: dict[str, _Marks] = defaultdict(_Marks)
    effect = EffectOfAdvice(success_mark, base.snapshot.records)
    rules = RulesOnTrial(diff(base.graph, candidate.graph), success_mark)
    for run in runs:
        if (is_good := succeeded(run.score, success_mark)) is None:
            continue
        task, has_calls = run.task_key, bool(run.calls)
        sessions = (AdviceSession(base, run.task), AdviceSession(candidate, run.task))
        shows_fit = is_good or not all(call.ok for call in run.calls)
        effect.begin(run, task)
        rules.read(run)
        for step in (*run.steps, None):
            # Where there are calls they are the measure, whatever else a graph binds.
            if step is None or step.tool or not has_calls:
                old, new = (_advised(advice_session, step) for advice_session in sessions)
                effect.note(old, new)
                if shows_fit:
                    sign = -1 if step and not step.ok else int(is_good)
                    marks[task].base += sign * _worth(old)
                    marks[task].candidate += sign * _worth(new)
                    marks[task].steps += 1
            if step:
                for advice_session in sessions:
                    advice_session.follow(step)
    tasks = [
        TaskScores(task=task, base=each.base / each.steps, candidate=each.candidate / each.steps)
        for task, each in marks.items()
    ]
    pairs = [(task.base, task.candidate) for task in tasks]
    found = effect.estimate(error_rate)
    return Validation(
        evidence=Evidence.REPLAY,
        comparison=found.comparison,
        measurable=found.is_measurable,
        differing=found.differing,
        differences=found.differences,
        may_harm=found.may_harm,
        rules=rules.result(error_rate),
        fit=compare_all(pairs, error_rate, _worst_change(base.graph, candidate.graph)),
        base=estimate([task.base for task in tasks], floor=-1),
        candidate=estimate([task.candidate for task in tasks], floor=-1),
        tasks=tuple(tasks),
    )


def _worst_change(base: Graph, candidate: Graph) -> float:
    """In the fit of a task unlike any that was held out.

    New ways take no step off the list, so that task is taken to have each step put down from
    first place to second. A removal or a new prerequisite could cost it everything.
    """
    edits = [edit for edit in diff(base, candidate) if not is_wording(edit)]
    only_adds_ways = all(
        edit.action == "add" and (edit.kind != "edge" or edit.element.is_flow) for edit in edits
    )
    return -0.5 if only_adds_ways else -1


def _advised(advice_session: AdviceSession, step: Step | None) -> AdviceAtStep:
    node = advice_session.run_state.locate(step) if step else None
    return AdviceAtStep(
        advice_session.run_state,
        advice_session.ranked(),
        node.id if node else None if step else FINISH,
    )


def _worth(advised: AdviceAtStep) -> float:
    keys = [each.option.key for each in advised.ranked]
    if advised.taken not in keys:
        return 0
    return 1 / (keys.index(advised.taken) + 1) / (1 + COST_OF_AN_OPTION * (len(keys) - 1))
