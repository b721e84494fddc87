"""Proposals, evolutions and history as JSON. The CLI and the API promise these keys."""

from typing import Any

from cairn.gate.statistics import Comparison
from cairn.gate.validation import Validation
from cairn.store.agents import ComparisonRow
from cairn.store.history import HistoryRow
from cairn.workspace.evolution.evolutions import Evolution
from cairn.workspace.review.proposals import Proposal


def of_proposal(proposal: Proposal) -> dict[str, Any]:
    row, validation = proposal.row, proposal.validation
    return {
        "id": row.id,
        "title": row.title,
        "author": row.author,
        "status": row.status,
        "out_of_date": proposal.is_out_of_date,
        "replaced_by": row.replaced_by_id,
        "repeats_rejected": list(proposal.repeats),
        "evolution": row.evolution_id,
        "round": row.round,
        "rationale": row.rationale,
        "edits": proposal.sentences,
        "runs": row.runs,
        "nodes": len(proposal.candidate.graph.nodes),
        "edges": len(proposal.candidate.graph.edges),
        "outcome": row.outcome,
        "evidence": validation and validation.evidence,
        "challenge": proposal.is_challenge,
        "overrules": [{"what": what, "their_words": words} for what, words in proposal.overruling],
        "measurable": validation and validation.measurable,
        "score": validation and validation.candidate.mean,
        **(
            validation.comparison.model_dump()
            if validation
            else dict.fromkeys(Comparison.model_fields)
        ),
        "fit": _fit(validation) if validation else None,
    }


def _fit(validation: Validation) -> dict[str, Any] | None:
    """It has no verdict, since those are for outcomes."""
    if validation.fit is None:
        return None
    scores = {"before": validation.base.mean, "after": validation.candidate.mean}
    return scores | validation.fit.model_dump(exclude={"verdict"})


def of_evolution(evolution: Evolution) -> dict[str, Any]:
    row = evolution.row
    before, after = row.test_before, row.test_after
    test = None
    if before and after:
        test = {
            "before": before.mean,
            "after": after.mean,
            "n": after.n,
            "before_interval": before.interval,
            "after_interval": after.interval,
            "effect": row.test_effect and row.test_effect.model_dump(),
        }
    return {
        "id": row.id,
        "status": row.progress,
        "note": row.note,
        "evidence": row.evidence,
        "start_score": row.start_score and row.start_score.mean,
        "rounds": [of_proposal(proposal) for proposal in evolution.rounds],
        "test": test,
        "spent": evolution.spent.model_dump(),
        "agent_errors": evolution.errors,
        "validations_saved": row.repeats,
    }


def of_comparison(row: ComparisonRow) -> dict[str, Any]:
    return {
        "id": row.id,
        "split": row.contest.split,
        "entrants": [
            {
                "name": result.name,
                **variant.model_dump(),
                "evidence": result.evidence,
                "score": result.score.mean,
                "interval": result.score.interval,
                "n": result.score.n,
                "gain": result.against_first.gain,
                "gain_interval": result.against_first.interval,
                **result.model_dump(include={"successes", "steps", "tokens", "missing"}),
            }
            for variant, result in zip(row.contest.entrants, row.standings or (), strict=False)
        ],
    }


def of_history(entry: HistoryRow) -> dict[str, Any]:
    return {
        "time": entry.created_at,
        "action": entry.action,
        "by": "gate" if entry.person is None else "person",
        "person": entry.person,
        "proposal": entry.proposal_id,
        "subject": entry.subject,
        "reason": entry.reason,
    }
