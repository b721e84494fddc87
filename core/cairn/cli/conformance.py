"""`cairn runs conformance`"""

from typing import Annotated

import typer

from cairn.cli.shared import Json, ProjectName, show, user_context
from cairn.runs.rates import Rate
from cairn.workspace.runs import conformance, run_analysis
from cairn.workspace.runs.run_analysis import LATEST, MOST_READ, RunSelection

_MOST_LISTED = 15


def show_conformance(
    project: ProjectName,
    held_out: Annotated[bool, typer.Option("--held-out", help="Read those too.")] = False,
    latest: Annotated[int, typer.Option(min=1, max=MOST_READ, help="Runs to read.")] = LATEST,
    json: Json = False,
) -> None:
    """Say how many runs follow the live graph, and where the others depart from it."""
    seen = run_analysis.explore(user_context().open(project), RunSelection(held_out, latest))
    found = conformance.check(seen)
    report = {
        "runs": found.following.of,
        "following": found.following.hits,
        "success_following": _counts(found.success_following),
        "success_departing": _counts(found.success_departing),
        "unchecked_steps": [node.id for node in found.unseen],
        "departures": [
            {
                "kind": each.kind,
                "sentence": each.sentence,
                "nodes": each.nodes,
                "runs": [run.number for run, _ in each.examples],
                "success": _counts(each.success),
                "success_otherwise": _counts(each.otherwise),
            }
            for each in found.departures
        ],
    }
    shown = found.departures[:_MOST_LISTED]
    lines = [f"{n}. {d.sentence} {conformance.evidence(d)}" for n, d in enumerate(shown, 1)]
    if more := len(found.departures) - len(shown):
        lines.append(f"--json lists {more:,} more.")
    show(report, json, [*conformance.summary(found), *lines, conformance.limits(found), str(seen)])


def _counts(rate: Rate) -> dict[str, int]:
    return {"succeeded": rate.hits, "of": rate.of}
