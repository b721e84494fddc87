"""Chooses a project's source of evidence. Nothing else asks whether it is replay or an agent."""

from cairn.evolution.plan import AgentSettings
from cairn.gate.source import EvidenceSource, Readiness
from cairn.workspace.evolution import agents
from cairn.workspace.evolution.agent_runs import BudgetScope
from cairn.workspace.evolution.evidence.agent import AgentEvidence
from cairn.workspace.evolution.evidence.replay import ReplayEvidence
from cairn.workspace.project import Project


def source_for(
    project: Project, setup: AgentSettings | None = None, job: BudgetScope | None = None
) -> EvidenceSource:
    """The project's agent if it has one, and otherwise its logs."""
    setup = setup or agents.setup(project)
    return (
        AgentEvidence(project, setup, job or BudgetScope())
        if setup.agent
        else ReplayEvidence(project)
    )


def readiness(project: Project, rounds: int = 0) -> Readiness:
    return source_for(project).readiness(rounds)
