"""Browses versions, compares any two, and rolls back."""

import streamlit as st

from cairn.graph.edits import diff
from cairn.graph.sentences import describe, summarize
from cairn.records.versions import Version
from cairn.ui.canvas.component import show_canvas
from cairn.ui.canvas.scene import Scene, change_scene
from cairn.ui.session import number_in_address
from cairn.ui.widgets import (
    announce,
    change_list,
    clear_box,
    fresh_key,
    literal,
    local_time,
    mirrored_choice,
    refusals,
)
from cairn.workspace.graphs import versions
from cairn.workspace.project import Project
from cairn.workspace.team.rights import Right


def show_versions(project: Project) -> None:
    headings, ever_live = versions.every(project), versions.ever_live(project)
    if not headings:
        st.info("There are no versions yet. Publish a graph in the Editor.")
        return
    names = versions.names(project)
    live_number = next(h.number for h in headings if h.id == ever_live[0])
    drawing, side = st.columns([3, 2])
    with side:
        version = versions.get(
            project, _chooser("Show", "version", names, live_number) or live_number
        )
        other_number = _chooser("Compared with", "against", names, None)
        made = f"{version.author}, {local_time(version.created_at)}: {version.reason}"
        st.caption(literal(made))
        scene = Scene(version.graph)
        if other_number:
            before = versions.get(project, other_number).graph
            scene, edits = change_scene(before, version.graph), diff(before, version.graph)
            with st.container(height=200):
                st.markdown(f"**{summarize(edits)}**")
                change_list([describe(edit, before, version.graph) for edit in edits])
        if version.id in ever_live[1:] and project.may(Right.DECIDE):
            _roll_back(project, version)
    with drawing:
        show_canvas(scene, f"version-{version.created_at}-{other_number}", "calc(100vh - 210px)")


def _chooser(label: str, parameter: str, names: dict[int, str], default: int | None) -> int | None:
    """Its choice is kept in the address, so that every version and comparison has one."""
    number = asked if (asked := number_in_address(parameter)) in names else default
    mirrored_choice(
        label,
        names,
        number,
        lambda n: st.query_params.update({parameter: str(n)}),
        placeholder="Nothing",
    )
    return number


def _roll_back(project: Project, version: Version) -> None:
    with st.form("roll-back", border=False):
        reason = st.text_input("Reason for rolling back", key=fresh_key("roll-back"))
        if st.form_submit_button(f"Roll back to version {version.number}"):
            with refusals():
                versions.roll_back(project, version.number, reason)
                announce(f"Version {version.number} is live.")
                clear_box("roll-back")
                st.rerun()
