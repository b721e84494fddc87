"""The Editor's dialogs for bringing a graph in and taking it out."""

import streamlit as st

from cairn.formats.files import File
from cairn.formats.graphs.catalog import read_graph, write_graph
from cairn.graph.model import Graph
from cairn.ui.canvas.component import show_canvas
from cairn.ui.canvas.scene import Scene
from cairn.ui.widgets import announce, bullets, refusals
from cairn.workspace import drafts
from cairn.workspace.project import Project


@st.dialog("Import a graph", width="large")
def import_dialog(project: Project) -> None:
    """What is imported replaces the draft, as one step that can be undone."""
    if upload := st.file_uploader("A graph JSON file"):
        with refusals():
            read = read_graph(File(upload.name, upload))
            show_canvas(Scene(read.graph), f"preview-{upload.file_id}", "380px")
            bullets(list(read.warnings))
            if st.button("Use as my draft", type="primary"):
                drafts.take_graph(project, read.graph)
                announce("The graph is now your draft. Undo brings the old one back.")
                st.rerun()


@st.dialog("Export the graph")
def export_dialog(project: Project) -> None:
    graph: Graph = drafts.get(project).graph
    st.download_button("JSON", write_graph(graph, "json"), "graph.json", "application/json")
