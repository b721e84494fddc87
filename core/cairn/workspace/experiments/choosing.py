"""Which of an evolution's proposals autopilot tries on real traffic."""

from contextlib import suppress

from cairn.errors import CairnError
from cairn.evolution.memory import RejectionMemory, fingerprints_of
from cairn.gate.decision import GateOutcome
from cairn.graph.edits import diff
from cairn.graph.model import Graph
from cairn.graph.ownership import drops_a_safeguard, overruled
from cairn.store import experiments as stored_experiments
from cairn.workspace.evolution import evolutions
from cairn.workspace.graphs import live
from cairn.workspace.project import Project
from cairn.workspace.review import proposals, triage
from cairn.workspace.review.proposals import Proposal


def choose_proposal(project: Project, evolution_id: int) -> int | None:
    """The most promising, joined with every other that goes with it.

    A repair often takes several edits, none of which gains enough to show by itself.
    """
    current = live.required_version(project)
    base, tried = current.graph, RejectionMemory(current.graph)
    with project.read() as session:
        rejected = proposals.memory(session, project, base)
        earlier = stored_experiments.find(session, project_id=project.id, base_id=current.id)
    for row in earlier:
        edits = diff(base, proposals.get(project, row.proposal_id).candidate.graph)
        tried.hold_back(fingerprints_of(edits, base))

    def is_allowed(graph: Graph) -> bool:
        is_refused = overruled(base, graph) or drops_a_safeguard(base, graph)
        return not is_refused and not rejected.repeats(diff(base, graph), base)

    rounds = evolutions.get(project, evolution_id).rounds
    usable = [each for each in rounds if _may_help(each) and is_allowed(each.candidate.graph)]
    usable.sort(key=_promise, reverse=True)
    new = (
        each
        for each in usable
        if len(tried.repeats(edits := diff(base, each.candidate.graph), base)) < len(edits)
    )
    if (best := next(new, None)) is None:
        return None
    members, graph = [best.id], best.candidate.graph
    for other in usable:
        with suppress(CairnError):  # they conflict
            wider = triage.joined(project, [*members, other.id])
            if diff(graph, wider) and is_allowed(wider):
                members, graph = [*members, other.id], wider
    if len(members) == 1:
        return best.id
    joint = proposals.get(project, triage.combine(project, members))
    return joint.id if _may_help(joint) else best.id


def _may_help(proposal: Proposal) -> bool:
    gated = proposal.validation
    looks_harmful = gated and gated.measurable and gated.comparison.gain < 0 and gated.may_harm
    return proposal.is_waiting and not proposal.is_out_of_date and not looks_harmful


def _promise(proposal: Proposal) -> tuple[bool, int, bool, float]:
    """Those that passed come first, and among them the last, which holds the earlier ones."""
    gated = proposal.validation
    gain = gated.comparison.gain if gated and gated.measurable else 0
    has_passed, is_wording = proposal.outcome is GateOutcome.PASSED, gated and gated.abstained
    return has_passed, len(proposal.earlier or ()), not is_wording, gain
