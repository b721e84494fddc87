"""The gate's word on a proposal."""

from typing import Literal

import streamlit as st

from cairn.evolution import reading
from cairn.evolution.round import GateOutcome
from cairn.evolution.validation import TaskScores, Validation
from cairn.text import shorten
from cairn.ui.session import link
from cairn.ui.widgets import literal
from cairn.workspace import insight
from cairn.workspace.project import Project
from cairn.workspace.proposals import Proposal

Colour = Literal["green", "red", "orange", "gray"]
_BADGES: dict[GateOutcome | None, tuple[str, Colour, str]] = {
    GateOutcome.PASSED: ("Passed the gate", "green", "check"),
    GateOutcome.REJECTED: ("Scored worse", "red", "close"),
    GateOutcome.INCONCLUSIVE: ("Inconclusive", "orange", "question_mark"),
    None: ("Not validated", "gray", "remove"),
}
_MOST_TASKS = 15


def outcome_badge(proposal: Proposal) -> None:
    text, colour, icon = _BADGES[proposal.row.outcome]
    if proposal.validation and not proposal.validation.measurable:
        text = "Not measurable"
    if proposal.validation and proposal.validation.must_pass.broken:
        text = "Breaks a must-pass task"
    st.badge(text, color=colour, icon=f":material/{icon}:")


def show_verdict(validation: Validation, outcome: GateOutcome | None) -> None:
    st.markdown(f"**{reading.headline(validation)}**")
    if outcome is GateOutcome.PASSED and validation.verdict != "better":
        st.write("It passes because it is simpler, and shown to be no worse.")
    if validation.measurable:
        st.write(reading.figures(validation))
    st.caption(reading.EVIDENCE_MEANINGS[validation.evidence])


def helped_and_hurt(project: Project, validation: Validation) -> None:
    st.caption(
        f"Score before: {reading.points(validation.base)}. "
        f"After: {reading.points(validation.candidate)}. "
        "These tasks are held out: an edit made to suit them would no longer be tested fairly."
    )
    sides = (("Helped", validation.helped), ("Hurt", validation.hurt))
    for column, (title, tasks) in zip(st.columns(2), sides, strict=True):
        with column, st.container(gap=None):
            st.markdown(f"**{title}: {len(tasks)}**")
            _task_lines(
                project, sorted(tasks, key=lambda t: -abs(t.candidate - t.base))[:_MOST_TASKS]
            )


def _task_lines(project: Project, tasks: list[TaskScores]) -> None:
    examples = insight.task_examples(project, [task.task for task in tasks])
    for task in tasks:
        scores = f"{task.base * 100:.1f} → {task.candidate * 100:.1f}"
        if run := examples.get(task.task):
            text = literal(shorten(run.task or run.task_id or "", 70))
            link("runs", project, f"{scores} · {text}", run=run.number)
        else:
            st.text(" · ".join(filter(None, [scores, shorten(task.name, 70)])))
