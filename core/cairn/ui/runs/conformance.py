"""Conformance: how many runs follow the live graph, and where the others depart from it."""

import streamlit as st

from cairn.analysis.conformance.departures import Departure, Kind
from cairn.graph.model import Graph
from cairn.palette import Tone
from cairn.ui import session
from cairn.ui.canvas.component import show_canvas
from cairn.ui.canvas.scene import Mark, Scene, excerpt
from cairn.ui.runs.links import onward_links, step_links
from cairn.ui.widgets import literal
from cairn.values import digest
from cairn.workspace.runs import conformance
from cairn.workspace.runs.run_analysis import Exploration

_A_PAGE = 6
_CHOSEN = Mark(Tone.BAD, "!", width=2.5)


def show(seen: Exploration) -> None:
    project = seen.project
    if seen.version is None:
        st.info("Once the project has a live graph, this shows how runs follow it.")
        session.link("editor", project, "Draw or import one", ":material/edit:")
        return
    found = conformance.check(seen)
    first, *rest = conformance.summary(found)
    st.markdown(f"**{first}** {' '.join(rest)}")
    if found.departures:
        listing, side = st.columns([3, 2], gap="medium")
        with listing:
            key, departure = _choose(list(found.departures))
        with side:
            if departure.nodes:
                show_canvas(_scene(seen.version.graph, departure), f"departure-{key}", "260px")
            with st.container(horizontal=True):
                onward_links(project, *departure.examples[0], next(iter(departure.nodes), None))
                if departure.kind is Kind.UNKNOWN_TOOL:
                    session.link("editor", project, "Bind it in the Editor", ":material/link:")
            step_links(project, departure.examples, key)
    st.caption(
        literal(
            f"{conformance.limits(found)} Harder tasks may both depart and fail more often, so "
            "these counts show no cause: “Where runs fail” looks for those."
        )
    )


def _choose(departures: list[Departure]) -> tuple[str, Departure]:
    pages, place = (len(departures) - 1) // _A_PAGE + 1, st.container()
    page = st.pagination(pages, key=f"departures-{pages}") if pages > 1 else 1
    shown = departures[(page - 1) * _A_PAGE : page * _A_PAGE]
    by_key = {digest([each.sentence, each.nodes])[:8]: each for each in shown}
    key = place.radio(
        "Departures, commonest first",
        [*by_key],
        format_func=lambda key: literal(by_key[key].sentence),
        captions=[conformance.evidence(each) for each in by_key.values()],
        key=f"departure-{digest([*by_key])}",
    )
    return key, by_key[key]


def _scene(graph: Graph, departure: Departure) -> Scene:
    """Its steps with their neighbours. Of many that share a tool, the first."""
    is_pair = departure.kind is Kind.TOO_EARLY
    marked = departure.nodes if is_pair else departure.nodes[:1]
    edges = [edge for edge in graph.edges if edge.source in marked or edge.target in marked]
    near = {*marked, *(end for edge in edges for end in (edge.source, edge.target))}
    part = excerpt((node for node in graph.nodes if node.id in near), edges)
    return Scene(part, dict.fromkeys(marked, _CHOSEN), around=marked)
