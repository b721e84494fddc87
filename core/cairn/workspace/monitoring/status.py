"""Where a project stands, as the command line and the API give it."""

from typing import Any

from cairn.records.alerts import Alert, VersionOutcomes
from cairn.workspace.graphs import live
from cairn.workspace.monitoring.alerts import Observed
from cairn.workspace.project import Project
from cairn.workspace.review import proposals
from cairn.workspace.runs import run_records

OBSERVED = "Observed, not randomized: the traffic may have changed too."


def report(project: Project, observed: Observed) -> dict[str, Any]:
    version = live.version(project)
    return {
        "name": project.name,
        "live": version and version.number,
        "runs": sum(each.runs for each in run_records.counts(project).values()),
        "waiting_proposals": proposals.count_waiting(project),
        "outcomes": [*map(_of_outcomes, observed.outcomes)],
        "alerts": [*map(of_alert, observed.alerts)],
    }


def of_alert(alert: Alert) -> dict[str, Any]:
    rates = {"earlier": alert.earlier, "recent": alert.recent}
    return {
        "kind": alert.kind,
        "sentence": f"{alert.kind.heading}. {alert.sentence}",
        **{name: {"share": rate.share, "n": rate.of} for name, rate in rates.items()},
        "version": alert.version,
        "roll_back_to": alert.roll_back_to,
    }


def _of_outcomes(row: VersionOutcomes) -> dict[str, Any]:
    return {
        "version": row.version,
        "live": row.is_live,
        "evidence": "observed",
        "success": row.success.share,
        "interval": row.success.interval(),
        "n": row.success.of,
        "unknown": row.unknown,
        "model_labelled": row.model_labelled,
    }
