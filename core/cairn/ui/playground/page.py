"""Lays the playground out: one preview beside its graph, or two side by side."""

import streamlit as st

from cairn.guidance.settings import Arm
from cairn.records.versions import Version
from cairn.ui import session
from cairn.ui.canvas.component import show_canvas
from cairn.ui.playground.advice import show_advice
from cairn.ui.playground.scene import preview_scene
from cairn.ui.playground.stepping import PlaygroundState, by_hand, replay, show_history
from cairn.values import digest
from cairn.workspace.graphs import drafts, live, versions
from cairn.workspace.graphs.playground import AdvicePreview, try_advice
from cairn.workspace.project import Project

_SOURCES = ("By hand", "Replay a run")
_OWN = "The project's settings"
_TRIALS_KEPT = 20
_MOST_NODES_IN_VIEW = 10


def show_playground(project: Project) -> None:
    if (current := live.version(project)) is None:
        st.info("Advice needs a graph. Draw one, import one, or learn one from runs.")
        session.link("editor", project, "Open the Editor", ":material/arrow_forward:")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if "playground-source" not in st.session_state:
            st.session_state["playground-source"] = _SOURCES["run" in st.query_params]
        source = st.segmented_control(
            "Steps", _SOURCES, key="playground-source", required=True, label_visibility="collapsed"
        )
        steps = [node for node in current.graph.nodes if node.is_step]
        tools = list(dict.fromkeys(tool for node in steps for tool in node.tools or (node.name,)))
        shown_state = by_hand(project, tools) if source == _SOURCES[0] else replay(project)
    if shown_state is None:
        return
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        with st.container():
            show_history(shown_state)
        is_small = len(current.graph.nodes) <= _MOST_NODES_IN_VIEW
        whole = st.toggle("Whole graph", is_small, key=f"playground-whole-{project.id}")
        show_plan = st.toggle("Light the preplay path", key="playground-plan")
        compare = st.toggle("Compare two", key="playground-compare")
    if compare:
        for side, column in zip(("left", "right"), st.columns(2), strict=True):
            with column:
                preview = _chosen_preview(project, current, shown_state, side)
                _canvas(project, preview, whole, show_plan, side, "280px")
                show_advice(project, preview, shown_state, side)
        return
    drawing, panel = st.columns([3, 2])
    with panel:
        preview = _chosen_preview(project, current, shown_state, "left")
        with st.container(key="playground-panel"):
            show_advice(project, preview, shown_state, "left")
    with drawing:
        _canvas(project, preview, whole, show_plan, "alone", "max(400px, 100vh - 270px)")


def _chosen_preview(
    project: Project, current: Version, shown_state: PlaygroundState, side: str
) -> AdvicePreview:
    names = versions.names(project)
    arms = {_OWN: None} | {arm.label: arm for arm in Arm}
    with st.container(horizontal=True, wrap=False):
        number = st.selectbox(
            f"Version on the {side}",
            names,
            list(names).index(current.number),
            names.__getitem__,
            f"playground-version-{side}-{project.id}",
            label_visibility="collapsed",
        )
        label = st.selectbox(
            f"Kind of advice on the {side}",
            arms,
            0 if side == "left" else list(arms).index(Arm.WHOLE_TEXT.label),
            key=f"playground-arm-{side}",
            label_visibility="collapsed",
        )
    stored, arm = project.settings(), arms[label]
    settings = arm.settings if arm else stored.guide
    if not settings.use_model:
        return try_advice(project, number, settings, shown_state.task, shown_state.steps)
    # Kept, so that a click elsewhere on the page does not pay for the same words again.
    kept: dict[str, AdvicePreview] = st.session_state.setdefault("playground-previews", {})
    key = digest(repr([project.id, stored, number, settings, shown_state.task, shown_state.steps]))
    if key not in kept or kept[key].advice.model_error:
        with st.spinner("Asking the guidance model…"):
            kept[key] = try_advice(project, number, settings, shown_state.task, shown_state.steps)
    if len(kept) > _TRIALS_KEPT:
        st.session_state["playground-previews"] = {key: kept[key]}
    return kept[key]


def _canvas(
    project: Project, preview: AdvicePreview, whole: bool, show_plan: bool, side: str, height: str
) -> None:
    whole = whole or show_plan or not preview.advice.next
    layout = drafts.arrangement(project, preview.graph) if whole else None
    scene = preview_scene(preview, layout, whole, show_plan)
    # A new key opens the view anew, around the active node.
    key = f"playground-{project.id}-{side}-{digest([len(scene.graph.edges), scene.around])}"
    show_canvas(scene, key, height)
