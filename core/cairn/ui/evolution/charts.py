"""An evolution's scores and sizes, in Plotly. Users' text enters a chart only escaped."""

import html
from textwrap import wrap

import plotly.graph_objects as go

from cairn.gate import verdict_text
from cairn.gate.decision import GateOutcome
from cairn.gate.statistics import Estimate
from cairn.gate.validation import Validation
from cairn.palette import Tone
from cairn.workspace.evolution.evolutions import Evolution
from cairn.workspace.review.proposals import Proposal

_BASE_OFFSET = 0.45  # of a round, to the left
_MARKERS = {
    "Passed": (Tone.GOOD, "circle"),
    "Rejected": (Tone.BAD, "x"),
    "Inconclusive": (Tone.UNSURE, "diamond-open"),
    "Challenge": (Tone.UNSURE, "diamond"),
}


def score_chart(evolution: Evolution) -> go.Figure:
    """Above, each round's effect. Below, its score beside its base's on the very same tasks.

    Each candidate's point carries its proposal's id.
    """
    evidence = evolution.evidence
    figure = _figure(evolution, f"Validation score ({evidence})", 400).update_layout(
        xaxis={"anchor": "y2"},
        yaxis={"domain": [0.54, 1], "title": "Effect, in points", "zeroline": False},
        yaxis2={"domain": [0, 0.46], "title": evidence.kind.score.capitalize(), "anchor": "x"},
    )
    figure.add_hline(0, line={"color": Tone.PLAIN, "dash": "dot", "width": 1})
    gated = [(p, p.validation) for p in evolution.rounds if p.validation]
    if not any(validation.measurable for _, validation in gated):
        figure.update_layout(yaxis={"tickvals": [0]})  # a scale would suggest effects under a point
    for proposal, validation in gated:
        if not validation.measurable or not validation.comparison.n:
            words = "no change" if validation.differing == 0 else "not<br>measurable"
            font = {"size": 10, "color": Tone.PLAIN}
            figure.add_annotation(
                x=proposal.round, y=0, text=words, font=font, showarrow=False, yanchor="bottom"
            )
    scored = [(proposal, validation) for proposal, validation in gated if validation.candidate.n]
    _add_bases(figure, scored)
    for name, (tone, symbol) in _MARKERS.items():
        rounds = [each for each in scored if _marker_name(each[0]) == name]
        measured = [each for each in rounds if each[1].measurable]
        gains = [
            Estimate(mean=c.gain, n=c.n, interval=c.interval)
            for c in (v.comparison for _, v in measured)
        ]
        scores = [validation.candidate for _, validation in rounds]
        for axis, shown, points in (("y", measured, gains), ("y2", rounds, scores)):
            if shown:
                figure.add_scatter(
                    x=[proposal.round for proposal, _ in shown],
                    yaxis=axis,
                    name=name,
                    legendgroup=name,
                    showlegend=axis == "y2",
                    marker={"color": tone, "symbol": symbol, "size": 13},
                    customdata=[[proposal.id] for proposal, _ in shown],
                    hovertext=[_about(*each) for each in shown],
                    **_points(points, tone),
                )
    return figure


def _marker_name(proposal: Proposal) -> str:
    if proposal.is_challenge and proposal.outcome is not GateOutcome.REJECTED:
        return "Challenge"
    return (proposal.outcome or "").capitalize()


def _add_bases(figure: go.Figure, scored: list[tuple[Proposal, Validation]]) -> None:
    """A line from each base to its candidate. The gate reads other tasks in each round."""
    x: list[float | None] = []
    y: list[float | None] = []
    for proposal, validation in scored:
        number = proposal.round or 0
        x += [number - _BASE_OFFSET, number, None]
        y += [100 * validation.base.mean, 100 * validation.candidate.mean, None]
    figure.add_scatter(
        x=x,
        y=y,
        yaxis="y2",
        name="Its base",
        mode="lines+markers",
        line={"color": Tone.PLAIN, "width": 1.5},
        marker={"color": Tone.PLAIN, "symbol": "square", "size": [8, 0, 0] * len(scored)},
        hoverinfo="skip",
    )


def _about(proposal: Proposal, validation: Validation) -> str:
    score = validation.evidence.kind.score
    lines = [
        f"Proposal {proposal.id}: {score} from {validation.base.mean * 100:.1f} to "
        f"{verdict_text.points(validation.candidate)}",
        *wrap(verdict_text.summary(validation), 70),
    ]
    return "<br>".join(html.escape(line, quote=False) for line in lines)


def size_chart(evolution: Evolution) -> go.Figure:
    figure = _figure(evolution, "Size of each candidate", 200)
    graphs = [evolution.base.graph, *(proposal.candidate.graph for proposal in evolution.rounds)]
    for name, tone, symbol in (
        ("nodes", Tone.STEP, "square"),
        ("edges", Tone.DECISION, "triangle-up"),
    ):
        sizes = [len(getattr(graph, name)) for graph in graphs]
        marker = {"color": tone, "symbol": symbol, "size": 8}
        figure.add_scatter(y=sizes, name=name.capitalize(), mode="lines+markers", marker=marker)
    return figure.update_yaxes(rangemode="tozero")


def test_chart(evolution: Evolution, before: Estimate, after: Estimate) -> go.Figure:
    evidence = evolution.evidence
    figure = _figure(evolution, f"Test {evidence.kind.score} ({evidence}, {after.n} tasks)", 190)
    figure.add_scatter(
        x=["Before", "After"],
        marker={"color": [Tone.PLAIN, Tone.STEP], "size": 12},
        hovertext=[verdict_text.points(before), verdict_text.points(after)],
        **_points([before, after], Tone.PLAIN) | {"mode": "markers+text"},
        text=[f"  {each.mean * 100:.1f}" for each in (before, after)],
        textposition="middle right",
        cliponaxis=False,
    )
    return figure.update_xaxes(
        type="category",
        title=None,
        range=[-0.5, 1.5],
        tickvals=[0, 1],
        ticktext=["Before", "After"],
    )


def _figure(evolution: Evolution, title: str, height: int) -> go.Figure:
    last = evolution.most_rounds if evolution.is_running else max(1, len(evolution.rounds))
    return go.Figure(
        layout={
            "title": {
                "text": title,
                "font": {"size": 15},
                "y": 1,
                "yanchor": "top",
                "pad": {"t": 8},
            },
            "height": height,
            "margin": {"l": 0, "r": 0, "t": 36, "b": 0},
            "legend": {"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"},
            "xaxis": {"title": "Round", "dtick": 1 + last // 15, "range": [-0.3, last + 0.3]},
            "dragmode": False,
        }
    )


def _points(scores: list[Estimate], tone: Tone) -> dict[str, object]:
    return {
        "y": _percent([score.mean for score in scores]),
        "mode": "markers",
        "hoverinfo": "text",
        "error_y": {
            "array": _percent([score.interval[1] - score.mean for score in scores]),
            "arrayminus": _percent([score.mean - score.interval[0] for score in scores]),
            "color": tone,
            "thickness": 1.2,
        },
    }


def _percent(values: list[float]) -> list[float]:
    return [value * 100 for value in values]
