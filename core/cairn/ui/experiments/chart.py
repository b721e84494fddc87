"""An experiment's difference as its runs come in, with the band that holds the true one."""

import numpy as np
import plotly.graph_objects as go

from cairn.palette import Tone, translucent
from cairn.workspace.experiments.experiments import Experiment

_LEAST_RANGE = 10  # points


def difference_chart(experiment: Experiment, height: int) -> go.Figure:
    curve = experiment.reading.curve
    gain, low, high = (100 * each for each in (curve.gain, curve.low, curve.high))
    figure = go.Figure(
        layout={
            "height": height,
            "margin": {"l": 0, "r": 0, "t": 30, "b": 0},
            "legend": {"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"},
            "xaxis": {"title": f"Runs ({experiment.evidence})", "rangemode": "tozero"},
            "yaxis": {"title": "Candidate less live version, in points", "zeroline": False},
            "dragmode": False,
            "hovermode": "x",
        }
    )
    edge = {"x": curve.runs, "mode": "lines", "line": {"width": 0}, "hoverinfo": "skip"}
    figure.add_scatter(y=high, showlegend=False, **edge)
    shade = translucent(Tone.ACTIVE, 0.18)
    figure.add_scatter(y=low, fill="tonexty", fillcolor=shade, name="Not ruled out (90%)", **edge)
    figure.add_scatter(
        x=curve.runs,
        y=gain,
        mode="lines",
        name="Difference so far",
        line={"color": Tone.ACTIVE, "width": 2.5},
        customdata=np.column_stack([low, high]),
        hovertemplate="%{y:+.1f} (%{customdata[0]:+.1f} to %{customdata[1]:+.1f})<extra></extra>",
    )
    figure.add_hline(0, line={"color": Tone.PLAIN, "dash": "dot", "width": 1.5})
    if result := experiment.result:
        figure.add_vline(
            result.n,
            line={"color": Tone.PLAIN, "width": 1},
            annotation={"text": f"{result.verdict.capitalize()} ", "xanchor": "right"},
        )
    if not len(curve.runs):
        return figure.update_layout(xaxis_range=[0, 100], yaxis_range=[-50, 50])
    # The first runs' band covers everything, and would flatten the rest.
    reach = min(102, max(_LEAST_RANGE, 2 * max(abs(low[-1]), abs(high[-1]))))
    return figure.update_yaxes(range=[-reach, reach])
