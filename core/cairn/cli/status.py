"""`cairn projects status`"""

import shlex
from collections.abc import Iterator
from typing import Annotated

import typer

from cairn.cli.shared import Json, ProjectName, show, user_context
from cairn.records.alerts import AlertKind
from cairn.text import count
from cairn.workspace.monitoring import alerts, status
from cairn.workspace.monitoring.alerts import Observed


def show_status(
    project: ProjectName,
    dismiss: Annotated[
        AlertKind | None, typer.Option(help="Take what this alert reports as normal.")
    ] = None,
    json: Json = False,
) -> None:
    """Show each version's success in real runs, and the alerts."""
    opened = user_context().open(project)
    if dismiss:
        alerts.dismiss(opened, dismiss)
    observed = alerts.observe(opened)
    report = status.report(opened, observed)
    live = f"Version {report['live']} is live" if report["live"] else "There is no graph yet"
    waiting = count(report["waiting_proposals"], "waiting proposal")
    first = f"{live}; {count(report['runs'], 'run')}, {waiting}."
    show(report, json, [first, *_lines(opened.name, observed)])


def _lines(name: str, observed: Observed) -> Iterator[str]:
    for row in observed.outcomes:
        low, high = row.success.interval()
        labelled = f"; {row.model_labelled:,} model-labelled" * bool(row.model_labelled)
        interval = f"95% interval {low:.0%} to {high:.0%}"
        yield f"{row.name}: {row.success} succeeded, {interval}{labelled}."
    if observed.outcomes:
        yield status.OBSERVED
    for alert in observed.alerts:
        yield f"{alert.kind.heading}. {alert.sentence}"
        if number := alert.roll_back_to:
            yield f"  To go back: cairn versions rollback {shlex.quote(name)} {number} --reason …"
    if not observed.alerts:
        yield "No alerts."
