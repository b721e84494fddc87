"""Health over time: success by version and model, what has gone stale, and growth."""

from collections.abc import Mapping, Sequence
from html import escape

import plotly.graph_objects as go
import streamlit as st

from cairn.palette import Tone
from cairn.runs import health
from cairn.runs.model import Run
from cairn.runs.rates import Rate
from cairn.runs.workflows import find_workflows
from cairn.text import shorten
from cairn.ui.runs.links import arrows
from cairn.ui.runs.workflows import name_of
from cairn.ui.widgets import NO_TOOLBAR, bullets, heading
from cairn.workspace.runs import run_analysis
from cairn.workspace.runs.run_analysis import Exploration

_MOST_LISTED = 8


def show(seen: Exploration) -> None:
    stage_paths, versions = seen.stage_paths, run_analysis.live_versions(seen.project)
    if stretches := health.success_over_time(stage_paths):
        numbers = {version.id: version.number for version in versions}
        by_version = health.success_by(stage_paths, lambda run: numbers.get(run.version_id or 0, 0))
        by_model = health.success_by(stage_paths, lambda run: run.model or "Not named")
        over_time, of_versions, of_models = st.columns(3)
        with over_time:
            _over_time(stretches, is_timed=all(stage_path.run.time for stage_path in stage_paths))
        with of_versions:
            named = {
                f"Version {n}" if n else "No version": by_version[n] for n in sorted(by_version)
            }
            _by_name("Success by live version", named)
        with of_models:
            busiest = sorted(by_model, key=lambda model: -by_model[model].of)[:_MOST_LISTED]
            _by_name("Success by model", {model: by_model[model] for model in busiest})
        st.caption("Recorded runs, with 95% intervals. The groups may have had different tasks.")
    else:
        st.info("None of these runs has an outcome yet. Give them some in the Outcomes tab.")
    stale, in_runs, in_graph = st.columns(3)
    with stale:
        _stale(seen)
    with in_runs:
        _growth("Steps and transitions seen", "Runs", health.growth(stage_paths))
    if versions:
        with in_graph:
            sizes = [(v.number, len(v.graph.nodes), len(v.graph.edges)) for v in versions]
            _growth("Size of each live version", "Version", sizes)


def _stale(seen: Exploration) -> None:
    heading("Stale edges and workflows")
    edges = [
        f"The edge {arrows(seen.stage_mapper.ends(move))}: {fall}."
        for move, fall in health.stale_moves(seen.stage_paths).items()
    ]
    flows = [
        f"The workflow {arrows([*map(seen.stage_mapper.name, flow.path)])} "
        f"({name_of(seen, kind)}): {fall}."
        for kind in find_workflows(seen.stage_paths)
        for flow in kind.workflows
        if (fall := health.decline(flow.stage_paths))
    ]
    if edges or flows:
        bullets([*edges[:_MOST_LISTED], *flows[:_MOST_LISTED]])
    else:
        st.write("None does clearly worse in its latest runs than before.")


def _over_time(stretches: Sequence[tuple[Run, Rate]], *, is_timed: bool) -> None:
    """Evenly spaced, since logs come in bursts that would stand on top of each other."""
    ends = [f"{run.time:%d %b %y}" if is_timed else str(run.number) for run, _ in stretches]
    places = range(len(ends))
    figure = _success(places, [rate for _, rate in stretches], "lines+")
    every = len(ends) // 5 + 1
    figure.update_xaxes(
        tickvals=[*places][::every],
        ticktext=ends[::every],
        title=f"Equal numbers of runs, up to {'this day' if is_timed else 'this run'}",
    )
    _seed_key("Success over time", figure)


def _by_name(title: str, rates: Mapping[str, Rate]) -> None:
    names = [f"{escape(shorten(name, 28))}<br>{rate}" for name, rate in rates.items()]
    _seed_key(title, _success(names, list(rates.values())))


def _success(x: Sequence[object], rates: list[Rate], line: str = "") -> go.Figure:
    figure = _figure("").update_yaxes(range=[0, 1.03], tickformat=".0%")
    figure.add_scatter(
        x=list(x),
        y=[rate.share for rate in rates],
        mode=f"{line}markers",
        marker={"color": Tone.STEP, "size": 9},
        hovertext=list(map(str, rates)),
        hoverinfo="text",
        error_y={
            "array": [rate.interval()[1] - rate.share for rate in rates],
            "arrayminus": [rate.share - rate.interval()[0] for rate in rates],
            "thickness": 1.2,
        },
    )
    return figure


def _growth(title: str, axis: str, points: Sequence[tuple[int, int, int]]) -> None:
    figure = _figure(axis).update_yaxes(rangemode="tozero")
    x = [point[0] for point in points]
    for at, name, tone, symbol in (
        (1, "Nodes", Tone.STEP, "square"),
        (2, "Edges", Tone.DECISION, "triangle-up"),
    ):
        marker = {"color": tone, "symbol": symbol}
        figure.add_scatter(
            x=x, y=[p[at] for p in points], name=name, mode="lines+markers", marker=marker
        )
    _seed_key(title, figure.update_xaxes(tickvals=x) if len(x) < _MOST_LISTED else figure)


def _figure(axis: str) -> go.Figure:
    return go.Figure(
        layout={
            "height": 220,
            "margin": {"l": 0, "r": 0, "t": 8, "b": 0},
            "legend": {"orientation": "h", "y": 1, "yanchor": "bottom"},
            "xaxis": {"title": axis},
            "dragmode": False,
        }
    )


def _seed_key(title: str, figure: go.Figure) -> None:
    heading(title)
    st.plotly_chart(figure, key=title, config=NO_TOOLBAR)
