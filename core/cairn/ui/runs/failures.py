"""Where runs fail: a few causes, each on the graph, with its runs and a fix to propose."""

from dataclasses import replace
from functools import partial

import streamlit as st

from cairn.analysis.breaches import breaches
from cairn.analysis.causes.finding import Cause, sentence_of
from cairn.analysis.causes.patterns import SkippedStep
from cairn.graph.layout import edge_id
from cairn.graph.model import Edge, Graph
from cairn.guidance.rule_checker import Breach
from cairn.models.choice import Role
from cairn.palette import Tone
from cairn.runs.model import Run
from cairn.text import count
from cairn.ui import session
from cairn.ui.canvas.component import show_canvas
from cairn.ui.canvas.scene import Mark, Scene, excerpt
from cairn.ui.home import learn_button
from cairn.ui.runs.links import onward_links, propose_button, step_links
from cairn.ui.widgets import literal, refusals, unless_allowed
from cairn.values import digest
from cairn.workspace.project import Project
from cairn.workspace.runs import causes, run_analysis
from cairn.workspace.runs.causes import Diagnosis
from cairn.workspace.team.rights import Right

_DECIDED = Mark(Tone.BAD, "!", width=2.5)
_MISSING = Mark(Tone.UNSURE, "?", width=2.5, dashed=True)
_TAKEN = Mark(Tone.BAD, width=2.5)
_SMALL_GRAPH = 8  # nodes that are legible beside the list


def _key_of(cause: Cause) -> str:
    return digest(cause.sentence)[:8]


def show(seen: Diagnosis) -> None:
    if not seen.failed.of:
        st.info("None of these runs has an outcome yet. Give them some in the Outcomes tab.")
        return
    if not seen.causes:
        st.info(seen.summary)
        return
    by_key = {_key_of(cause): cause for cause in seen.causes}
    keys, asked = [*by_key], st.query_params.get("cause", "")
    ranking, picture = st.columns([3, 2], gap="medium")
    with ranking:
        key = st.radio(
            seen.summary,
            keys,
            keys.index(asked) if asked in keys else 0,
            format_func=lambda key: literal(by_key[key].sentence),
            captions=[
                f"Accounts for about {count(round(cause.excess), 'failure')}. {cause.evidence}"
                for cause in seen.causes
            ],
            key=(name := f"cause-{digest(keys)}"),
            on_change=lambda: st.query_params.update(cause=st.session_state[name]),
        )
        _detail(seen, by_key[key], key)
    with picture:
        _picture(seen, by_key[key], key)


def show_likeliest(project: Project, run: Run, opened: int | None) -> None:
    """Of a failed run, whose page has the step with that index open."""
    with st.spinner("Looking for its cause"):
        seen = causes.diagnose(project, may_lag=True)
    cause, at = seen.of_run(run) or (None, None)
    with st.container(horizontal=True, vertical_alignment="center"):
        if cause and at is not None:
            said = f"{cause.sentence} {cause.evidence}"
            st.warning(literal(f"Likeliest cause, at step {at + 1}: {said}"))
        elif broken := _first_breach(project, run):
            at = broken.at
            said = f"it broke a rule at step {at + 1}: {broken.sentence}"
            st.info(literal(f"No cause is known, but {said}"))
        else:
            st.caption("No cause is known: nothing that sets failed runs apart shows in this one.")
        if at is not None and at != opened:
            label = f"Go to step {at + 1}"
            session.link("runs", project, label, ":material/south:", run=run.number, step=at + 1)
        if cause:
            where = {"view": "Where runs fail", "cause": _key_of(cause)}
            session.link("runs", project, "Other runs with it", ":material/list:", **where)


def _first_breach(project: Project, run: Run) -> Breach | None:
    """Of the version whose rules the timeline marks."""
    version = run_analysis.version_for(project, run)
    found = breaches(version.graph.rules, run) if version else []
    return min(found, key=lambda breach: breach.at, default=None)


def _detail(seen: Diagnosis, cause: Cause, key: str) -> None:
    project, (example, at) = seen.project, cause.examples[0]
    if seen.version:
        row, below = st.container(horizontal=True, vertical_alignment="center"), st.container()
        with row:
            propose = partial(causes.propose, seen, cause)
            propose_button(project, "Propose a fix", key, propose, answer_in=below)
            onward_links(project, example, at, seen.live_node(cause.node, *cause.missing))
    if Role.REFINER in project.settings().models:
        _wording(seen, cause, key)
    for pattern in cause.merged:
        st.caption(literal(f"The same runs, put another way: {sentence_of(pattern)}"))
    step_links(project, cause.examples, key)


def _wording(seen: Diagnosis, cause: Cause, key: str) -> None:
    """Kept for the same runs, so that a click elsewhere does not pay for it again."""
    name = f"cause-wording-{digest([seen.project.id, key, [r.number for r, _ in cause.examples]])}"
    if name not in st.session_state and st.button(
        "Ask the refiner model what goes wrong",
        type="tertiary",
        icon=":material/auto_awesome:",
        **unless_allowed(seen.project, Right.EDIT),
    ):
        with refusals(), st.spinner("Asking the refiner model"):
            st.session_state[name] = causes.explain(seen, cause)
    if text := st.session_state.get(name):
        st.text(f"In the refiner model's words: {text}")


def _picture(seen: Diagnosis, cause: Cause, key: str) -> None:
    if seen.version is None:
        st.info("Once the project has a graph, each cause is drawn on it and can lead to a fix.")
        learn_button(seen.project)
        return
    whole = len(seen.version.graph.nodes) <= _SMALL_GRAPH or st.toggle("Whole graph")
    scene = cause_scene(seen.version.graph, seen.stage_mapper.graph, cause, whole=whole)
    show_canvas(scene, f"cause-{key}-{whole}", f"max(300px, 100vh - {300 if whole else 350}px)")


def cause_scene(graph: Graph, widened: Graph, cause: Cause, *, whole: bool) -> Scene:
    """`widened` also has the nodes of steps that `graph` lacks."""
    pattern, end = cause.pattern, next((node.id for node in graph.nodes if node.is_end), "")
    taken = [(source, cause.node) for source in cause.approaches]
    if pattern.is_omission:
        taken += [(cause.node, target or end) for target in cause.departures]
    if isinstance(pattern, SkippedStep):
        missing = [(node, cause.node) for node in cause.missing]
    else:
        missing = [(cause.node, node) for node in cause.missing]
    marks = dict.fromkeys([*graph.node_by_id, *map(edge_id, graph.edges)], Mark(faded=True))
    drawn: dict[object, Edge] = {}
    for moves, mark in ((taken, _TAKEN), (missing, replace(_MISSING, badge=""))):
        for source, target in moves:
            if source and target and source != target:
                own = (e for e in graph.edges_from(source) if e.is_flow and e.target == target)
                edge = next(own, Edge(source=source, target=target))
                drawn[edge.key] = edge
                marks |= {edge_id(edge): mark, source: Mark(), target: Mark()}
    marks |= dict.fromkeys(cause.missing, _MISSING) | {cause.node: _DECIDED}
    shown = {n for n in marks if n in widened.node_by_id and (whole or not marks[n].faded)}
    edges = (graph.edge_by_key if whole else {}) | drawn
    legend = {"Where it goes wrong": _DECIDED} | ({"Left out": _MISSING} if cause.missing else {})
    nodes = (node for node in widened.nodes if node.id in shown)
    picture = excerpt(nodes, edges.values(), grouped=whole)
    return Scene(picture, marks, legend, around=(cause.node,) * (cause.node in shown))
