"""Chooses the project's agent, takes in its tasks, and marks those that must pass."""

import streamlit as st

from cairn.agents import catalog
from cairn.agents.catalog import SolverKind
from cairn.formats.files import File
from cairn.formats.tasks import MAX_MEGABYTES
from cairn.gate.agent import Rule
from cairn.runs.model import Split
from cairn.text import count, listed, shorten
from cairn.ui.session import user_context
from cairn.ui.widgets import announce, distinct, heading, refusals, unless_allowed
from cairn.workspace.evolution import agents
from cairn.workspace.project import Project
from cairn.workspace.team.rights import Right

_SOLVERS = {
    SolverKind.SIMULATED: "The simulated agent (no key needed)",
    SolverKind.TOOL_CALLS: "The solver model, by tool calls",
    SolverKind.CONSTRAINED: "The solver model, by constrained actions (for small models)",
}
_RULES = {
    Rule.SEQUENTIAL: "Sequential test (recommended)",
    Rule.PUBLISHED: "The paper's: the mean of 20 runs must not drop",
}


def show_agent(project: Project) -> None:
    left, right = st.columns(2, gap="large")
    with left, refusals():
        _setup(project)
    with right:
        _tasks(project)


def _setup(project: Project) -> None:
    heading("Agent", 2)
    old = agents.setup(project)
    names = {"": "None: validate by replay"}
    names |= {name: f"Your agent “{name}”" for name in catalog.own_agents()}
    names |= {name: f"The environment “{name}”" for name in catalog.environments()}
    names.setdefault(old.agent, f"“{old.agent}” (not set up on this server)")
    with st.form(f"agent-{project.id}", border=False):
        agent = st.selectbox(
            "What runs the tasks",
            names,
            list(names).index(old.agent),
            names.__getitem__,
            help="Whoever runs this server adds yours, with `CAIRN_AGENTS=name=module:function`, "
            "a URL in its place, or `CAIRN_ENVIRONMENTS`.",
        )
        solver = st.selectbox(
            "Who plays an environment",
            _SOLVERS,
            list(_SOLVERS).index(old.solver),
            _SOLVERS.__getitem__,
        )
        rule = st.selectbox("Gate rule", _RULES, list(_RULES).index(old.rule), _RULES.__getitem__)
        with st.container(horizontal=True):
            changes = {
                "runs_a_batch": st.number_input(
                    "Training runs a batch", 1, 2_000, old.runs_a_batch
                ),
                "concurrency": st.number_input("Runs at once", 1, 64, old.concurrency),
                "timeout": st.number_input("Seconds a run", None, None, old.timeout, 60.0, "%g"),
            }
        with st.container(horizontal=True):
            budget = budget_fields(old.max_runs, old.max_model_calls)
        if st.form_submit_button("Save", **unless_allowed(project, Right.ADMINISTER)):
            agents.set_up(project, agent=agent, solver=solver, rule=rule, **changes, **budget)
            announce("Saved.")
            st.rerun()


def budget_fields(runs: int | None, calls: int | None, key: str = "") -> dict[str, int | None]:
    return {
        name: st.number_input(
            label, 1, 10**9, most, placeholder="No limit", key=f"{name}{key}{most}"
        )
        for name, label, most in (
            ("max_runs", "Budget in runs", runs),
            ("max_model_calls", "Budget in model calls", calls),
        )
    }


def _tasks(project: Project) -> None:
    heading("Tasks", 2)
    tasks = agents.tasks(project)
    splits = agents.by_split(tasks)
    if tasks:
        st.write(f"{count(len(tasks), 'task')}: {listed(f'{splits[s]:,} {s}' for s in Split)}.")
    with st.form("tasks", border=False, clear_on_submit=True):
        upload = st.file_uploader(
            "JSON Lines, CSV or Excel, with the text under “task”", max_upload_size=MAX_MEGABYTES
        )
        if st.form_submit_button("Import tasks", **unless_allowed(project, Right.EDIT)) and upload:
            with refusals():
                read = agents.import_tasks(user_context(), project.name, File(upload.name, upload))
                announce(f"Imported {count(len(read), 'task')}.")
                st.rerun()
    if names := distinct({t.key: shorten(t.name, 100) for t in tasks if t.split is not Split.TEST}):
        marked = [task.key for task in tasks if task.must_pass]
        with st.form("must-pass", border=False):
            chosen = st.multiselect(
                "Must-pass tasks: no proposal may break one",
                names,
                marked,
                names.__getitem__,
                placeholder="Type to find a task",
            )
            if st.form_submit_button("Save must-pass tasks", **unless_allowed(project, Right.EDIT)):
                with refusals():
                    agents.mark_must_pass(project, set(chosen) - set(marked))
                    agents.mark_must_pass(project, set(marked) - set(chosen), must_pass=False)
                    announce(f"{count(len(chosen), 'task')} must pass.")
                    st.rerun()
