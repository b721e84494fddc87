"""The files that a person has given, each read once."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.formats.graphs.catalog import MAX_MEGABYTES, IsProseError, pasted, read_graph
from cairn.formats.graphs.result import ReadGraph
from cairn.ui.widgets import literal
from cairn.values import digest
from cairn.workspace.graphs import diagrams
from cairn.workspace.project import Project

_READINGS = "import-readings"


def chosen_files() -> dict[str, File]:
    """By keys that change whenever a file does."""
    upload_tab, paste_tab = st.tabs(["Upload", "Paste"], key="import-from", on_change="rerun")
    uploads = upload_tab.file_uploader(
        "Diagrams or documents",
        accept_multiple_files=True,
        label_visibility="collapsed",
        max_upload_size=MAX_MEGABYTES,
    )
    with paste_tab.container(horizontal=True, vertical_alignment="bottom"):
        text = st.text_area(
            "A diagram, a table, a list or a written procedure",
            placeholder="1. Find the order\n2. If it has shipped, go to step 4\n…",
            label_visibility="collapsed",
        )
        st.button("Preview")  # leaving the field is what sends the text
    if paste_tab.open:
        files = {digest(text): pasted(text)} if text.strip() else {}
    else:
        files = {upload.file_id: File(upload.name, upload) for upload in uploads}
    known = st.session_state.get(_READINGS, {})
    st.session_state[_READINGS] = {slot: read for slot, read in known.items() if slot[0] in files}
    return files


def reading_of(project: Project, file: File, key: str) -> ReadGraph:
    try:
        return _once((key, "graph"), partial(read_graph, file))
    except IsProseError:
        return _draft(project, file, key)


def _once(slot: tuple[str, str], read: Callable[[], ReadGraph]) -> ReadGraph:
    """Every click reruns the dialog, and must not ask a model again."""
    known: dict[tuple[str, str], ReadGraph | CairnError] = st.session_state[_READINGS]
    if slot not in known:
        try:
            known[slot] = read()
        except CairnError as refusal:
            known[slot] = refusal
    if isinstance(result := known[slot], CairnError):
        raise result
    return result


def _forget(slot: tuple[str, str]) -> None:
    st.session_state[_READINGS].pop(slot, None)


def _draft(project: Project, file: File, key: str) -> ReadGraph:
    model = diagrams.drafting_model(project)
    name = literal(file.name)
    if model and st.toggle(f"Draft {name} with {literal(model.name)}", True, key=f"model-{key}"):
        progress = st.empty()

        def report(message: str) -> None:
            progress.caption(literal(message))

        try:
            with st.spinner("Drafting", show_time=True):
                return _once((key, "model"), partial(diagrams.draft, file, model, report))
        except CairnError as refusal:
            st.warning(literal(str(refusal)))
            st.button(
                "Ask the model again", f"again-{key}", on_click=_forget, args=[(key, "model")]
            )
        finally:
            progress.empty()
    return _once((key, "outline"), partial(diagrams.draft, file, None))
