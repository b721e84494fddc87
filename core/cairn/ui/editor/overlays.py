"""Lays what training runs do over the graph."""

import math
from enum import StrEnum

from cairn.analysis.usage import GraphUsage, Tally
from cairn.graph.draft import Draft
from cairn.graph.layout import edge_id
from cairn.graph.model import Graph
from cairn.palette import Tone
from cairn.ui.canvas.scene import CHANGE_MARKS, Mark, Scene, element_id

_MOST_OFFERS = 12


class Overlay(StrEnum):
    CHANGES = "My changes"
    TRAFFIC = "Traffic"
    SUCCESS = "Success"
    MISSING = "Missing moves"


def changes_scene(draft: Draft) -> Scene:
    marks = {
        element_id(edit.element): Mark(badge=CHANGE_MARKS[edit.action].badge)
        for edit in draft.state.edits
        if len(draft.base.nodes) > 1  # on a blank page all is new, which is not worth saying
    }
    return Scene(draft.graph, marks, layout=draft.state.layout)


def usage_scene(draft: Draft, overlay: Overlay, usage: GraphUsage, fewest_runs: int) -> Scene:
    """Edges that fewer than `fewest_runs` runs took are hidden."""
    graph = draft.graph
    edges = [e for e in graph.edges if not e.is_flow or len(usage.of(e.key).runs) >= fewest_runs]
    tallies = {node.id: usage.of(node.id) for node in graph.nodes}
    tallies |= {edge_id(edge): usage.of(edge.key) for edge in edges if edge.is_flow}
    if overlay is Overlay.TRAFFIC:
        marks = {key: _traffic(tally, usage.run_count) for key, tally in tallies.items()}
        legend = {"training runs": Mark(Tone.PLAIN, "n")}
    elif overlay is Overlay.SUCCESS:
        usual = usage.of_all.success_rate or 0
        marks = {key: _success(tally, usual) for key, tally in tallies.items()}
        legend = {
            f"above the usual {usual:.0%}": Mark(Tone.GOOD, "▲"),
            "below": Mark(Tone.BAD, "▼"),
        }
    else:
        common = [each for each in usage.missing if len(each[1].runs) >= fewest_runs]
        offers = sorted(common, key=lambda each: -len(each[1].runs))[:_MOST_OFFERS]
        offers = [(edge, tally) for edge, tally in offers if edge.key not in graph.edge_by_key]
        edges += [edge for edge, _ in offers]
        marks = {
            edge_id(edge): Mark(Tone.ACTIVE, f"+ {len(tally.runs)}", 2, dashed=True, offer=True)
            for edge, tally in offers
        }
        legend = {"runs took it; click to adopt": Mark(Tone.ACTIVE, "+ n")}
    return Scene(Graph(nodes=graph.nodes, edges=tuple(edges)), marks, legend, draft.state.layout)


def _traffic(tally: Tally, total: int) -> Mark:
    runs = len(tally.runs)
    return Mark(badge=f"{runs:,}", width=1 + 5 * math.sqrt(runs / total), faded=not runs)


def _success(tally: Tally, usual: float) -> Mark:
    """Coloured only where the interval clears the usual rate, so that chance is not painted red."""
    if tally.success_rate is None:
        return Mark(Tone.PLAIN, faded=True)
    low, high = tally.interval
    tone, sign = (
        (Tone.GOOD, "▲ ") if low > usual else (Tone.BAD, "▼ ") if high < usual else (Tone.PLAIN, "")
    )
    return Mark(tone, f"{sign}{tally.success_rate:.0%}", width=3 if sign else 0)
