"""One proposal on one screen: what changes, why, and how sure the evidence is."""

import streamlit as st

from cairn.graph.sentences import summarize
from cairn.text import count, shorten
from cairn.ui.canvas.component import show_canvas
from cairn.ui.canvas.scene import change_scene
from cairn.ui.experiments.starting import offer_experiment
from cairn.ui.review.decision import amend_dialog, decision
from cairn.ui.review.history import history_table
from cairn.ui.review.rules import rules_held_out, rules_in_training
from cairn.ui.review.verdict import held_out_tasks, outcome_badge, show_verdict
from cairn.ui.runs import run_links
from cairn.ui.session import link
from cairn.ui.widgets import bullets, change_list, heading, literal, local_time
from cairn.workspace.project import Project
from cairn.workspace.review import proposal_impact, proposals
from cairn.workspace.review.proposals import Proposal
from cairn.workspace.runs import run_records

_FIRST_SENTENCES = 3  # so that the reason is on the screen too


def show_proposal(project: Project, proposal_id: int) -> None:
    proposal = proposals.get(project, proposal_id)
    with st.container(horizontal=True, vertical_alignment="center"):
        link("review", project, "Queue", ":material/arrow_back:")
        heading(shorten(proposal.title, 120), 2)
        outcome_badge(proposal)
        if not proposal.is_waiting:
            st.badge(proposal.status.capitalize(), color="blue")
    drawing, side = st.columns([3, 2])
    with drawing:
        scene = change_scene(proposal.base.graph, proposal.candidate.graph)
        show_canvas(scene, f"proposal-{proposal.id}-{proposal.created_at}", "calc(100vh - 200px)")
    with side, st.container(gap="xsmall"):
        show_verdict(proposal)
        with st.container(border=True, gap="xsmall", key="what-and-why"):
            _what_and_why(proposal)
            for number in proposals.replaced_by(project, proposal_id):
                label = f"It replaces proposal {number}"
                link("review", project, label, ":material/history:", proposal=number)
        decision(project, proposal)
        with st.container(horizontal=True, vertical_alignment="center"):
            offer_experiment(project, proposal)
            if proposal.is_waiting and st.button(
                "Take some edits, or reword", type="tertiary", icon=":material/checklist:"
            ):
                amend_dialog(project, proposal)
            if proposal.evolution_id:
                label = f"Round {proposal.round} of evolution {proposal.evolution_id}"
                link(
                    "evolution",
                    project,
                    label,
                    ":material/trending_up:",
                    evolution=proposal.evolution_id,
                )
    _evidence(project, proposal)


def _what_and_why(proposal: Proposal) -> None:
    st.markdown(f"**{summarize(proposal.edits)}**")
    sentences = proposal.sentences
    bullets(sentences[:_FIRST_SENTENCES])
    if rest := sentences[_FIRST_SENTENCES:]:
        with st.expander(count(len(rest), "more edit"), type="compact"):
            change_list(rest)
    st.markdown("**Why**")
    bullets(proposal.rationale.splitlines() or ["No reason was given."])
    st.caption(literal(f"{proposal.author}, {local_time(proposal.created_at)}"))


def _evidence(project: Project, proposal: Proposal) -> None:
    names = ["Runs behind it", "Held-out tasks", "Advice before and after", "Discussion"]
    behind, tasks, advice, discussion = st.tabs(names)
    with behind:
        cited = run_records.by_numbers(project, proposal.runs)
        broken = proposal_impact.broken_paths(project, proposal)
        has_rules = rules_in_training(project, proposal)
        run_links(project, cited, 130)
        for rule, tally in broken:
            st.markdown(
                literal(f"{count(len(tally.runs), 'training run')} {rule}. {tally.outcomes}")
            )
            run_links(project, tally.runs[:5], 130)
        if not cited and not broken and not has_rules:
            st.write("This proposal cites no runs, and no training run goes against it.")
    with tasks:
        if proposal.was_tried:
            st.write("Its verdict comes from an experiment. Discussion has any earlier one.")
        elif proposal.validation:
            rules_held_out(project, proposal)
            held_out_tasks(project, proposal.validation)
        else:
            st.write("The gate has not scored this proposal.")
    with advice:
        changes = proposal_impact.advice_changes(project, proposal)
        for place, before, after in changes:
            heading(f"At “{place}”")
            for column, title, text in zip(
                st.columns(2, border=True), ("Before", "After"), (before, after), strict=True
            ):
                column.caption(title)
                column.text(text or "No advice.")
        if not changes:
            st.write("The advice reads the same around these edits.")
    with discussion:
        history_table(
            project, proposals.decisions(project, proposal_id=proposal.id)[::-1], links=False
        )
