"""Routes for graphs, their versions, and the proposals that change them."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Response
from pydantic_core import to_json

from cairn.api.backends import PROJECT, Asking, CallersContext, Opened, Shared
from cairn.api.runs import Number
from cairn.formats.files import File
from cairn.formats.graphs.catalog import write_graph
from cairn.records.proposals import Status
from cairn.values import Value
from cairn.workspace import reports
from cairn.workspace.graphs import live, versions
from cairn.workspace.review import proposals, proposing, reviewing
from cairn.workspace.team.rights import Right

router = APIRouter(prefix=PROJECT, tags=["Graphs and proposals"])


class Imported(Value):
    nodes: int
    edges: int
    warnings: list[str]
    proposal: int | None


class Decision(Value, extra="forbid"):
    reason: str = ""


NO_REASON = Decision()


@router.get("/graph")
def get_graph(
    project: Asking, backends: Shared, kind: Annotated[str, Query(alias="format")] = "json"
) -> Response:
    """The live version, in any format that `cairn graph export` writes."""
    graph = live.required_version(project).graph
    text = write_graph(
        graph if project.may(Right.READ) else backends.of(project).release().graph, kind
    )
    return Response(text, media_type="application/json" if kind.lower() == "json" else "text/plain")


@router.post("/graph")
def import_graph(
    project: str, user_context: CallersContext, graph: Annotated[dict[str, Any], Body()]
) -> Imported:
    """Takes Graph JSON. A project's first graph goes live; any other becomes a proposal."""
    file = File.of("graph.json", to_json(graph))
    read, submitted = proposing.import_graph(user_context, project, file)
    return Imported(
        nodes=len(read.graph.nodes),
        edges=len(read.graph.edges),
        warnings=list(read.warnings),
        proposal=submitted.proposal_id,
    )


@router.get("/proposals")
def list_proposals(project: Opened, status: Status | None = None) -> list[dict[str, Any]]:
    """The proposals, with the same keys as `cairn proposals list --json`."""
    return [reports.of_proposal(proposal) for proposal in proposals.find(project, status)]


@router.get("/proposals/{number}")
def get_proposal(project: Opened, number: Number) -> dict[str, Any]:
    """One proposal, with its edits and its verdict."""
    return reports.of_proposal(proposals.get(project, number))


@router.post("/proposals/{number}/approve")
def approve(project: Opened, number: Number, decision: Decision = NO_REASON) -> dict[str, Any]:
    """Makes it live. One that the gate has not passed needs a reason."""
    reviewing.approve(project, number, decision.reason)
    return get_proposal(project, number)


@router.post("/proposals/{number}/reject")
def reject(project: Opened, number: Number, decision: Decision = NO_REASON) -> dict[str, Any]:
    """Rejects it. The reason is remembered, and told to refiners."""
    reviewing.reject(project, number, decision.reason)
    return get_proposal(project, number)


@router.get("/versions")
def list_versions(project: Opened) -> list[dict[str, Any]]:
    """Newest first, with the same keys as `cairn versions list --json`."""
    return reports.of_versions(project)


@router.post("/versions/{number}/rollback")
def roll_back(project: Opened, number: Number, decision: Decision = NO_REASON) -> dict[str, int]:
    """Makes a version live again. It needs a reason."""
    versions.roll_back(project, number, decision.reason)
    return {"live": number}
