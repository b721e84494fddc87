"""`cairn graph`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from cairn.cli.shared import Json, ProjectName, desk, group, opened, show
from cairn.formats.graphs.catalog import WRITERS, write_graph
from cairn.graph.checks import check
from cairn.text import count
from cairn.workspace import live, proposing, runs
from cairn.workspace.proposing import Submitted

app = group("Import, learn and export a project's graph.")


@app.command("import")
def import_graph(project: ProjectName, file: Path, json: Json = False) -> None:
    """Import a graph: live if it is the project's first, and otherwise as a proposal."""
    with opened(file) as source:
        read, submitted = proposing.import_graph(desk(), project, source)
    findings = check(read.graph, runs.seen_tools(desk().open(project)))
    warnings = [*read.warnings, *(finding.message for finding in findings)]
    show(_summary(submitted) | {"warnings": warnings}, json, [str(submitted), *warnings])


@app.command()
def induce(project: ProjectName, json: Json = False) -> None:
    """Learn a graph from the training runs: live if it is the first, and otherwise a proposal."""
    submitted = proposing.learn_from_runs(desk().open(project))
    show(_summary(submitted), json, str(submitted))


@app.command()
def export(
    project: ProjectName,
    format_name: Annotated[str, typer.Option("--format", help=", ".join(WRITERS))] = "json",
    json: Json = False,
) -> None:
    """Print the live version."""
    text = write_graph(live.required_version(desk().open(project)).graph, format_name)
    if json and format_name.lower() != "json":
        show({"format": format_name.lower(), "text": text}, json, "")
    else:
        sys.stdout.buffer.write(text.encode())


@app.command()
def refresh(project: ProjectName, json: Json = False) -> None:
    """Refit the live version's ranking on today's training runs."""
    fitted_on = live.refresh(desk().open(project))
    show({"runs": fitted_on}, json, f"Refitted on {count(fitted_on, 'training run')}.")


def _summary(submitted: Submitted) -> dict[str, object]:
    graph = submitted.graph
    return {"nodes": len(graph.nodes), "edges": len(graph.edges), "proposal": submitted.proposal_id}
