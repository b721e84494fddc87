"""Finds steps that go wrong unless another has come first."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from cairn.analysis.paths import alike
from cairn.evolution.statistical.training_stats import Contrast, Finding, TrainingStats
from cairn.graph.edits import add
from cairn.graph.model import Edge, Relation
from cairn.runs.model import Run

_SHARE_OF_GOOD_ATTEMPTS = 0.9  # in which a prerequisite must have come first


@dataclass(frozen=True)
class _Attempts:
    """The first tries at a step of runs that went and ended alike."""

    runs: list[Run]
    done: frozenset[str]
    went_wrong: bool  # the call failed, or the run did


def missing_prerequisites(stats: TrainingStats) -> Iterator[Finding]:
    """For each step, the one earlier step whose absence goes most clearly with failure."""
    for node_id, attempts in _first_attempts(stats).items():
        ruled = {rule.target for rule in stats.routes.prerequisites(node_id)}
        attempts = [attempt for attempt in attempts if ruled <= attempt.done]
        earlier = sorted(frozenset().union(*(attempt.done for attempt in attempts)) - ruled)
        findings = [f for first in earlier if (f := _finding(stats, node_id, first, attempts))]
        if findings:
            yield max(findings, key=lambda finding: finding.weight)


def _finding(
    stats: TrainingStats, node_id: str, first: str, attempts: list[_Attempts]
) -> Finding | None:
    early = [attempt for attempt in attempts if first not in attempt.done]
    wrong = [run for attempt in early if attempt.went_wrong for run in attempt.runs]
    all_wrong = sum(len(attempt.runs) for attempt in attempts if attempt.went_wrong)
    all_early, total = (sum(len(each.runs) for each in group) for group in (early, attempts))
    fine_without, all_fine = all_early - len(wrong), total - all_wrong
    contrast = Contrast(len(wrong), all_early, all_wrong - len(wrong), total - all_early)
    if fine_without > (1 - _SHARE_OF_GOOD_ATTEMPTS) * all_fine or not contrast.is_clear:
        return None
    if any((effect.better, effect.worse) == (node_id, first) for effect in stats.effects):
        return None  # among like runs, it is better skipped
    why = (
        f"Runs that tried {stats.name(node_id)} before {stats.name(first)} went wrong: {contrast}."
    )
    rule = Edge(source=node_id, target=first, relation=Relation.DEPENDS_ON)
    return Finding((add(rule),), why, wrong, 3 * contrast.excess)


def _first_attempts(stats: TrainingStats) -> dict[str, list[_Attempts]]:
    attempts = defaultdict(list)
    for visits, runs in alike(stats.paths):
        firsts = {visit.target: visit for visit in reversed(visits[:-1])}
        for failed in (False, True):
            if same := [run for run in runs if stats.failed(run) is failed]:
                for visit in firsts.values():
                    attempts[visit.target].append(
                        _Attempts(same, visit.done, failed or not visit.ok)
                    )
    return attempts
