"""`cairn graph`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from cairn.cli.shared import Json, ProjectName, group, opened, show, show_export, tell, user_context
from cairn.formats.graphs.catalog import WRITERS, read_graph, write_graph
from cairn.formats.graphs.result import ReadGraph
from cairn.graph.checks import check
from cairn.text import count
from cairn.workspace.graphs import diagrams, drafts, live
from cairn.workspace.review import proposing
from cairn.workspace.review.proposing import Submitted
from cairn.workspace.runs import run_records

app = group("Import, draft, learn and export a project's graph.")
Complete = Annotated[
    bool, typer.Option("--complete", help="Also add what the file implies but does not draw.")
]


@app.command("import")
def import_graph(
    project: ProjectName, file: Path, complete: Complete = False, json: Json = False
) -> None:
    """Import a graph: live if it is the project's first, and otherwise as a proposal.

    Reads Mermaid, DOT, draw.io, BPMN, a CSV or Excel table, a numbered list, or graph JSON.
    """
    with opened(file) as source:
        read = read_graph(source)
    _submit(project, read, f"Import {file.name}", complete, json)


@app.command()
def draft(
    project: ProjectName,
    file: Path,
    no_model: Annotated[
        bool, typer.Option("--no-model", help="Use only its headings and lists.")
    ] = False,
    json: Json = False,
) -> None:
    """Draft a graph from a written procedure (text, Markdown, Word or PDF), and import it.

    The refiner's model reads it, if the project has one.
    """
    may_have_model = not no_model and project.strip() in user_context().names()
    model = diagrams.drafting_model(user_context().open(project)) if may_have_model else None
    with opened(file) as source:
        read = diagrams.draft(source, model, tell)
    _submit(project, read, f"Draft from {file.name}", complete=True, json=json)


@app.command()
def induce(project: ProjectName, json: Json = False) -> None:
    """Learn a graph from the training runs: live if it is the first, and otherwise a proposal."""
    submitted = proposing.learn_from_runs(user_context().open(project))
    show(_summary(submitted), json, str(submitted))


@app.command()
def export(
    project: ProjectName,
    format_name: Annotated[str, typer.Option("--format", help=", ".join(WRITERS))] = "json",
    json: Json = False,
) -> None:
    """Print the live version."""
    found = user_context().open(project)
    graph = live.required_version(found).graph
    text = write_graph(graph, format_name, drafts.arrangement(found, graph))
    show_export(text, format_name, json)


@app.command()
def refresh(project: ProjectName, json: Json = False) -> None:
    """Refit the live version's ranking on today's training runs."""
    fitted_on = live.refresh(user_context().open(project))
    show({"runs": fitted_on}, json, f"Refitted on {count(fitted_on, 'training run')}.")


def _submit(project: str, read: ReadGraph, title: str, complete: bool, json: bool) -> None:
    graph = read.completed if complete and read.completed else read.graph
    submitted = proposing.submit(user_context(), project, graph, title)
    heading = "Added" if complete else "Implied, and added only with --complete"
    warnings = [
        *read.warnings,
        *(f"{heading}. {addition}" for addition in read.implied),
        *(
            finding.message
            for finding in check(graph, run_records.seen_tools(user_context().open(project)))
        ),
    ]
    as_read = _summary(replace(submitted, graph=read.graph))
    show(as_read | {"warnings": warnings}, json, [str(submitted), *warnings])


def _summary(submitted: Submitted) -> dict[str, object]:
    graph = submitted.graph
    return {"nodes": len(graph.nodes), "edges": len(graph.edges), "proposal": submitted.proposal_id}
