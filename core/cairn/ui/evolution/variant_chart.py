"""A comparison in Plotly: scores with their intervals, beside steps and tokens."""

import html
from collections.abc import Sequence

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from cairn.gate import verdict_text
from cairn.gate.variants import VariantResult
from cairn.palette import Tone
from cairn.text import count, listed


def variant_chart(results: Sequence[VariantResult]) -> go.Figure:
    evidence = listed(dict.fromkeys(side.evidence for side in results))
    tasks = count(results[0].score.n, "task")
    titles = [f"Score ({evidence}, {tasks}, 90% interval)", "Steps a run", "Tokens a run"]
    figure = make_subplots(
        cols=3, shared_yaxes=True, column_widths=[3, 1, 1], subplot_titles=titles
    )
    names = [html.escape(side.name, quote=False) for side in results]
    scores = [side.score for side in results]
    figure.add_scatter(
        x=[100 * score.mean for score in scores],
        y=names,
        mode="markers+text",
        text=[f"{100 * score.mean:.1f}" for score in scores],
        textposition="top center",
        cliponaxis=False,
        marker={"color": Tone.STEP, "size": 11},
        error_x={
            "array": [100 * (score.interval[1] - score.mean) for score in scores],
            "arrayminus": [100 * (score.mean - score.interval[0]) for score in scores],
            "color": Tone.STEP,
        },
        hovertext=[verdict_text.points(score) for score in scores],
        hoverinfo="text",
        row=1,
        col=1,
    )
    steps, tokens = [s.steps for s in results], [s.tokens for s in results]
    for column, amounts, form, tone in (
        (2, steps, ".1f", Tone.PLAIN),
        (3, tokens, ",.0f", Tone.DECISION),
    ):
        figure.add_bar(
            x=amounts,
            y=names,
            orientation="h",
            width=0.4,
            marker_color=tone,
            text=[format(amount, form) for amount in amounts],
            textposition="outside",
            hoverinfo="skip",
            row=1,
            col=column,
        )
        figure.update_xaxes(range=[0, 1.35 * max(*amounts, 1)], visible=False, col=column)
    figure.update_xaxes(range=[-2, 102], showgrid=True, col=1)
    figure.update_yaxes(type="category", range=[len(names) - 0.5, -0.6])
    return figure.update_annotations(font_size=14).update_layout(
        height=90 + 54 * len(names),
        margin={"l": 0, "r": 0, "t": 36, "b": 24},
        showlegend=False,
        dragmode=False,
    )
