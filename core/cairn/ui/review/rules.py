"""What a proposal's rules would have caught and bothered, with the runs."""

import streamlit as st

from cairn.analysis.breaches import RuleRecord
from cairn.ui.runs.broken_rules import show_record
from cairn.ui.widgets import literal
from cairn.workspace.project import Project
from cairn.workspace.review import proposal_impact
from cairn.workspace.review.proposals import Proposal


def rules_in_training(project: Project, proposal: Proposal) -> bool:
    """Gives whether there are any."""
    found = proposal_impact.rules_in_training(project, proposal)
    for record in found:
        _rule(project, proposal, record, f"In training runs: {record.summary}")
    return bool(found)


def rules_held_out(project: Project, proposal: Proposal) -> None:
    for result, record in proposal_impact.rules_held_out(project, proposal):
        _rule(project, proposal, record, result.sentence)


def _rule(project: Project, proposal: Proposal, record: RuleRecord, counts: str) -> None:
    is_kept = proposal.candidate.graph.find(record.rule) is not None
    with st.container(border=True, gap="xsmall"):
        st.markdown(f"{'' if is_kept else 'Removed: '}**{literal(record.rule.sentence)}**")
        st.text(counts)
        show_record(project, record)
