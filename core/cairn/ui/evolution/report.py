"""An evolution as one HTML file, for someone who will never open the app. It needs no Streamlit."""

from importlib.resources import files
from typing import Any

import plotly.graph_objects as go
from jinja2 import Environment, StrictUndefined
from plotly.offline import get_plotlyjs

from cairn.formats.graphs.pictures import Caption, svg
from cairn.gate import verdict_text
from cairn.gate.decision import GateOutcome
from cairn.graph.edits import diff
from cairn.graph.model import Edge, Graph, Node
from cairn.graph.sentences import describe, summarize
from cairn.palette import Tone
from cairn.records.history import Action
from cairn.text import count, listed
from cairn.ui.canvas.scene import CHANGE_MARKS, change_scene, element_id
from cairn.ui.evolution import charts
from cairn.workspace.evolution import evolutions
from cairn.workspace.graphs import live
from cairn.workspace.project import Project
from cairn.workspace.review import proposals

_CHART_WIDTH = 680  # fits A4 and Letter
_DECISIONS = (Action.APPROVED, Action.REJECTED, Action.SUPERSEDED, Action.LIFTED, Action.COMMENTED)


def report(project: Project, evolution_id: int) -> str:
    evolution = evolutions.get(project, evolution_id)
    result, current = evolutions.result(project, evolution), live.version(project)
    before, after = evolution.base.graph, result.graph
    edits = diff(before, after)
    decisions = {
        each.id: proposals.decisions(project, actions=_DECISIONS, proposal_id=each.id)[::-1]
        for forms in result.forms.values()
        for each in forms
    }
    passed = [each for each in evolution.rounds if each.outcome is GateOutcome.PASSED]
    scored = passed[-1].candidate if passed else evolution.base
    figures = [charts.score_chart(evolution), charts.size_chart(evolution)]
    template = (files(__package__) / "report.html").read_text("utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.from_string(template).render(
        project=project,
        evolution=evolution,
        result=result,
        is_as_scored=not diff(scored.graph, after),
        rounds=_rounds,
        live=current,
        passed=passed,
        meaning=evolution.evidence.kind.meaning,
        picture=_picture(before, after),
        summary=summarize(edits),
        changes=[describe(edit, before, after) for edit in edits],
        decisions=decisions,
        charts=[_chart(figure, n) for n, figure in enumerate(figures)] if evolution.rounds else [],
        plotly=get_plotlyjs,
        verdict_text=verdict_text,
        count=count,
        summarize=summarize,
    )


def _rounds(numbers: list[int]) -> str:
    return f"round{'s' if numbers[1:] else ''} {listed(map(str, numbers))}"


def _picture(before: Graph, after: Graph) -> str:
    """Each change has its sign in its label, so that it shows on paper without colour."""
    both = change_scene(before, after).graph
    marks = {element_id(edit.element): CHANGE_MARKS[edit.action] for edit in diff(before, after)}

    def signed(element: Node | Edge, field: str, text: str) -> Any:
        mark = marks.get(element_id(element))
        return element.model_copy(update={field: f"{mark.badge} {text}"}) if mark else element

    graph = Graph(
        nodes=tuple(signed(node, "label", node.name) for node in both.nodes),
        edges=tuple(
            signed(edge, "condition", edge.condition if edge.is_flow else edge.relation.phrase)
            for edge in both.edges
        ),
    )
    captions = {node.id: Caption(Tone.PLAIN, {}) for node in both.nodes if marks}
    captions |= {key: Caption(m.tone or Tone.PLAIN, {}, m.dashed) for key, m in marks.items()}
    return svg(graph, captions=captions)


def _chart(figure: go.Figure, number: int) -> str:
    height = figure.layout.height + 30
    figure.update_layout(template="plotly_white", width=_CHART_WIDTH, height=height)
    options = {"config": {"staticPlot": True}, "div_id": f"chart-{number}"}
    return str(figure.to_html(full_html=False, include_plotlyjs=False, **options))
