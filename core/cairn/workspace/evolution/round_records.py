"""What a round starts from, and how its result is stored."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from cairn.evolution.memory import Rejection, RejectionMemory, fingerprints_of
from cairn.evolution.refiner import MOST_RUNS_CITED, Idea
from cairn.gate.decision import GateOutcome
from cairn.graph.edits import diff
from cairn.records.history import Action
from cairn.records.proposals import ProposalSummary, Status
from cairn.records.versions import Version
from cairn.store import proposals as stored_proposals
from cairn.store import versions
from cairn.store.database import Session, save
from cairn.store.proposals import ProposalRow
from cairn.workspace.evolution import evolutions
from cairn.workspace.evolution.evolutions import Evolution, RoundBase
from cairn.workspace.project import Project
from cairn.workspace.review import decisions, proposals
from cairn.workspace.review.gating import PendingValidation


@dataclass(frozen=True)
class StartingPoint:
    evolution: Evolution
    round_base: RoundBase
    rejections: int  # in the project


def starting_point(project: Project, evolution: Evolution) -> StartingPoint:
    """Carried edits are left behind once a reviewer has rejected their like."""
    on = evolution.round_base
    with project.read() as session:
        rejections = len(stored_proposals.rejections(session, project.id))
        standing = proposals.memory(session, project, on.base.graph)
    if on.carried and standing.repeats(on.carried.edits, on.base.graph):
        on = replace(on, carried=None)
    return StartingPoint(evolution, on, rejections)


def memory(project: Project, base: Version, runs_stamp: int) -> RejectionMemory:
    """The rejections, and what was inconclusive on this base and would only be so again."""
    with project.read() as session:
        remembered = proposals.memory(session, project, base.graph)
        for row in _inconclusive_on_these_paths(session, project, base):
            last = stored_proposals.last_validation(session, row.id)
            if last is None or row.status is Status.REJECTED:
                continue
            waits_for_a_person = row.status is Status.WAITING and last.content.abstained
            if last.runs_stamp == runs_stamp or waits_for_a_person:
                remembered.hold_back(row.new_traces)
    return remembered


def _inconclusive_on_these_paths(
    session: Session, project: Project, base: Version
) -> Iterator[ProposalRow]:
    """New rules alone do not change what the same runs show about a step or an edge."""
    version: Version | None = base
    while version and all(edit.kind == "rule" for edit in diff(version.graph, base.graph)):
        yield from stored_proposals.find(
            session, project.id, base_id=version.id, outcome=GateOutcome.INCONCLUSIVE
        )
        version = versions.get(session, version.parent_id) if version.parent_id else None


def record(
    project: Project, start: StartingPoint, idea: Idea, gated: PendingValidation, author: str
) -> None:
    """Stores nothing if a reviewer has decided something since the round began."""
    with project.write() as session:
        now = evolutions.load(session, project, start.evolution.id)
        row = evolutions.find_row(session, project, now.id)
        row.pending = None
        rejections = len(stored_proposals.rejections(session, project.id))
        unchanged = (_statuses(now), rejections) == (_statuses(start.evolution), start.rejections)
        if now.is_running and unchanged:
            if gated.validation.base.n and start.round_base.base.id == now.base.id:
                row.start_score = row.start_score or gated.validation.base
            _add_round(session, project, now, start.round_base, idea, gated, author)


def _add_round(
    session: Session,
    project: Project,
    evolution: Evolution,
    on: RoundBase,
    idea: Idea,
    gated: PendingValidation,
    author: str,
) -> None:
    base, graph = on.base, gated.candidate.advisor.graph
    parts: list[Idea | ProposalSummary] = [on.carried, idea] if on.carried else [idea]
    title = "; ".join(dict.fromkeys(t for part in parts for t in part.title.split("; ")))
    candidate = versions.add(session, project.id, graph, base.id, author, title)
    row = ProposalRow(
        project_id=project.id,
        base_id=base.id,
        candidate_id=candidate.id,
        author=author,
        title=title,
        rationale="\n".join(part.rationale for part in parts),
        runs=tuple(dict.fromkeys(n for part in parts for n in part.runs))[-2 * MOST_RUNS_CITED :],
        evolution_id=evolution.id,
        round=len(evolution.rounds) + 1,
        builds_on_id=on.builds_on_id,
        new_traces=fingerprints_of(idea.edits, base.graph, on.graph),
    )
    stored, decision = gated.store(session, save(session, row), base, candidate)
    has_passed = decision.outcome is GateOutcome.PASSED
    if row.status is Status.REJECTED:  # less any carried edits, which did no worse alone
        rejection = Rejection(edits=idea.edits, traces=row.new_traces, by_gate=True)
        decisions.remember_rejection(session, row, rejection)
    if on.carried and (has_passed or decision.carries):
        carried = proposals.find_row(session, project, on.carried.id)
        why = f"Carried into proposal {row.id}"
        decisions.decide(session, carried, Status.SUPERSEDED, None, why)
    if not has_passed or not evolution.auto_approve:
        return
    if held := decisions.why_a_reason_is_needed(session, project, row):
        decisions.note(session, row, Action.COMMENTED, None, f"{held}, so a reviewer decides.")
    else:
        fitted = replace(gated.candidate, snapshot_id=stored.candidate_snapshot_id)
        why = f"Auto-approve, in an evolution started by {evolution.author}"
        decisions.go_live(session, project, row, candidate, fitted, why, None)


def _statuses(evolution: Evolution) -> list[Status]:
    return [proposal.status for proposal in evolution.rounds]
