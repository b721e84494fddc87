"""Makes a long queue quick: benefit and risk, duplicates and conflicts, and one joint approval."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

from cairn.errors import CairnError
from cairn.evolution.memory import RejectionMemory, fingerprints_of
from cairn.gate.decision import GateOutcome
from cairn.graph.checks import require_sound
from cairn.graph.edits import apply, diff, nodes_touched, touches_lock
from cairn.graph.model import Graph
from cairn.graph.ownership import with_owners_of
from cairn.graph.rebase import rebase
from cairn.records.proposals import Status
from cairn.store import proposals as stored_proposals
from cairn.text import count, listed
from cairn.workspace.graphs import live
from cairn.workspace.project import Project
from cairn.workspace.review import decisions, gating, proposals, proposing, reviewing
from cairn.workspace.review.proposals import Proposal
from cairn.workspace.team.rights import ForbiddenError, Right


@dataclass
class Waiting:
    proposal: Proposal
    duplicates: list[int] = field(default_factory=list)
    conflicts: list[int] = field(default_factory=list)
    repeats: list[int] = field(default_factory=list)  # rejected; also by what it builds on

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
        touched = {n for edit in proposal.edits for n in nodes_touched(edit, graphs[1])}
        removals = sum(edit.action == "remove" for edit in proposal.edits)
        loss = (
            -validation.comparison.interval[0] * 100 if validation and validation.measurable else 0
        )
        weights = {
            "touches a high-risk step": 10 * bool(risky & touched),
            "changes a locked part": 10 * any(map(touches_lock, proposal.edits)),
            "overrules a person": 10 * proposal.is_challenge,
            "repeats a rejected edit": 10 * bool(self.repeats),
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
    own = {each.proposal.id: each.proposal.repeats for each in waiting}
    for each in waiting:
        rows = (*(each.proposal.earlier or ()), each.proposal)
        each.repeats = sorted({number for row in rows for number in own[row.id]})
    for first, second in combinations(waiting, 2):
        a, b = first.proposal, second.proposal
        if a.id in {row.id for row in b.earlier or ()}:
            continue
        if _repeats(a, b) or _repeats(b, a):
            first.duplicates.append(b.id)
            second.duplicates.append(a.id)
        elif _clash(a, b):
            first.conflicts.append(b.id)
            second.conflicts.append(a.id)
    return waiting


def _repeats(part: Proposal, whole: Proposal) -> bool:
    """Whether one has no edit that the other lacks, whatever their ids and small rewordings."""
    if len(part.edits) > len(whole.edits):
        return False
    memory = RejectionMemory(part.base.graph)
    memory.hold_back(fingerprints_of(whole.edits, whole.base.graph))
    return len(memory.repeats(part.edits, part.base.graph)) == len(part.edits)


def _clash(a: Proposal, b: Proposal) -> bool:
    touched = {node_id for edit in a.edits for node_id in edit.node_ids}
    keys = {edit.element.key for edit in a.edits}
    if not any(touched & edit.node_ids or edit.element.key in keys for edit in b.edits):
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
    joint_id = proposal_ids[0]
    if len(set(proposal_ids)) > 1:
        joint_id = combine(project, proposal_ids, reason)
    outcome = proposals.get(project, joint_id).outcome
    if outcome is GateOutcome.PASSED or (reason.strip() and outcome is not GateOutcome.REJECTED):
        reviewing.approve(project, joint_id, reason)
    return proposals.get(project, joint_id)


def _members(project: Project, proposal_ids: Sequence[int]) -> list[Proposal]:
    """Each after the waiting ones that it builds on."""
    members: dict[int, Proposal] = {}
    with project.read() as session:

        def take(row: proposals.AnyProposal) -> None:
            if row.id not in members:
                if under := proposals.rests_on(session, project, row):
                    take(under)
                members[row.id] = proposals.load(session, project, row)

        for proposal_id in sorted(proposal_ids):
            take(decisions.waiting_row(session, project, proposal_id))
    return list(members.values())


def joined(project: Project, proposal_ids: Sequence[int]) -> Graph:
    """The live graph with all of their edits."""
    return _joined(live.required_version(project).graph, _members(project, proposal_ids))


def _joined(base: Graph, members: Sequence[Proposal]) -> Graph:
    graph = base
    for member in members:
        rebased = rebase(member.edits, graph)
        if rebased.conflicts:
            raise CairnError(
                f"Proposal {member.id} conflicts with the live version or with another of "
                "those chosen. Leave it out, and decide on it by itself."
            )
        graph = apply(graph, rebased.edits)
    require_sound(graph)
    return with_owners_of(graph, base, *(member.candidate.graph for member in members))


def combine(project: Project, proposal_ids: Sequence[int], reason: str = "") -> int:
    """The id of one proposal that holds them all."""
    members = _members(project, proposal_ids)
    current, ids = live.required_version(project), sorted(each.id for each in members)
    graph, refined = _joined(current.graph, members), current.graph
    for member in members:
        refined = apply(refined, rebase(member.edits_by_a_refiner, refined).edits)
    if not reason.strip() and (again := [str(m.id) for m in members if m.repeats]):
        raise CairnError(
            f"Proposal {listed(again)} repeats edits that were rejected, "
            "so approving it needs a reason."
        )
    if not diff(current.graph, graph):
        raise CairnError("The live version already has all of these edits.")
    title = f"Proposals {listed(map(str, ids))} together"
    rationale = "\n".join(f"{m.title}. {m.rationale}".strip() for m in members)
    runs = tuple(dict.fromkeys(number for m in members for number in m.runs[:3]))
    with project.write(Right.DECIDE) as session:
        for proposal_id in ids:
            row = decisions.waiting_row(session, project, proposal_id)
            if decisions.is_barred(session, project, row):
                raise ForbiddenError(f"Leave out proposal {row.id}. {decisions.OWN_WORK}")
        for row in stored_proposals.find(
            session, project.id, base_id=current.id, status=Status.WAITING
        ):
            if row.combines == tuple(ids):  # asking again must not buy another validation
                return row.id
        joint = proposing.add_proposal(session, project, current, graph, title, rationale, runs)
        joint.combines = tuple(ids)
        joint.writers = tuple(name for member in members for name in member.writers)
        joint.refiner_edits = tuple(diff(current.graph, refined))
    if gating.is_free(project):
        gating.validate(project, joint.id)
    return joint.id
