"""The gate's word on a proposal."""

from collections.abc import Sequence
from typing import Literal

import streamlit as st

from cairn.gate import verdict_text
from cairn.gate.decision import GateOutcome
from cairn.gate.validation import Difference, TaskScores, Validation
from cairn.text import shorten
from cairn.ui.session import link
from cairn.ui.widgets import bullets, literal
from cairn.workspace.graphs import element_stats
from cairn.workspace.project import Project
from cairn.workspace.review.proposals import Proposal

Colour = Literal["green", "red", "orange", "gray"]
_BADGES: dict[GateOutcome | None, tuple[str, Colour, str]] = {
    GateOutcome.PASSED: ("Passed the gate", "green", "check"),
    GateOutcome.REJECTED: ("Ended worse", "red", "close"),
    GateOutcome.INCONCLUSIVE: ("Inconclusive", "orange", "question_mark"),
    None: ("Not validated", "gray", "remove"),
}
_MOST_TASKS = 15
_MOST_OVERRULED = 3


def outcome_badge(proposal: Proposal) -> None:
    text, colour, icon = _BADGES[proposal.outcome]
    if validation := proposal.validation:
        if validation.must_pass.broken:
            text = "Breaks a must-pass task"
        elif proposal.is_challenge and proposal.outcome is not GateOutcome.REJECTED:
            text, colour, icon = "Challenge", "orange", "front_hand"
        elif validation.abstained:
            text = "Not measurable"
        elif proposal.outcome is GateOutcome.PASSED and validation.verdict != "better":
            is_fit = validation.fit and validation.fit.verdict == "better"
            text = "Passed on fit" if is_fit else "Passed as simpler"
            if not is_fit and validation.rules and validation.rules.verdict == "better":
                text = "Passed on its warnings"
        elif proposal.outcome is GateOutcome.REJECTED and validation.verdict != "worse":
            text = "Warns wrongly"
    elif proposal.is_challenge:
        text, colour, icon = "Challenge, not validated", "orange", "front_hand"
    st.badge(text, color=colour, icon=f":material/{icon}:")


def show_verdict(proposal: Proposal) -> None:
    if not (validation := proposal.validation):
        if proposal.overruling:
            _challenge(proposal, ())
        return
    st.markdown(f"**{literal(verdict_text.headline(validation))}**")
    if proposal.gates_reason:
        st.write(proposal.gates_reason)
    if proposal.overruling:
        _challenge(proposal, validation.differences)
    elif validation.measurable:
        bullets(map(verdict_text.difference, validation.differences[:1]))
    if figures := verdict_text.figures(validation):
        st.caption(figures, help=validation.evidence.kind.meaning)


def _challenge(proposal: Proposal, differences: Sequence[Difference]) -> None:
    theirs, evidence = st.columns(2, border=True, gap="xsmall")
    with theirs, st.container(gap="xxsmall"):
        st.caption("What it overrules, and what a person wrote there")
        for sentence, words in proposal.overruling[:_MOST_OVERRULED]:
            st.text(sentence)
            for text in words:
                st.markdown(f"> {literal(text)}")
        if more := proposal.overruling[_MOST_OVERRULED:]:
            st.caption(f"And {len(more)} more, among the edits below.")
    with evidence, st.container(gap="xxsmall"):
        st.caption("The evidence")
        lines = [*map(verdict_text.difference, differences)]
        for line in lines or proposal.rationale.splitlines()[:_MOST_OVERRULED]:
            st.text(line)


def held_out_tasks(project: Project, validation: Validation) -> None:
    if validation.abstained:
        st.write(verdict_text.headline(validation))
        return
    score = validation.evidence.kind.score
    bullets(map(verdict_text.difference, validation.differences))
    st.caption(
        f"{score.capitalize()} before: {verdict_text.points(validation.base)}. "
        f"After: {verdict_text.points(validation.candidate)}. {validation.evidence.kind.meaning} "
        "These tasks are held out: an edit made to suit them would no longer be tested fairly."
    )
    titles = ("Fit rose", "Fit fell") if validation.fit else ("Helped", "Hurt")
    sides = (validation.scored_higher, validation.scored_lower)
    for column, title, tasks in zip(st.columns(2), titles, sides, strict=True):
        with column, st.container(gap=None):
            st.markdown(f"**{title}: {len(tasks)}**")
            _task_lines(
                project, sorted(tasks, key=lambda t: -abs(t.candidate - t.base))[:_MOST_TASKS]
            )


def _task_lines(project: Project, tasks: list[TaskScores]) -> None:
    examples = element_stats.task_examples(project, [task.task for task in tasks])
    for task in tasks:
        scores = f"{task.base * 100:.1f} → {task.candidate * 100:.1f}"
        if run := examples.get(task.task):
            text = literal(shorten(run.task or run.task_id or "", 70))
            link("runs", project, f"{scores} · {text}", run=run.number)
        else:
            st.text(" · ".join(filter(None, [scores, shorten(task.name, 70)])))
