"""Finds steps that go wrong unless another has come first."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from cairn.evolution.statistical.study import Contrast, Finding, Study
from cairn.graph.edits import add
from cairn.graph.model import Edge, Relation
from cairn.runs.model import Run

_SHARE_OF_GOOD_ATTEMPTS = 0.9  # in which a prerequisite must have come first


@dataclass(frozen=True)
class _Attempt:
    """A run's first try at a step."""

    run: Run
    done: frozenset[str]
    went_wrong: bool  # the call failed, or the run did


def missing_prerequisites(study: Study) -> Iterator[Finding]:
    """For each step, the one earlier step whose absence goes most clearly with failure."""
    for node_id, attempts in _first_attempts(study).items():
        ruled = {rule.target for rule in study.routes.prerequisites(node_id)}
        attempts = [attempt for attempt in attempts if ruled <= attempt.done]
        earlier = sorted(frozenset().union(*(attempt.done for attempt in attempts)) - ruled)
        findings = [f for first in earlier if (f := _finding(study, node_id, first, attempts))]
        if findings:
            yield max(findings, key=lambda finding: finding.weight)


def _finding(study: Study, node_id: str, first: str, attempts: list[_Attempt]) -> Finding | None:
    early = [attempt for attempt in attempts if first not in attempt.done]
    wrong = [attempt.run for attempt in early if attempt.went_wrong]
    all_wrong = sum(attempt.went_wrong for attempt in attempts)
    fine_without, all_fine = len(early) - len(wrong), len(attempts) - all_wrong
    contrast = Contrast(len(wrong), len(early), all_wrong - len(wrong), len(attempts) - len(early))
    if fine_without > (1 - _SHARE_OF_GOOD_ATTEMPTS) * all_fine or not contrast.is_clear:
        return None
    why = (
        f"Runs that tried {study.name(node_id)} before {study.name(first)} went wrong: {contrast}."
    )
    rule = Edge(source=node_id, target=first, relation=Relation.DEPENDS_ON)
    return Finding((add(rule),), why, wrong, 3 * contrast.excess)


def _first_attempts(study: Study) -> dict[str, list[_Attempt]]:
    attempts = defaultdict(list)
    for run, visits in study.walks:
        done: frozenset[str] = frozenset()
        tried = set()
        for visit in visits[:-1]:
            if visit.target not in tried:
                tried.add(visit.target)
                attempts[visit.target].append(
                    _Attempt(run, done, not visit.ok or study.failed(run))
                )
            if visit.ok:
                done |= {visit.target}
    return attempts
