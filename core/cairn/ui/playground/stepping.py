"""The run on which advice is tried: typed step by step, or a stored one."""

from bisect import bisect_left
from dataclasses import dataclass

import streamlit as st

from cairn.runs.actors import AGENT, USER
from cairn.runs.model import Run, Step
from cairn.text import shorten
from cairn.ui.session import number_in_address
from cairn.ui.widgets import literal, mirrored_choice
from cairn.workspace.project import Project
from cairn.workspace.runs import run_records

_RUNS_LISTED = 200
_STEPS_NAMED = 8
_MESSAGES = {"A message from the user": USER, "A message from the agent": AGENT}


@dataclass(frozen=True)
class PlaygroundState:
    task: str
    steps: list[Step]
    replayed: Run | None = None

    @property
    def coming(self) -> Step | None:
        """What the replayed run did next. None if it finished."""
        rest = self.replayed.steps[len(self.steps) :] if self.replayed else ()
        return rest[0] if rest else None


def typed_steps(project: Project) -> list[Step]:
    steps: list[Step] = st.session_state.setdefault(f"playground-steps-{project.id}", [])
    return steps


def by_hand(project: Project, tools: list[str]) -> PlaygroundState:
    steps = typed_steps(project)
    task = st.text_input(
        "Task",
        key=f"playground-task-{project.id}",
        placeholder="Type a task, as a user would ask it",
        label_visibility="collapsed",
        persist_state="session",
    )
    with st.popover("Another step"), st.form("playground-step", border=False):
        tool = st.selectbox("Tool", [*tools, *_MESSAGES], accept_new_options=True)
        said = st.text_input("Its arguments, or the message")
        result = st.text_input("Its result")
        failed = st.checkbox("The call failed")
        if st.form_submit_button("Take this step", type="primary"):
            if tool not in _MESSAGES:
                steps.append(Step(tool=tool, arguments=said or None, result=result, ok=not failed))
            elif said.strip():
                steps.append(Step(text=said, actor=_MESSAGES[tool]))
            else:
                st.error("Type the message.")
    st.button("Undo step", disabled=not steps, on_click=steps.__delitem__, args=(slice(-1, None),))
    st.button("Start again", disabled=not steps, on_click=steps.clear)
    return PlaygroundState(task, list(steps))


def replay(project: Project) -> PlaygroundState | None:
    total = sum(each.runs for each in run_records.counts(project).values())
    listed = {
        r.number: r for r in run_records.page(project, max(0, total - _RUNS_LISTED), _RUNS_LISTED)
    }
    if asked_for := number_in_address("run"):
        listed[asked_for] = run_records.get(project, asked_for)
    if not listed:
        st.text("There are no runs to replay yet. Import some on the Runs page.")
        return None
    number = asked_for or max(filter(None, listed))
    names = {n: f"Run {n}, {r.split}: {shorten(r.task, 90)}" for n, r in reversed(listed.items())}
    mirrored_choice(
        "Run",
        names,
        number,
        lambda chosen: st.query_params.update(run=str(chosen), step="1"),
        label_visibility="collapsed",
    )
    run = listed[number]
    # The moments before each call and at the end; in a run with no calls, before each message.
    stops = [at for at, step in enumerate(run.steps) if step.tool or not run.calls]
    stops.append(len(run.steps))
    before = number_in_address("step") or 1  # numbered as on the run's page
    at = min(bisect_left(stops, before - 1), len(stops) - 1)
    for label, to in (("Back", at - 1), ("Forward", at + 1)):
        beyond = not 0 <= to < len(stops)
        address = {} if beyond else {"run": str(number), "step": str(stops[to] + 1)}
        st.button(label, disabled=beyond, on_click=st.query_params.update, args=(address,))
    is_over = stops[at] == len(run.steps)
    st.text("At the end" if is_over else f"Before step {stops[at] + 1} of {len(run.steps)}")
    return PlaygroundState(run.task, list(run.steps[: stops[at]]), run)


def show_history(shown_state: PlaygroundState) -> None:
    steps = [
        s
        for s in shown_state.steps
        if s.tool or not (shown_state.replayed and shown_state.replayed.calls)
    ]
    names = [step_name(step) for step in steps[-_STEPS_NAMED:]]
    if names:
        earlier = "… → " if len(steps) > _STEPS_NAMED else ""
        st.caption(literal(f"So far: {earlier}{' → '.join(names)}"))
    else:
        st.caption("No step has been taken yet.")


def step_name(step: Step) -> str:
    if not step.tool:
        return f"“{shorten(step.text, 30)}”"
    return shorten(step.tool, 60) + ("" if step.ok else " (failed)")
