"""Where a project stands: how its live version came to score what it does, and what is undone."""

from dataclasses import dataclass

from cairn.gate import verdict_text
from cairn.gate.decision import GateOutcome
from cairn.gate.evidence import Evidence
from cairn.gate.statistics import Estimate
from cairn.records.proposals import Status
from cairn.records.versions import Version
from cairn.store import drafts, proposals, versions
from cairn.workspace.evolution import evolutions
from cairn.workspace.project import Project

_MOST_VERSIONS = 6


@dataclass(frozen=True)
class Trend:
    evidence: Evidence
    held_out: str  # the name of the split
    scores: dict[int, Estimate]  # by version number, oldest first; the last is the live one
    effect: str  # of the last change on outcomes, in words


def trend(project: Project, live: Version) -> Trend | None:
    """The test scores of the evolution that ended on it, or else the gate's on the way to it."""
    return _on_test_tasks(project, live) or _at_the_gate(project, live)


def _on_test_tasks(project: Project, live: Version) -> Trend | None:
    with project.read() as session:
        made_by = proposals.find(session, project.id, candidate_id=live.id)
    if not made_by or made_by[0].evolution_id is None:
        return None
    evolution = evolutions.get(project, made_by[0].evolution_id)
    # A reviewer's later decision can move an evolution's end away from the version that was scored.
    passed = [each for each in evolution.rounds if each.outcome is GateOutcome.PASSED]
    if not (
        evolution.test_before
        and evolution.test_after
        and passed
        and passed[-1].candidate.id == live.id
    ):
        return None
    scores = {evolution.base.number: evolution.test_before, live.number: evolution.test_after}
    return Trend(
        evolution.evidence, "test", scores, verdict_text.effect_on_test(evolution.test_effect)
    )


def _at_the_gate(project: Project, version: Version) -> Trend | None:
    """Back to the last change that was not scored, or was scored with other evidence."""
    scores: dict[int, Estimate] = {}
    evidence, effect = None, ""
    with project.read() as session:
        while len(scores) < _MOST_VERSIONS:
            rows = proposals.find(
                session, project.id, candidate_id=version.id, status=Status.APPROVED
            )
            stored = proposals.last_validation(session, rows[0].id) if rows else None
            if not stored or not (gated := stored.content).candidate.n:
                break
            if not gated.evidence.kind.is_held_out:
                break
            if gated.evidence is not (evidence := evidence or gated.evidence):
                break
            # Two gates may have read different tasks, and then their scores make no series.
            if scores.setdefault(version.number, gated.candidate) != gated.candidate:
                break
            effect = effect or verdict_text.headline(gated)
            version = versions.get(session, rows[0].base_id)
            scores[version.number] = gated.base
    return (
        Trend(evidence, "validation", dict(reversed(scores.items())), effect) if evidence else None
    )


def unpublished_edits(project: Project) -> int:
    """In this person's draft."""
    with project.read() as session:
        draft = drafts.of_person(session, project.id, project.person)
    return len(draft.state.edits) if draft else 0
