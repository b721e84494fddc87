"""The Editor's dialogs for bringing a graph in and taking it out."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.formats.graphs.catalog import (
    MAX_MEGABYTES,
    WRITERS,
    IsProseError,
    pasted,
    read_graph,
    write_graph,
)
from cairn.formats.graphs.result import ReadGraph
from cairn.graph.checks import require_sound
from cairn.graph.layout import Layout
from cairn.graph.model import Edge, Graph, Node
from cairn.graph.sentences import name_element
from cairn.text import count, slug
from cairn.ui.canvas.component import show_canvas
from cairn.ui.canvas.scene import CHANGE_MARKS, Scene, element_id
from cairn.ui.widgets import announce, bullets, literal, refusals
from cairn.values import digest
from cairn.workspace.graphs import diagrams, drafts
from cairn.workspace.project import Project

_PREVIEW_HEIGHT = 340
_MOST_PASSAGES = 300
_USES = {
    "svg": "A picture for slides and documents.",
    "html": "One interactive page that opens anywhere, with no network.",
    "markdown": "A written procedure, for people or for a prompt.",
    "mermaid": "For wikis and READMEs. It imports again with every field.",
    "dot": "For Graphviz. It imports again with every field.",
    "csv": "One edge a row, for a spreadsheet.",
    "json": "Cairn's own format, with every field.",
}


@st.dialog("Import a graph", width="large")
def import_dialog(project: Project) -> None:
    """What is imported replaces the draft, as one step that can be undone."""
    file, key = _chosen_file()
    if file is None:
        st.caption(
            "Mermaid, DOT, draw.io, BPMN, a CSV or Excel table of from, relation and to, a "
            "numbered list of steps, or graph JSON. From a written procedure (text, Markdown, "
            "Word or PDF), Cairn drafts a graph for you to finish."
        )
        return
    with refusals():
        try:
            read = _once("graph", key, partial(read_graph, file))
        except IsProseError:
            read = _draft(project, file, key)
        require_sound(read.graph)
        _preview(project, read)


@st.dialog("Export the graph", width="medium")
def export_dialog(project: Project) -> None:
    draft = drafts.get(project)
    st.caption(f"Your draft as it stands: {_size(draft.graph)}.")
    export_buttons(project, draft.graph, draft.state.layout)


def export_buttons(project: Project, graph: Graph, layout: Layout | None) -> None:
    for name, use in _USES.items():
        writer = WRITERS[name]
        with st.container(horizontal=True, vertical_alignment="center"):
            st.download_button(
                writer.title,
                partial(write_graph, graph, name, layout),
                f"{slug(project.name)}.{writer.suffix}",
                writer.media_type,
                on_click="ignore",
                icon=":material/download:",
                width=140,
            )
            st.text(use)


def _chosen_file() -> tuple[File | None, str]:
    """With a key that changes whenever the file does."""
    upload_tab, paste_tab = st.tabs(["Upload", "Paste"], key="import-from", on_change="rerun")
    upload = upload_tab.file_uploader(
        "A diagram or a document", label_visibility="collapsed", max_upload_size=MAX_MEGABYTES
    )
    with paste_tab.container(horizontal=True, vertical_alignment="bottom"):
        text = st.text_area(
            "A diagram, a table, a list or a written procedure",
            placeholder="1. Find the order\n2. If it has shipped, go to step 4\n…",
            label_visibility="collapsed",
        )
        st.button("Preview")  # leaving the field is what sends the text
    if paste_tab.open:
        return (pasted(text) if text.strip() else None), digest(text)
    return (File(upload.name, upload), upload.file_id) if upload else (None, "")


def _once(purpose: str, key: str, read: Callable[[], ReadGraph]) -> ReadGraph:
    """Every click reruns the dialog, and must not ask a model again."""
    slot = f"import-{purpose}"
    if st.session_state.get(slot, [None])[0] != key:
        try:
            st.session_state[slot] = (key, read())
        except CairnError as refusal:
            st.session_state[slot] = (key, refusal)
    result: ReadGraph | CairnError = st.session_state[slot][1]
    if isinstance(result, CairnError):
        raise result
    return result


def _draft(project: Project, file: File, key: str) -> ReadGraph:
    model = diagrams.drafting_model(project)
    if model and st.toggle(f"Draft with {literal(model.name)}", value=True):
        progress = st.empty()

        def report(message: str) -> None:
            progress.caption(literal(message))

        try:
            with st.spinner("Drafting", show_time=True):
                return _once("model", key, partial(diagrams.draft, file, model, report))
        except CairnError as refusal:
            st.warning(literal(str(refusal)))
            st.button("Ask the model again", on_click=st.session_state.pop, args=["import-model"])
        finally:
            progress.empty()
    read = _once("outline", key, partial(diagrams.draft, file, None))
    st.caption("Drafted from its headings and lists. Connect the rest on the canvas.")
    return read


def _preview(project: Project, read: ReadGraph) -> None:
    picture, notes = st.columns([5, 3])
    graph = read.graph
    with notes.container(height=_PREVIEW_HEIGHT, border=False):
        st.markdown(f"**{_size(graph)}**")
        if read.completed:
            if st.checkbox("Add what it implies but does not draw", value=True):
                graph = read.completed
            bullets(list(read.implied))
        st.markdown("**Left out or changed**" if read.warnings else "Nothing is left out.")
        bullets(list(read.warnings))
    with picture:
        scene = _scene(read.graph, graph)
        show_canvas(scene, f"preview-{digest(graph.model_dump())}", f"{_PREVIEW_HEIGHT}px")
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Use as my draft", type="primary"):
            drafts.take_graph(project, graph)
            announce("The graph is now your draft. Undo brings the old one back.")
            st.rerun()
        st.caption("It replaces your draft. Nothing goes live yet.")
    _passages(graph)


def _scene(drawn: Graph, shown: Graph) -> Scene:
    added: list[Node | Edge] = [
        *(node for node in shown.nodes if node.id not in drawn.node_by_id),
        *(edge for edge in shown.edges if edge.key not in drawn.edge_by_key),
    ]
    mark = CHANGE_MARKS["add"]
    marks = {element_id(element): mark for element in added}
    return Scene(shown, marks, {"Implied": mark} if marks else {})


def _passages(graph: Graph) -> None:
    elements: list[Node | Edge] = [*graph.nodes, *graph.edges]
    lines = [
        f"{each.metadata.get('source')} gives {name_element(each, graph)}: "
        f"“{each.metadata['passage']}”"
        for each in elements
        if "passage" in each.metadata
    ]
    if lines:
        with st.expander("Where each part comes from"):
            st.caption("The Editor shows the same under each part's notes.")
            bullets(lines[:_MOST_PASSAGES])


def _size(graph: Graph) -> str:
    return f"{count(len(graph.nodes), 'node')} and {count(len(graph.edges), 'edge')}"
