"""Starts an evolution, having said what its tasks can show and the most that it can cost."""

import streamlit as st

from cairn.errors import CairnError
from cairn.evolution.plan import Plan
from cairn.evolution.refiners import REFINERS
from cairn.ui.evolution.agent import budget_fields
from cairn.ui.session import go_to, link
from cairn.ui.widgets import literal, refusals, unless_allowed
from cairn.workspace.evolution import agents, evolutions
from cairn.workspace.evolution.evidence.sources import readiness
from cairn.workspace.project import Project
from cairn.workspace.team.rights import Right


@st.fragment
def start_form(project: Project) -> None:
    setup = agents.setup(project)
    if not setup.agent and (lack := readiness(project, 1).lack):
        st.info(literal(f"{lack} Or give it an agent to run, under “Agent and tasks”."))
        link("runs", project, "Import runs", ":material/arrow_forward:")
        return
    if warning := evolutions.draft_warning(project):
        st.warning(warning, icon=":material/edit_note:")
        link("editor", project, "Open your draft", ":material/edit:")
    st.write(
        "Each round proposes a few edits from the training runs, and the gate scores them on "
        "held-out tasks. It goes on if you close this tab."
    )
    with st.container(horizontal=True):
        rounds = st.number_input("Rounds, at most", 1, evolutions.MAX_ROUNDS, 6, width=140)
        refiner = st.radio(
            "Edits come from", REFINERS, format_func=lambda kind: REFINERS[kind].label
        )
        validators = {setup.agent: "Running the agent"} | {"": "Replay of stored runs"}
        agent = st.radio("Validated by", validators, format_func=validators.__getitem__)
    setup = agents.changed(setup, agent=agent)
    if agent or REFINERS[refiner].replies_a_round:
        with st.container(horizontal=True):
            setup = agents.changed(
                setup, **budget_fields(setup.max_runs, setup.max_model_calls, "new")
            )
    always = project.settings().auto_approve
    auto_approve = st.checkbox(
        "Make passed rounds live without review",
        always,
        disabled=always or not project.may(Right.DECIDE),
    )
    plan = Plan(refiner=refiner, setup=setup)
    try:
        ready, cost = evolutions.preview(project, rounds, plan)
    except CairnError as lacking:
        st.info(literal(str(lacking)))
        return
    if ready.shortfall:
        st.warning(ready.shortfall)
        return
    st.caption(f"{ready} {cost}")
    if st.button("Start evolution", type="primary", **unless_allowed(project, Right.EDIT)):
        with refusals():
            started = evolutions.start(project, rounds, auto_approve, plan)
            go_to("evolution", project, evolution=started.id)
