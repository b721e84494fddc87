"""Puts the commands together, and turns refusals into messages."""

import os
import sys
from typing import Annotated

import typer

from cairn.cli import (
    access,
    agents,
    audit,
    autopilot,
    backup,
    binding,
    causes,
    compare,
    conformance,
    deletion,
    demo,
    evolve,
    experiments,
    goals,
    graph,
    judge,
    mcp,
    outcomes,
    projects,
    review,
    runs,
    serve,
    status,
    versions,
    webhook,
    worker,
)
from cairn.cli.shared import group, tell
from cairn.errors import CairnError

app = group("Procedure graphs that guide AI agents, and learn from their runs.")
app.pretty_exceptions_enable = False
app.command("serve")(serve.serve)
app.command("demo")(demo.demo)
app.command("worker")(worker.work)
app.command("mcp")(mcp.serve_mcp)
projects.app.command("status")(status.show_status)
app.add_typer(projects.app, name="projects")
runs.app.command("outcomes")(outcomes.give_outcomes)
runs.app.command("causes")(causes.show_causes)
runs.app.command("conformance")(conformance.show_conformance)
runs.app.command("delete")(deletion.delete_runs)
app.add_typer(runs.app, name="runs")
graph.app.command("bind")(binding.bind)
app.add_typer(graph.app, name="graph")
app.command("example")(agents.example)
app.command("compare")(compare.compare)
app.command("evolve")(evolve.evolve)
app.add_typer(agents.agent_app, name="agent")
app.add_typer(agents.tasks_app, name="tasks")
app.add_typer(evolve.app, name="evolutions")
app.add_typer(review.app, name="proposals")
app.add_typer(experiments.app, name="experiments")
app.add_typer(autopilot.app, name="autopilot")
app.add_typer(versions.app, name="versions")
app.command("history")(review.history)
app.command("audit")(audit.audit)
app.add_typer(access.members_app, name="members")
app.add_typer(access.tokens_app, name="tokens")
app.add_typer(webhook.app, name="webhook")
app.add_typer(judge.app, name="judge")
app.command("backup")(backup.back_up)
app.command("restore")(backup.restore)
app.add_typer(goals.app, name="goals")


@app.callback()
def choose_database(
    db: Annotated[
        str | None,
        typer.Option(metavar="PATH_OR_URL", help="Also CAIRN_DB. Default: your data directory."),
    ] = None,
    user: Annotated[
        str | None, typer.Option(help="Your name in the history. Also CAIRN_USER.")
    ] = None,
) -> None:
    for name, value in (("CAIRN_DB", db), ("CAIRN_USER", user)):
        if value:
            os.environ[name] = value


def main() -> None:
    try:
        app(prog_name="cairn")
    except CairnError as refusal:
        tell(str(refusal))
        sys.exit(1)
