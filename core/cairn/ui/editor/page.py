"""Puts the Editor together."""

from collections.abc import Callable

import streamlit as st

from cairn.graph.checks import check
from cairn.graph.draft import Draft
from cairn.graph.sentences import describe, summarize
from cairn.palette import Tone
from cairn.text import count
from cairn.ui.canvas.component import listen_to_canvas, show_canvas
from cairn.ui.canvas.scene import Mark, Scene
from cairn.ui.dialogs import close_dialog, open_dialog, show_dialog
from cairn.ui.editor.binding import bind_button
from cairn.ui.editor.conflicts import show_conflicts
from cairn.ui.editor.overlays import Overlay, changes_scene, usage_scene
from cairn.ui.editor.panel import side_panel
from cairn.ui.editor.rules import rules_button, rules_to_read
from cairn.ui.editor.state import Tab
from cairn.ui.exchange.exporting import export_buttons, export_dialog
from cairn.ui.exchange.importing import import_dialog
from cairn.ui.home import learn_button
from cairn.ui.session import go_to
from cairn.ui.widgets import announce, change_list, literal, refusals
from cairn.workspace.graphs import drafts, element_stats, live
from cairn.workspace.project import Project
from cairn.workspace.review import proposals
from cairn.workspace.runs import run_records
from cairn.workspace.team.rights import Right, who_may

_ASKED_FOR = Mark(Tone.ACTIVE, "here", 4)


def read_only(project: Project) -> None:
    graph = live.required_version(project).graph
    layout = drafts.arrangement(project, graph)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"This is the live graph. {who_may(Right.EDIT)}")
        rules_to_read(graph)
        with st.popover("Export", icon=":material/download:"):
            export_buttons(project, graph, layout)
    around = tuple(graph.node_by_id.keys() & {st.query_params.get("node")})
    scene = Scene(graph, dict.fromkeys(around, _ASKED_FOR), layout=layout, around=around)
    show_canvas(scene, f"reading-{project.id}-{around}", "calc(100vh - 200px)")


def editor(project: Project) -> None:
    close_dialog()  # as ever, `st.rerun()` closes one
    _editor(project)


@st.fragment
def _editor(project: Project) -> None:
    """A fragment, so that nothing done here redraws the rest of the page."""
    tab = Tab.of(project)
    key = f"editor-{project.id}-{project.person}-{project.state().created_at}"
    tab.resume(listen_to_canvas(key, tab.receive))
    tab.follow_address()
    tab.drawn = draft = drafts.get(project)
    tab.is_drawing = True
    seen_tools = run_records.seen_tools(project)
    drawing, side = st.columns([5, 2])
    with drawing:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            scene_of = _chosen_scene(project, draft, has_runs=bool(seen_tools))
        _canvas(tab, key, scene_of)
    with side:
        _actions(project, draft)
        with st.container(key="editor-panel"):
            with st.container():  # always there, so that the fields below keep their state
                if tab.refusal:
                    st.error(literal(tab.refusal))
                    tab.refusal = ""
                if draft.state.conflicts:
                    show_conflicts(project, draft)
            side_panel(tab, draft, check(draft.graph, seen_tools))
    show_dialog()


@st.fragment
def _canvas(tab: Tab, key: str, scene_of: Callable[[Draft], Scene]) -> None:
    """An edit reruns only this. The side panel follows if the edit shows there."""
    draft = tab.drawn if tab.is_drawing and tab.drawn else drafts.get(tab.project)
    editing, tab.is_drawing = tab.for_canvas(draft), False
    show_canvas(
        scene_of(draft), key, "calc(100vh - 200px)", editing=editing, on_message=tab.receive
    )


def _chosen_scene(project: Project, draft: Draft, has_runs: bool) -> Callable[[Draft], Scene]:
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
        if not usage.run_count:
            return changes_scene

        def with_usage(now: Draft) -> Scene:
            latest = usage if now.graph is draft.graph else element_stats.usage(project, now.graph)
            return usage_scene(now, overlay, latest, fewest)

        return with_usage
    st.space("stretch")
    rules_button(project, draft.graph)
    if has_runs:
        bind_button(project, draft.graph, run_records.seen_tools(project))
        learn_button(project)
    if st.button("Import", icon=":material/upload:"):
        open_dialog(import_dialog, project)
    if st.button("Export", icon=":material/download:"):
        open_dialog(export_dialog, project)
    return changes_scene


def _actions(project: Project, draft: Draft) -> None:
    edits = draft.state.edits
    is_first = drafts.is_first(project)
    with st.container(horizontal=True, vertical_alignment="center"):
        label = "Publish" if is_first else "Send to review"
        if st.button(label, type="primary", disabled=not edits):
            open_dialog(_submit_dialog, project, is_first)
        if edits:
            st.button(
                "Discard", on_click=drafts.discard, args=[project], help="Undo brings it back."
            )
            st.caption(count(len(edits), "edit"), width="content")
        elif waiting := proposals.count_waiting(project):
            st.caption(f"{count(waiting, 'proposal')} in review", width="content")
        elif not is_first:
            st.caption("Same as the live version", width="content")


@st.dialog("Hand in your draft", width="medium", on_dismiss=close_dialog)
def _submit_dialog(project: Project, is_first: bool) -> None:
    draft = drafts.get(project)
    edits = draft.state.edits
    st.write(
        "This is the project's first version, so it goes live at once."
        if is_first
        else "It becomes a proposal. Agents keep the live version until a reviewer approves it."
    )
    with (
        st.expander(summarize(edits)),
        st.container(height=260 if edits[6:] else "content", border=False),
    ):
        change_list([describe(edit, draft.base, draft.graph) for edit in edits])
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
