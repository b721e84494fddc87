"""Makes a long queue quick: benefit and risk, duplicates and conflicts, and one joint approval."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

from cairn.errors import CairnError
from cairn.evolution.memory import RejectionMemory, traces_of
from cairn.gate.decision import GateOutcome
from cairn.graph.checks import require_sound
from cairn.graph.edits import apply, diff, touches_lock
from cairn.graph.ownership import with_owners_of
from cairn.graph.rebase import rebase
from cairn.store.proposals import Status
from cairn.text import count, listed
from cairn.workspace import decisions, live, proposals, proposing, review
from cairn.workspace.project import Project
from cairn.workspace.proposals import Proposal
from cairn.workspace.rights import ForbiddenError, Right


@dataclass
class Waiting:
    proposal: Proposal
    duplicates: list[int] = field(default_factory=list)
    conflicts: list[int] = field(default_factory=list)

    @property
    def benefit(self) -> tuple[float, float]:
        """The gain in outcomes on held-out tasks, and then in fit. 0 where it is not known."""
        if (validation := self.proposal.validation) is None:
            return 0, 0
        fit = validation.fit.gain if validation.fit else 0
        return validation.comparison.gain if validation.measurable else 0, fit

    @property
    def risks(self) -> dict[str, int]:
        """In words, each with its weight."""
        proposal, validation = self.proposal, self.proposal.validation
        graphs = (proposal.base.graph, proposal.candidate.graph)
        risky = {node.id for graph in graphs for node in graph.nodes if node.high_risk}
        removals = sum(edit.action == "remove" for edit in proposal.edits)
        loss = (
            -validation.comparison.interval[0] * 100 if validation and validation.measurable else 0
        )
        weights = {
            "touches a high-risk step": 10 * any(risky & edit.node_ids for edit in proposal.edits),
            "changes a locked part": 10 * any(map(touches_lock, proposal.edits)),
            "overrules a person": 10 * proposal.is_challenge,
            "not validated": 5 * (validation is None),
            f"may cost {count(round(loss), 'point')}": max(0, round(loss)),
            f"removes {count(removals, 'element')}": min(removals, 5),
        }
        return {risk: weight for risk, weight in weights.items() if weight}

    @property
    def risk(self) -> int:
        return sum(self.risks.values())


def queue(project: Project) -> list[Waiting]:
    """Oldest first."""
    waiting = [Waiting(proposal) for proposal in proposals.find(project, Status.WAITING)]
    for first, second in combinations(waiting, 2):
        a, b = first.proposal, second.proposal
        if a.row.id in {row.id for row in b.earlier or ()}:
            continue
        if _repeats(a, b) or _repeats(b, a):
            first.duplicates.append(b.row.id)
            second.duplicates.append(a.row.id)
        elif _clash(a, b):
            first.conflicts.append(b.row.id)
            second.conflicts.append(a.row.id)
    return waiting


def _repeats(part: Proposal, whole: Proposal) -> bool:
    """Whether one has no edit that the other lacks, whatever their ids and small rewordings."""
    if len(part.edits) > len(whole.edits):
        return False
    memory = RejectionMemory(part.base.graph)
    memory.hold_back(traces_of(whole.edits, whole.base.graph))
    return len(memory.repeats(part.edits, part.base.graph)) == len(part.edits)


def _clash(a: Proposal, b: Proposal) -> bool:
    touched = {node_id for edit in a.edits for node_id in edit.node_ids}
    if not any(touched & edit.node_ids for edit in b.edits):
        return False
    with_a = apply(b.base.graph, rebase(a.edits, b.base.graph).edits)
    return bool(rebase(b.edits, with_a).conflicts)


def approve_together(project: Project, proposal_ids: Sequence[int], reason: str = "") -> Proposal:
    """Joins proposals into one, which is validated once and makes one version.

    It goes live if the gate passes it, or with a reason unless it scores worse. Else it waits.
    """
    project.require(Right.DECIDE)
    if not proposal_ids:
        raise CairnError("Choose the proposals to approve.")
    joint_id = proposal_ids[0] if len(set(proposal_ids)) == 1 else _combine(project, proposal_ids)
    outcome = proposals.get(project, joint_id).row.outcome
    if outcome is GateOutcome.PASSED or (reason.strip() and outcome is not GateOutcome.REJECTED):
        review.approve(project, joint_id, reason)
    return proposals.get(project, joint_id)


def _combine(project: Project, proposal_ids: Sequence[int]) -> int:
    current = live.required_version(project)
    chosen = [proposals.get(project, proposal_id) for proposal_id in proposal_ids]
    ids = sorted({*proposal_ids, *(row.id for each in chosen for row in each.earlier or ())})
    members = [proposals.get(project, proposal_id) for proposal_id in ids]
    graph = current.graph
    for member in members:
        rebased = rebase(member.edits, graph)
        if rebased.conflicts:
            raise CairnError(
                f"Proposal {member.row.id} conflicts with the live version or with another of "
                "those chosen. Leave it out, and decide on it by itself."
            )
        graph = apply(graph, rebased.edits)
    require_sound(graph)
    graph = with_owners_of(graph, current.graph, *(member.candidate.graph for member in members))
    if not diff(current.graph, graph):
        raise CairnError("The live version already has all of these edits.")
    title = f"Proposals {listed(map(str, ids))} together"
    rationale = "\n".join(f"{m.row.title}. {m.row.rationale}".strip() for m in members)
    runs = tuple(dict.fromkeys(number for m in members for number in m.row.runs[:3]))
    with project.write(Right.DECIDE) as session:
        for proposal_id in ids:
            row = decisions.waiting_row(session, project, proposal_id)
            if decisions.is_barred(session, project, row):
                raise ForbiddenError(f"Leave out proposal {row.id}. {decisions.OWN_WORK}")
        joint = proposing.add_proposal(session, project, current, graph, title, rationale, runs)
        joint.combines = tuple(ids)
        joint.writers = tuple(name for member in members for name in member.row.writers)
    proposing.validate_if_new(project, joint.id)
    return joint.id
