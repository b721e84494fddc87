"""What the use cases return, as JSON. The CLI and the API promise these keys."""

from typing import Any

from cairn.gate.evidence import Evidence
from cairn.gate.statistics import Comparison
from cairn.gate.validation import Validation
from cairn.records.autopilot import AutopilotStatus
from cairn.records.evolutions import ComparisonRecord
from cairn.records.experiments import ExperimentSummary
from cairn.records.history import HistoryEntry
from cairn.workspace.evolution.evolutions import Evolution
from cairn.workspace.experiments.control_group import ControlGroup
from cairn.workspace.experiments.experiments import Experiment
from cairn.workspace.experiments.results import ArmResult
from cairn.workspace.graphs import versions
from cairn.workspace.project import Project
from cairn.workspace.review.proposals import Proposal


def of_proposal(proposal: Proposal) -> dict[str, Any]:
    validation = proposal.validation
    return {
        "id": proposal.id,
        "title": proposal.title,
        "author": proposal.author,
        "status": proposal.status,
        "out_of_date": proposal.is_out_of_date,
        "replaced_by": proposal.replaced_by_id,
        "repeats_rejected": list(proposal.repeats),
        "evolution": proposal.evolution_id,
        "round": proposal.round,
        "rationale": proposal.rationale,
        "edits": proposal.sentences,
        "runs": proposal.runs,
        "nodes": len(proposal.candidate.graph.nodes),
        "edges": len(proposal.candidate.graph.edges),
        "outcome": proposal.outcome,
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
        "rules": validation and validation.rules and validation.rules.model_dump(mode="json"),
    }


def _fit(validation: Validation) -> dict[str, Any] | None:
    """It has no verdict, since those are for outcomes."""
    if validation.fit is None:
        return None
    scores = {"before": validation.base.mean, "after": validation.candidate.mean}
    return scores | validation.fit.model_dump(exclude={"verdict"})


def of_evolution(evolution: Evolution) -> dict[str, Any]:
    before, after = evolution.test_before, evolution.test_after
    test = None
    if before and after:
        test = {
            "before": before.mean,
            "after": after.mean,
            "n": after.n,
            "before_interval": before.interval,
            "after_interval": after.interval,
            "effect": evolution.test_effect and evolution.test_effect.model_dump(),
        }
    return {
        "id": evolution.id,
        "status": evolution.progress,
        "note": evolution.note,
        "evidence": evolution.evidence,
        "start_score": evolution.start_score and evolution.start_score.mean,
        "rounds": [of_proposal(proposal) for proposal in evolution.rounds],
        "test": test,
        "spent": evolution.spent.model_dump(),
        "agent_errors": evolution.errors,
        "validations_saved": evolution.repeats,
    }


def of_comparison(comparison: ComparisonRecord) -> dict[str, Any]:
    return {
        "id": comparison.id,
        "split": comparison.plan.split,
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
            for variant, result in zip(
                comparison.plan.entrants, comparison.results or (), strict=False
            )
        ],
    }


def of_experiment_summary(experiment: ExperimentSummary) -> dict[str, Any]:
    return {
        "id": experiment.id,
        "proposal": experiment.proposal_id,
        "state": experiment.state,
        "share": experiment.share,
        "author": experiment.author,
        "started": experiment.created_at,
        "ended": experiment.ended_at,
        "reason": experiment.reason,
        "max_runs": experiment.max_runs,
        "until": experiment.until,
        "wait_hours": experiment.wait_hours,
    }


def of_experiment(experiment: Experiment) -> dict[str, Any]:
    return {
        **of_experiment_summary(experiment),
        "sentence": experiment.sentence,
        **_of_gain(experiment.gain, experiment.evidence),
        "arms": {"live": _of_arm(experiment.live), "candidate": _of_arm(experiment.candidate)},
    }


def of_control_group(group: ControlGroup | None) -> dict[str, Any]:
    if group is None:
        return {"share": 0}
    arms = {"with_advice": _of_arm(group.with_advice), "without": _of_arm(group.without)}
    return {"share": group.share, "sentence": group.sentence, **_of_gain(group.gain), "arms": arms}


def _of_gain(gain: Comparison | None, evidence: Evidence = Evidence.PRODUCTION) -> dict[str, Any]:
    names = ("n", "gain", "interval", "confidence")
    return {"evidence": evidence} | {n: gain and getattr(gain, n) for n in names}


def _of_arm(arm: ArmResult) -> dict[str, Any]:
    return {
        "runs": arm.runs,
        "scored": arm.success.of,
        "successes": arm.success.hits,
        "score": arm.score,
        "steps": arm.steps,
        "failed_calls": arm.failed_calls,
        "missing": arm.missing,
        "unfinished": arm.unfinished,
        "model_labelled": arm.model_labelled,
    }


def of_autopilot(status: AutopilotStatus) -> dict[str, Any]:
    return {
        "on": status.is_on,
        **status.settings.model_dump(),
        "doing": status.doing,
        "last_cycle": status.last_cycle,
        "evolution": status.evolution_id,
        "experiment": status.experiment_id,
    }


def of_versions(project: Project) -> list[dict[str, Any]]:
    standings = versions.standings(project)
    return [
        {
            "number": v.number,
            "live": standings.get(v.id) == "live",
            "standing": standings.get(v.id),
            "author": v.author,
            "reason": v.reason,
        }
        for v in versions.every(project)
    ]


def of_history(entry: HistoryEntry) -> dict[str, Any]:
    return {
        "time": entry.created_at,
        "action": entry.action,
        "by": "gate" if entry.person is None else "person",
        "person": entry.person,
        "proposal": entry.proposal_id,
        "subject": entry.subject,
        "reason": entry.reason,
    }
