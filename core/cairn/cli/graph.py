"""`cairn graph`"""

from itertools import zip_longest
from pathlib import Path
from typing import Annotated

import typer

from cairn.cli.shared import Json, ProjectName, group, opened, show, show_export, tell, user_context
from cairn.errors import CairnError
from cairn.formats.graphs.catalog import WRITERS, read_graph, write_graph
from cairn.formats.graphs.combining import Part, combined
from cairn.graph.checks import check
from cairn.graph.joins import find_joins, missing_targets, with_joins
from cairn.text import count, listed
from cairn.workspace.graphs import diagrams, drafts, live
from cairn.workspace.review import proposing
from cairn.workspace.review.proposing import Submitted
from cairn.workspace.runs import run_records

app = group("Import, draft, learn and export a project's graph.")
Complete = Annotated[
    bool, typer.Option("--complete", help="Also add what the file implies but does not draw.")
]
Add = Annotated[
    bool, typer.Option("--add", help="Add each file to the live graph as a group, completed.")
]
Group = Annotated[
    list[str] | None,
    typer.Option("--group", help="Add the file under this name. Repeat it for each file."),
]
NoJoin = Annotated[
    bool, typer.Option("--no-join", help="Leave references such as “see Path 2” as they are.")
]


@app.command("import")
def import_graph(
    project: ProjectName,
    files: list[Path],
    complete: Complete = False,
    add: Add = False,
    groups: Group = None,
    no_join: NoJoin = False,
    json: Json = False,
) -> None:
    """Import a graph: live if it is the project's first, and otherwise as a proposal.

    Reads Mermaid, DOT, draw.io, Visio, BPMN, Lucidchart's CSV, a CSV or Excel table, a numbered
    list, or graph JSON. Several files become groups, and may include written procedures.
    """
    if groups and len(groups) != len(files):
        raise CairnError("Give --group once for each file, or use --add to have them named.")
    adds, parts = add or bool(groups), []
    as_groups = adds or len(files) > 1
    for file, name in zip_longest(files, groups or (), fillvalue=""):
        with opened(Path(file)) as source:
            read = diagrams.read_or_outline(source) if as_groups else read_graph(source)
        parts.append(Part(source.name, read, str(name), completes=complete or as_groups))
    _submit(project, parts, "Add" if adds else "Import", adds, not no_join, json)


@app.command()
def draft(
    project: ProjectName,
    file: Path,
    no_model: Annotated[
        bool, typer.Option("--no-model", help="Use only its headings and lists.")
    ] = False,
    add: Add = False,
    name: Annotated[str, typer.Option("--group", help="Add it under this name.")] = "",
    no_join: NoJoin = False,
    json: Json = False,
) -> None:
    """Draft a graph from a written procedure (text, Markdown, Word or PDF), and import it.

    The refiner's model reads it, if the project has one.
    """
    may_have_model = not no_model and project.strip() in user_context().names()
    model = diagrams.drafting_model(user_context().open(project)) if may_have_model else None
    with opened(file) as source:
        part = Part(file.name, diagrams.draft(source, model, tell), name)
    _submit(project, [part], "Draft from", add or bool(name), not no_join, json)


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


def _submit(
    project: str, parts: list[Part], verb: str, adds: bool, may_join: bool, json: bool
) -> None:
    graph = combined(proposing.live_graph(user_context(), project), parts, adds=adds)
    offered = find_joins(graph)
    made = [join for join in offered if join.is_sure and may_join and parts[0].completes]
    remarks = [remark for part in parts for remark in _remarks(part, is_named=len(parts) > 1)]
    for join in offered:
        how = "Joined" if join in made else "Not joined"
        why = "" if join in made or parts[0].completes else ", without --complete"
        remarks.append(
            f"{how}{why if join.is_sure else ', as it is unsure'}: {join.sentence(graph)}"
        )
    title = f"{verb} {listed(part.file_name for part in parts)}"
    submitted = proposing.submit(user_context(), project, with_joins(graph, made), title)
    findings = check(submitted.graph, run_records.seen_tools(user_context().open(project)))
    warnings = [*remarks, *missing_targets(graph), *(finding.message for finding in findings)]
    as_read = {
        "nodes": sum(len(part.read.graph.nodes) for part in parts),
        "edges": sum(len(part.read.graph.edges) for part in parts),
    }
    show(_summary(submitted) | as_read | {"warnings": warnings}, json, [str(submitted), *warnings])


def _remarks(part: Part, is_named: bool) -> list[str]:
    heading = "Added" if part.completes else "Implied, and added only with --complete"
    remarks = [
        *part.read.warnings,
        *(f"{heading}. {addition}" for addition in part.read.implied),
        *(f"To confirm, “{d.passage}” ({d.where}). {d.reading}" for d in part.read.doubts),
    ]
    return [f"{part.file_name}: {remark}" for remark in remarks] if is_named else remarks


def _summary(submitted: Submitted) -> dict[str, object]:
    graph = submitted.graph
    return {
        "nodes": len(graph.nodes),
        "edges": len(graph.edges),
        "rules": len(graph.rules),
        "proposal": submitted.proposal_id,
    }
