"""Outcomes for runs that have none: by keyboard, by a rule, or from a file."""

from dataclasses import dataclass, field
from time import monotonic

import streamlit as st

from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.formats.runs.import_context import Column, ImportContext
from cairn.runs.model import Run
from cairn.text import count, listed
from cairn.ui.runs.timeline import show_steps
from cairn.ui.runs.upload import Form, show_problem, show_skipped
from cairn.ui.widgets import announce, distinct, heading, literal, refusals, unless_allowed
from cairn.workspace.evolution.evidence.sources import readiness
from cairn.workspace.project import Project
from cairn.workspace.runs import outcomes, run_analysis, run_records
from cairn.workspace.runs.outcomes import OutcomePlan
from cairn.workspace.team.rights import Right

_DOUBLE_CLICK_SECONDS = 0.6
_ANSWERS = {"Succeeded": ("S", 1.0), "Failed": ("F", 0.0), "Skip": ("K", None)}
_MOST_SKIPS_SHOWN = 1_000


def show(project: Project) -> None:
    queue, side = st.columns([2, 1], gap="medium")
    with side, refusals():
        _rule(project)
        _file(project)
        st.caption("A model can score them too: see Judge, in Settings.")
        _last_change(project)
    with queue:
        _queue(project)


@dataclass
class _Queue:
    """One browser tab's way through the runs."""

    answers: list[tuple[int, float | None]] = field(default_factory=list)  # None is a skip
    skipped: set[int] = field(default_factory=set)
    shown: int | None = None
    last_button: str = ""
    drawn_at: float | None = None  # when the page first showed what the last press led to

    def current(self, project: Project) -> Run | None:
        """It stays until it has an outcome, however many new runs arrive."""
        kept = [
            run for run in run_records.by_numbers(project, [self.shown or 0]) if run.score is None
        ]
        run = kept[0] if kept else outcomes.next_to_mark(project, self.skipped)
        self.shown = run.number if run else None
        return run

    def answer(self, project: Project, button: str, number: int) -> None:
        if self._is_double_click(button) or number != self.shown:
            return
        self.shown = None
        if (score := _ANSWERS[button][1]) is None:
            self.skipped.add(number)
        elif not _marked(project, number, score, None):
            return
        self.answers.append((number, score))

    def undo(self, project: Project) -> None:
        if self._is_double_click("Undo") or not self.answers:
            return
        number, score = self.answers.pop()
        self.skipped.discard(number)
        self.shown = number
        if score is not None:
            _marked(project, number, None, score)

    def _is_double_click(self, button: str) -> bool:
        """The second click can land on the next run, before anyone could have read it."""
        is_soon = self.drawn_at is None or monotonic() - self.drawn_at < _DOUBLE_CLICK_SECONDS
        is_double = is_soon and button == self.last_button
        self.last_button, self.drawn_at = button, None
        if is_double:
            announce("A double click counts once.")
        return is_double


def _marked(project: Project, number: int, score: float | None, old: float | None) -> bool:
    """Someone else may have been quicker, which is no reason to leave the queue."""
    try:
        outcomes.mark(project, number, score, old)
    except CairnError as refusal:
        announce(str(refusal))
        return False
    return True


def _queue(project: Project) -> None:
    queue: _Queue = st.session_state.setdefault(f"queue-{project.id}-{project.epoch}", _Queue())
    run = queue.current(project)
    unknown = sum(each.runs - each.scored for each in run_records.counts(project).values())
    heading(f"{count(unknown, 'run')} with no outcome" if unknown else "Every run has an outcome")
    if needed := outcomes.still_needed(project):
        tasks = listed(count(number, f"more {split} task") for split, number in needed.items())
        st.write(
            f"The gate needs {tasks}. A task counts if its run succeeded or has a failed call."
        )
    else:
        st.write(f"The gate has enough to start. {readiness(project)}")
    buttons = st.container(horizontal=True)  # filled last, so that the run is on show before them
    if run:
        with st.container(border=True, height=430, key=f"marking-{run.number}"):
            st.caption(f"Run {run.number}, {run.split} split")
            st.text(run.task or "The log gives no task.")
            show_steps(run)
    elif unknown:
        st.button("Go through the skipped runs again", on_click=queue.skipped.clear)
    for label, (shortcut, _) in _ANSWERS.items():
        buttons.button(
            label,
            key=f"answer-{label}-{queue.shown}",  # a click on the last run's button is dropped
            on_click=queue.answer,
            args=(project, label, queue.shown),
            shortcut=shortcut,
            disabled=run is None or not project.may(Right.EDIT),
        )
    buttons.button(
        "Undo", on_click=queue.undo, args=(project,), shortcut="U", disabled=not queue.answers
    )
    queue.drawn_at = queue.drawn_at or monotonic()


def _rule(project: Project) -> None:
    rule = st.expander("By a rule: reached this step", key="rule", on_change="rerun")
    if not rule.open:
        return
    graph = run_analysis.explore(
        project, run_analysis.RunSelection(held_out=True)
    ).stage_mapper.graph
    with rule, refusals():
        steps = distinct({node.id: node.name for node in graph.nodes if node.is_step})
        step = st.selectbox("A run succeeded if it reached", steps, None, steps.__getitem__)
        others_failed = st.checkbox("The other runs failed", value=True)
        replace = st.checkbox("Replace known outcomes too")
        key = f"rule-{project.id}-{step}-{others_failed}-{replace}"
        if st.button("Apply the rule", disabled=not step) and step:
            plan = outcomes.plan_rule(project, step, others_failed=others_failed, replace=replace)
            _offer(key, plan)
        _ask(key)


def _file(project: Project) -> None:
    with st.expander("From a second file"):
        upload = st.file_uploader(
            "Run ids or numbers and their outcomes, as CSV, Excel or JSON Lines",
            key=f"outcomes-file-{project.id}",
        )
        if not upload:
            return
        form = Form(upload.file_id)
        reading = st.session_state.get(f"read-{form.key}") or ImportContext()
        key = f"file-{form.key}-{form.choices!r}"
        if st.button("Take the outcomes"):
            reading = st.session_state[f"read-{form.key}"] = ImportContext(form.choices)
            try:
                _offer(key, outcomes.plan_file(project, File(upload.name, upload), reading))
            except CairnError as problem:
                show_problem(problem)
        _ask(key)
        for column in (Column.CASE, Column.OUTCOME) if reading.header else ():
            form.column(column, reading.header, reading.columns.get(column))
        form.outcome_words(reading)


def _offer(key: str, plan: OutcomePlan) -> None:
    """A plan that replaces known outcomes waits for a yes. `key` names the choices behind it."""
    made_for, last = st.session_state.get("outcome-plan", (None, None))
    if plan.preview().replaced:
        st.session_state["outcome-plan"] = key, plan
    elif plan.changes or made_for != key or isinstance(last, OutcomePlan):
        _apply(key, plan)  # but a second click leaves the report of the first


def _apply(key: str, plan: OutcomePlan) -> None:
    st.session_state["outcome-plan"] = key, plan.apply()


def _ask(key: str) -> None:
    made_for, pending = st.session_state.get("outcome-plan", (None, None))
    if made_for != key:
        return
    if isinstance(pending, OutcomePlan):
        report = pending.preview()
        st.warning(report.sentences(is_done=False))
        label = f"Replace {count(report.replaced, 'known outcome')}"
        with st.container(horizontal=True):
            st.button(label, type="primary", on_click=_apply, args=(key, pending))
            st.button("Cancel", on_click=_forget_plan)
    else:
        report = pending
        (st.success if report.runs else st.info)(str(report))
    show_skipped(report.skipped[:_MOST_SKIPS_SHOWN])


def _forget_plan() -> None:
    st.session_state.pop("outcome-plan", None)


def _last_change(project: Project) -> None:
    """The message of an undo takes the place of its button, where a second click would land."""

    def undo(entry_id: int) -> None:
        _forget_plan()
        st.session_state["outcomes-undone"] = str(outcomes.undo(project, entry_id))

    if undone := st.session_state.pop("outcomes-undone", None):
        st.success(literal(undone))
    if entry := outcomes.last_change(project):
        st.caption(literal(f"Last change, by {entry.person}. {entry.reason}."))
        st.button(
            "Undo that change",
            key=f"undo-outcomes-{entry.id}",
            on_click=undo,
            args=(entry.id,),
            **unless_allowed(project, Right.EDIT),
        )
