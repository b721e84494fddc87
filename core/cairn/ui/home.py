"""The Home page: where a project stands, and what to do next."""

import streamlit as st

from cairn.store.versions import VersionRow
from cairn.text import count
from cairn.ui.canvas.component import show_canvas
from cairn.ui.canvas.scene import Scene
from cairn.ui.session import desk, go_to, link
from cairn.ui.widgets import announce, heading, literal, local_time, refusals
from cairn.workspace import drafts, evolutions, live, proposals, proposing, review
from cairn.workspace.project import Project
from cairn.workspace.rights import Right


def first_steps(project: Project, run_count: int) -> None:
    for column, (title, text, page, action) in zip(st.columns(3, border=True), _STEPS, strict=True):
        with column:
            heading(title, 2)
            st.write(text)
            link(page, project, action, ":material/arrow_forward:")
            if page == "runs" and run_count:
                st.success(f"{count(run_count, 'run')} imported.", icon=":material/check:")
            if page == "editor" and run_count:
                learn_button(project)


_STEPS = (
    (
        "1. Bring your logs",
        "Import what your agent did, and how each run ended.",
        "runs",
        "Import runs",
    ),
    (
        "2. Get a graph",
        "Draw a skeleton, bring a diagram, or learn it from the runs.",
        "editor",
        "Draw a graph",
    ),
    (
        "3. Improve it",
        "Let the runs propose edits, and review those that hold up.",
        "evolution",
        "Start an evolution",
    ),
)


def learn_button(project: Project) -> None:
    why = "Makes a graph of the tools and the usual moves in the training runs."
    if project.may(Right.EDIT) and st.button(
        "Learn from runs", icon=":material/auto_awesome:", help=why
    ):
        with refusals(), st.spinner("Learning from the training runs"):
            submitted = proposing.learn_from_runs(project)
            announce(str(submitted))
            if submitted.proposal_id:
                go_to("review", project, proposal=submitted.proposal_id)
            st.rerun()


def overview(project: Project, version: VersionRow, run_count: int) -> None:
    graph = version.graph
    picture, side = st.columns([3, 1])
    with picture:
        scene = Scene(graph, layout=drafts.arrangement(project, graph))
        show_canvas(scene, f"live-{project.id}-{version.id}", "calc(100vh - 150px)")
    with side:
        heading(f"Version {version.number} is live", 2)
        st.text(version.reason)
        st.caption(literal(f"{version.author}, {local_time(version.created_at)}"))
        size = f"{count(len(graph.nodes), 'node')}, {count(len(graph.edges), 'edge')}"
        link("editor", project, f"Edit the graph ({size})", ":material/edit:")
        link(
            "runs",
            project,
            count(run_count, "run") if run_count else "Import runs",
            ":material/list:",
        )
        _attention(project)


def _attention(project: Project) -> None:
    if yours := review.waiting_for(project):
        link("review", project, f"**{count(yours, 'proposal')} to review**", ":material/rule:")
    elif waiting := proposals.count_waiting(project):
        link("review", project, f"{count(waiting, 'proposal')} with reviewers", ":material/rule:")
    for other in map(desk().open, desk().names()):
        if other.id != project.id and (yours := review.waiting_for(other)):
            label = f"{count(yours, 'proposal')} to review in {literal(other.name)}"
            link("review", other, label, ":material/rule:")
    last = next(iter(evolutions.every(project)), None)
    label = f"Evolution {last.id}: {last.progress}" if last else "Start an evolution"
    link("evolution", project, label, ":material/trending_up:")
    if project.may(Right.DECIDE) and live.is_stale(project):
        st.info("The runs have changed since the advice was last fitted to them.")
        if st.button("Refit the ranking"):
            with refusals(), st.spinner("Fitting"):
                announce(f"Refitted on {count(live.refresh(project), 'training run')}.")
                st.rerun()
