"""The Import dialog: what the files would make of the draft, and the choices about it."""

from dataclasses import replace

import streamlit as st

from cairn.formats.graphs.combining import Part, combined
from cairn.formats.graphs.reimport import is_edition_of
from cairn.graph.adding import group_the_rest, is_loose, opening_title
from cairn.graph.checks import CONFIRM
from cairn.graph.edits import diff
from cairn.graph.joins import with_joins
from cairn.graph.model import Graph
from cairn.graph.sentences import summarize
from cairn.text import count
from cairn.ui.canvas.component import show_canvas
from cairn.ui.canvas.scene import CHANGE_MARKS, Scene, element_id
from cairn.ui.dialogs import close_dialog
from cairn.ui.exchange import questions
from cairn.ui.exchange.exporting import size_of
from cairn.ui.exchange.sources import chosen_files, reading_of
from cairn.ui.widgets import announce, literal, refusals
from cairn.values import digest
from cairn.workspace.graphs import diagrams, drafts
from cairn.workspace.project import Project

_PREVIEW_HEIGHT = 340
_FEW = 15  # new nodes; with more, the preview shows the groups folded
_NAMES = "import-names"  # of the files that became the whole draft, by what they drew
_ADD, _REPLACE = "Add to the draft", "Replace the draft"


@st.dialog("Import a graph", width="large", on_dismiss=close_dialog)
def import_dialog(project: Project) -> None:
    """The whole import is one step that can be undone."""
    files = chosen_files()
    if not files:
        st.caption(
            "Mermaid, DOT, draw.io, Visio, BPMN, Lucidchart's CSV, a CSV or Excel table, a "
            "numbered list of steps, or graph JSON. From a written procedure (text, Markdown, "
            "Word or PDF), Cairn drafts a graph for you to finish. Choose several files to "
            "make one graph of them."
        )
        return
    with refusals():
        parts = {
            key: Part(file.name, reading_of(project, file, key)) for key, file in files.items()
        }
        _preview(project, drafts.get(project).graph, parts)


def _preview(project: Project, draft: Graph, given: dict[str, Part]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        adds = _adds(draft, given)
        if adds or len(given) > 1:
            given = {key: _named(key, part, len(given)) for key, part in given.items()}
        base = _with_name(draft) if adds else draft
    combined(base, list(given.values()), adds=adds)  # a refusal shows beside the names
    picture, side = st.columns([5, 4])
    notes = side.container(height=_PREVIEW_HEIGHT, border=False)
    size, joining = notes.container(), notes.container()
    footer = st.container(horizontal=True, vertical_alignment="center")
    with notes:
        given = {key: questions.completion(key, p, len(given) > 1) for key, p in given.items()}
    parts = questions.confirmations(given)
    unjoined = combined(base, parts, adds=adds)
    with joining:
        graph = with_joins(unjoined, questions.joins(unjoined))
    size.markdown(f"**{size_of(graph)}**")
    if unsure := sum(CONFIRM in node.metadata for part in parts for node in part.graph.nodes):
        size.warning(f"Cairn is unsure of {count(unsure, 'step')}. See below.")
    with picture:
        scene = _scene(draft, graph, unjoined, parts, adds)
        groups = digest(sorted({node.group for node in graph.nodes}))
        show_canvas(scene, f"preview-{_drawn(graph)}-{groups}", f"{_PREVIEW_HEIGHT}px")
    edits = diff(draft, graph)
    with footer:
        if st.button("Add to my draft" if adds else "Use as my draft", type="primary"):
            diagrams.take_import(project, draft, graph)
            if len(parts) == 1 and not adds:
                st.session_state.setdefault(_NAMES, {})[_drawn(graph)] = parts[0].group_name
            announce("The import is in your draft. Undo takes it out again.")
            st.rerun()
        st.caption(f"{summarize(edits)}. Nothing goes live yet.")
    questions.passages(parts)


def _adds(draft: Graph, parts: dict[str, Part]) -> bool:
    """Adding loses nothing, so replacing is suggested only for a new edition of the draft."""
    if all(node.is_start for node in draft.nodes):
        return False
    is_edition = any(is_edition_of(draft, part.graph) for part in parts.values())
    choice = st.segmented_control(
        "What to do with it",
        [_ADD, _REPLACE],
        default=_REPLACE if is_edition and len(parts) == 1 else _ADD,
        required=True,
        key=f"import-how-{digest(list(parts))}",
    )
    return choice == _ADD


def _named(key: str, part: Part, files: int) -> Part:
    label = f"Group for {literal(part.file_name)}" if files > 1 else "Name of the new group"
    name = st.text_input(label, part.group_name, key=f"group-{key}", width=260)
    return replace(part, group=name.strip())


def _with_name(draft: Graph) -> Graph:
    """A reference finds a procedure by its group's name."""
    if not any(map(is_loose, draft.nodes)):
        return draft
    name = st.session_state.get(_NAMES, {}).get(_drawn(draft)) or opening_title(draft)
    name = st.text_input("Group for the draft's own steps", name, placeholder="None", width=260)
    return group_the_rest(draft, name.strip()) if name.strip() else draft


def _drawn(graph: Graph) -> str:
    return digest([sorted(node.name for node in graph.nodes), len(graph.edges)])


def _scene(draft: Graph, graph: Graph, unjoined: Graph, parts: list[Part], adds: bool) -> Scene:
    """Marks what no file draws, and opens at what is new."""
    marked = [edit.element for edit in diff(unjoined, graph) if edit.action == "add"]
    if len(parts) == 1 and not adds:
        drawn = combined(draft, [replace(parts[0], completes=False)], adds=False)
        marked += [edit.element for edit in diff(drawn, unjoined) if edit.action == "add"]
    mark = CHANGE_MARKS["add"]
    marks = {element_id(element): mark for element in marked}
    new = tuple(node.id for node in graph.nodes if adds and node.id not in draft.node_by_id)
    around = new[:1] if len(new) <= _FEW or any(map(is_loose, graph.nodes)) else ()
    return Scene(graph, marks, {"Implied": mark} if marks else {}, around=around)
