"""The approved-only boundary around high-risk nodes."""

from cairn.guidance.advice import Permission
from cairn.guidance.run_state import RunState
from cairn.runs.model import Step
from cairn.text import listed


def check_boundary(run_state: RunState, call: Step, warnings: list[str]) -> Permission:
    """A high-risk call must be on offer here, with its prerequisites done and no rule broken."""
    reason = _objection(run_state, call, warnings)
    return Permission(not reason, reason, warnings)


def _objection(run_state: RunState, call: Step, warnings: list[str]) -> str:
    nodes = run_state.localizer.matches(call)
    if call.arguments is None:  # it could be any of the tool's uses, so the riskiest counts
        told_by_arguments = (
            n for n in run_state.localizer.nodes_of(call.tool or "") if n.high_risk
        )
        nodes = [node for node in told_by_arguments if node.patterns or node.phrases] or nodes
    if not any(node.high_risk for node in nodes):
        return ""
    offered = run_state.offered()
    here = [node for node in nodes if node.id in offered]
    if any(not run_state.unmet(node.id, seen_only=True) for node in here):
        return f"{call.tool} is high-risk, and breaks a rule. {warnings[0]}" if warnings else ""
    name_of = run_state.routes.graph.name_of
    if unmet := run_state.unmet((here or nodes)[0].id, seen_only=True):
        first = listed(f"“{name_of(edge.target)}”" for edge in unmet)
        return f"{call.tool} is high-risk, and must wait for {first}."
    return f"{call.tool} is high-risk, and is not an approved step here."
