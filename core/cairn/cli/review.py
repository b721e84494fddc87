"""`cairn proposals` and `cairn history`"""

from enum import StrEnum
from typing import Annotated

import typer

from cairn.cli.shared import Json, ProjectName, group, show, tell, user_context
from cairn.errors import CairnError
from cairn.gate import verdict_text
from cairn.records.history import Action
from cairn.records.proposals import Status
from cairn.text import listed
from cairn.workspace import reports
from cairn.workspace.evolution.evidence.sources import readiness
from cairn.workspace.project import Project
from cairn.workspace.review import gating, proposals, reviewing, revising, triage
from cairn.workspace.review.proposals import Proposal

app = group("Review proposals.")
ProposalId = Annotated[int, typer.Argument(metavar="ID", help="The proposal's number.")]
Reason = Annotated[str, typer.Option(help="Why. It is kept in the history.")]


class Decider(StrEnum):
    GATE = "gate"
    PERSON = "person"


@app.command("list")
def list_proposals(
    project: ProjectName,
    every: Annotated[bool, typer.Option("--all", help="Also those that are decided.")] = False,
    json: Json = False,
) -> None:
    """List the proposals that wait for review."""
    found = proposals.find(user_context().open(project), None if every else Status.WAITING)
    show([*map(reports.of_proposal, found)], json, [*map(one_line, found)] or "Nothing waits.")


@app.command("show")
def show_proposal(project: ProjectName, proposal_id: ProposalId, json: Json = False) -> None:
    """Show a proposal's edits, rationale, runs and verdict."""
    proposal = proposals.get(user_context().open(project), proposal_id)
    lines = [one_line(proposal), "", proposal.rationale, ""]
    lines += [f"- {sentence}" for sentence in proposal.sentences]
    for sentence, words in proposal.overruling:
        lines += ["", sentence, *(f"  They wrote: “{text}”" for text in words)]
    if proposal.validation and proposal.validation.differences:
        lines += ["", *map(verdict_text.difference, proposal.validation.differences)]
    if proposal.runs:
        lines += ["", f"Runs behind it: {', '.join(map(str, proposal.runs))}"]
    show(reports.of_proposal(proposal), json, lines)


@app.command()
def approve(
    project: ProjectName,
    proposal_ids: Annotated[list[int], typer.Argument(metavar="ID...")],
    reason: Reason = "",
    json: Json = False,
) -> None:
    """Make proposals live as one version, with the rounds before them.

    Needs a reason unless the gate passes them.
    """
    opened = user_context().open(project)
    if len(proposal_ids) == 1:
        reviewing.approve(opened, proposal_ids[0], reason)
        return _report(opened, proposal_ids[0], json)
    joint = triage.approve_together(opened, proposal_ids, reason)
    if joint.is_waiting:
        raise CairnError(f"Together they did not pass, and now wait: {one_line(joint)}")
    return _report(opened, joint.id, json)


@app.command()
def comment(project: ProjectName, proposal_id: ProposalId, text: str, json: Json = False) -> None:
    """Add a comment to a proposal's history."""
    opened = user_context().open(project)
    reviewing.comment(opened, proposal_id, text)
    said = f"Your comment is in the history of proposal {proposal_id}."
    show(reports.of_proposal(proposals.get(opened, proposal_id)), json, said)


@app.command()
def reject(
    project: ProjectName, proposal_id: ProposalId, reason: Reason = "", json: Json = False
) -> None:
    """Reject a proposal, with a reason. Its edits are not proposed again."""
    opened = user_context().open(project)
    reviewing.reject(opened, proposal_id, reason)
    _report(opened, proposal_id, json)


@app.command()
def lift(
    project: ProjectName, proposal_id: ProposalId, reason: Reason = "", json: Json = False
) -> None:
    """Lift a rejection, so that its edits may be proposed again."""
    opened = user_context().open(project)
    reviewing.lift(opened, proposal_id, reason)
    show(reports.of_proposal(proposals.get(opened, proposal_id)), json, "The rejection is lifted.")


@app.command()
def validate(project: ProjectName, proposal_id: ProposalId, json: Json = False) -> None:
    """Put a person's proposal to the gate."""
    opened = user_context().open(project)
    if not readiness(opened).obstacle and (cost := gating.cost(opened)).runs:
        tell(str(cost))
    gating.validate(opened, proposal_id)
    _report(opened, proposal_id, json)


@app.command()
def rebase(project: ProjectName, proposal_id: ProposalId, json: Json = False) -> None:
    """Move an out-of-date proposal onto the live version, and validate it if that is free."""
    opened = user_context().open(project)
    _report(opened, revising.bring_up_to_date(opened, proposal_id) or proposal_id, json)


def history(
    project: ProjectName,
    action: Annotated[list[Action] | None, typer.Option(help="Only these actions.")] = None,
    by: Annotated[Decider | None, typer.Option(help="Only the gate's, or people's.")] = None,
    search: Annotated[str, typer.Option(help="Text in the subject, reason or name.")] = "",
    json: Json = False,
) -> None:
    """Show every decision, newest first."""
    by_gate = None if by is None else by is Decider.GATE
    entries = proposals.decisions(
        user_context().open(project), actions=action or (), by_gate=by_gate, text=search
    )
    lines = [
        f"{entry.created_at:%Y-%m-%d %H:%M} UTC  {entry.action} by {entry.person or 'the gate'}: "
        f"{f'#{entry.proposal_id} ' if entry.proposal_id else ''}{entry.subject}. {entry.reason}"
        for entry in entries
    ]
    show([*map(reports.of_history, entries)], json, lines or "No entries.")


def one_line(proposal: Proposal) -> str:
    validation = proposal.validation
    verdict = "Not validated."
    if validation:
        verdict = verdict_text.summary(validation)
    if proposal.gates_reason:
        verdict += f" {proposal.gates_reason}"
    if proposal.repeats:
        verdict += f" It repeats edits rejected in {listed(f'#{n}' for n in proposal.repeats)}."
    status = "out of date" if proposal.is_out_of_date else proposal.status.value
    if proposal.replaced_by_id:
        status += f" by #{proposal.replaced_by_id}"
    elif proposal.is_waiting and proposal.is_challenge:
        status += ", a challenge"
    return f"#{proposal.id} [{status}] {proposal.title}. {verdict}"


def _report(project: Project, proposal_id: int, as_json: bool) -> None:
    proposal = proposals.get(project, proposal_id)
    show(reports.of_proposal(proposal), as_json, one_line(proposal))
