"""An evolution's scores and sizes, in Plotly. Users' text enters a chart only escaped."""

import html

import plotly.graph_objects as go

from cairn.evolution import reading
from cairn.evolution.gate import Estimate
from cairn.evolution.round import GateOutcome
from cairn.palette import Tone
from cairn.workspace.evolutions import Evolution

_MARKERS = {
    GateOutcome.PASSED: ("Passed", Tone.GOOD, "circle"),
    GateOutcome.REJECTED: ("Rejected", Tone.BAD, "x"),
    GateOutcome.INCONCLUSIVE: ("Inconclusive", Tone.UNSURE, "diamond-open"),
}


def score_chart(evolution: Evolution) -> go.Figure:
    """Each candidate's point carries its proposal's id."""
    figure = _figure(evolution, f"Validation score ({evolution.row.evidence})", 400)
    scored = [
        (p.row, p.validation) for p in evolution.rounds if p.validation and p.validation.candidate.n
    ]
    if start := evolution.row.start_score:
        kept = [start.mean]
        for row, validation in scored:
            kept.append(
                validation.candidate.mean if row.outcome is GateOutcome.PASSED else kept[-1]
            )
        line = {"color": Tone.STEP, "shape": "hv"}
        figure.add_scatter(
            x=[0, *(row.round for row, _ in scored)],
            y=_percent(kept),
            mode="lines",
            line=line,
            name="Last passed",
            hoverinfo="skip",
        )
        figure.add_hline(start.mean * 100, line={"color": Tone.PLAIN, "dash": "dot", "width": 1})
        figure.add_scatter(
            x=[0],
            name="Starting score",
            marker={"color": Tone.PLAIN, "symbol": "square", "size": 11},
            hovertext=[f"Start: {reading.points(start)}"],
            **_points([start], Tone.PLAIN),
        )
    for outcome, (name, tone, symbol) in _MARKERS.items():
        if rounds := [(row, validation) for row, validation in scored if row.outcome is outcome]:
            figure.add_scatter(
                x=[row.round for row, _ in rounds],
                name=name,
                marker={"color": tone, "symbol": symbol, "size": 13},
                customdata=[[row.id] for row, _ in rounds],
                hovertext=[
                    f"Proposal {row.id}: {reading.points(v.candidate)}<br>"
                    f"{html.escape(reading.headline(v), quote=False)}"
                    f"<br>{reading.figures(v)}"
                    for row, v in rounds
                ],
                **_points([validation.candidate for _, validation in rounds], tone),
            )
    return figure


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
    figure = _figure(evolution, f"Test score ({evolution.row.evidence}, {after.n} tasks)", 190)
    figure.add_scatter(
        x=["Before", "After"],
        marker={"color": [Tone.PLAIN, Tone.STEP], "size": 12},
        hovertext=[reading.points(before), reading.points(after)],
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
    last = evolution.row.rounds if evolution.is_running else max(1, len(evolution.rounds))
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
