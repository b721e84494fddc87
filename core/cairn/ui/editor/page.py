"""Puts the Editor together."""

import streamlit as st

from cairn.graph.checks import check
from cairn.graph.draft import Draft
from cairn.graph.sentences import describe, summarize
from cairn.text import count
from cairn.ui.canvas.component import show_canvas
from cairn.ui.canvas.scene import Scene
from cairn.ui.editor.conflicts import show_conflicts
from cairn.ui.editor.overlays import Overlay, changes_scene, usage_scene
from cairn.ui.editor.panel import side_panel
from cairn.ui.editor.state import Tab
from cairn.ui.exchange.exporting import export_buttons, export_dialog
from cairn.ui.exchange.importing import import_dialog
from cairn.ui.home import learn_button
from cairn.ui.session import go_to
from cairn.ui.widgets import announce, bullets, literal, refusals
from cairn.workspace.graphs import drafts, element_stats, live
from cairn.workspace.project import Project
from cairn.workspace.review import proposals
from cairn.workspace.runs import run_records
from cairn.workspace.team.rights import Right, who_may

_MOST_SENTENCES = 30


def read_only(project: Project) -> None:
    graph = live.required_version(project).graph
    layout = drafts.arrangement(project, graph)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"This is the live graph. {who_may(Right.EDIT)}")
        with st.popover("Export", icon=":material/download:"):
            export_buttons(project, graph, layout)
    show_canvas(Scene(graph, layout=layout), f"reading-{project.id}", "calc(100vh - 200px)")


@st.fragment
def editor(project: Project) -> None:
    """A fragment, so that an edit redraws nothing else."""
    tab, draft = Tab.of(project), drafts.get(project)
    seen_tools = run_records.seen_tools(project)
    drawing, side = st.columns([5, 2])
    with drawing:
        with st.container(horizontal=True, vertical_alignment="center"):
            scene = _chosen_scene(project, draft, has_runs=bool(seen_tools))
        show_canvas(
            scene,
            f"editor-{project.id}-{project.person}-{project.state().created_at}",
            "calc(100vh - 200px)",
            editing=tab.for_canvas(draft),
            on_message=tab.receive,
        )
    with side:
        _actions(project, draft)
        with st.container(key="editor-panel"):
            if tab.refusal:
                st.error(literal(tab.refusal))
                tab.refusal = ""
            if draft.state.conflicts:
                show_conflicts(project, draft)
            side_panel(tab, draft, check(draft.graph, seen_tools))


def _chosen_scene(project: Project, draft: Draft, has_runs: bool) -> Scene:
    overlay = Overlay.CHANGES
    if has_runs:
        overlay = st.segmented_control(
            "Overlay",
            list(Overlay),
            default=overlay,
            required=True,
            format_func=str,
            label_visibility="collapsed",
        )
    if overlay is not Overlay.CHANGES:
        usage = element_stats.usage(project, draft.graph)
        st.space("stretch")
        label = "Hide edges with fewer runs than"
        st.caption(label, width="content")
        most = max(2, usage.run_count // 4)
        fewest = st.slider(label, 0, most, 0, width=180, label_visibility="collapsed")
        return (
            usage_scene(draft, overlay, usage, fewest) if usage.run_count else changes_scene(draft)
        )
    st.space("stretch")
    if has_runs:
        learn_button(project)
    if st.button("Import", icon=":material/upload:"):
        import_dialog(project)
    if st.button("Export", icon=":material/download:"):
        export_dialog(project)
    return changes_scene(draft)


def _actions(project: Project, draft: Draft) -> None:
    edits = draft.state.edits
    is_first = drafts.is_first(project)
    with st.container(horizontal=True, vertical_alignment="center"):
        label = "Publish" if is_first else "Send to review"
        if st.button(label, type="primary", disabled=not edits):
            _submit_dialog(project, is_first)
        if edits:
            st.button(
                "Discard", on_click=drafts.discard, args=[project], help="Undo brings it back."
            )
            st.caption(count(len(edits), "edit"), width="content")
        elif waiting := proposals.count_waiting(project):
            st.caption(f"{count(waiting, 'proposal')} in review", width="content")
        elif not is_first:
            st.caption("Same as the live version", width="content")


@st.dialog("Hand in your draft", width="medium")
def _submit_dialog(project: Project, is_first: bool) -> None:
    draft = drafts.get(project)
    edits = draft.state.edits
    st.write(
        "This is the project's first version, so it goes live at once."
        if is_first
        else "It becomes a proposal. Agents keep the live version until a reviewer approves it."
    )
    with st.expander(summarize(edits)):
        bullets([describe(edit, draft.base, draft.graph) for edit in edits[:_MOST_SENTENCES]])
    with st.form("submit", border=False):
        title = st.text_input("Title", placeholder=summarize(edits))
        rationale = (
            "" if is_first else st.text_area("Why?", placeholder="What should reviewers know?")
        )
        if st.form_submit_button("Make it live" if is_first else "Propose", type="primary"):
            with refusals(), st.spinner("Checking it against the runs"):
                submitted = drafts.submit(project, title, rationale)
                announce(str(submitted))
                if submitted.proposal_id:
                    go_to("review", project, proposal=submitted.proposal_id)
                st.rerun()
