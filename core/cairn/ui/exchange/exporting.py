"""Download buttons for a graph in every format."""

from functools import partial

import streamlit as st

from cairn.formats.graphs.catalog import WRITERS, write_graph
from cairn.graph.layout import Layout
from cairn.graph.model import Graph
from cairn.text import count, listed, slug
from cairn.ui.dialogs import close_dialog
from cairn.workspace.graphs import drafts
from cairn.workspace.project import Project

_USES = {
    "svg": "A picture for slides and documents.",
    "html": "One interactive page that opens anywhere, with no network.",
    "markdown": "A written procedure, for people or for a prompt. It imports again.",
    "mermaid": "For wikis and READMEs. It imports again with every field.",
    "dot": "For Graphviz. It imports again with every field.",
    "csv": "One edge a row, for a spreadsheet. It imports again.",
    "json": "Cairn's own format, with every field.",
}


@st.dialog("Export the graph", width="medium", on_dismiss=close_dialog)
def export_dialog(project: Project) -> None:
    draft = drafts.get(project)
    st.caption(f"Your draft as it stands: {size_of(draft.graph)}.")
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


def size_of(graph: Graph) -> str:
    rules = [count(len(graph.rules), "rule")] if graph.rules else []
    return listed([count(len(graph.nodes), "node"), count(len(graph.edges), "edge"), *rules])
