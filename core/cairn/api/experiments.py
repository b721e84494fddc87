"""Routes for experiments, the control group and autopilot."""

from typing import Any

from fastapi import APIRouter

from cairn.api.backends import PROJECT, Opened, Shared
from cairn.api.graphs import NO_REASON, Decision
from cairn.api.runs import Number
from cairn.records.autopilot import AutopilotSettings
from cairn.records.experiments import Limits
from cairn.values import Value
from cairn.workspace import reports
from cairn.workspace.experiments import autopilot, control_group, experiments
from cairn.workspace.experiments.forecast import forecast

router = APIRouter(prefix=PROJECT, tags=["Experiments"])


class NewExperiment(Limits):
    proposal: int
    share: float = experiments.DEFAULT_SHARE


class Share(Value, extra="forbid"):
    share: float


class ControlShare(Share):
    wait_hours: float | None = None


class AutopilotChange(AutopilotSettings, extra="forbid"):
    on: bool


@router.post("/experiments")
def start(project: Opened, backends: Shared, new: NewExperiment) -> dict[str, Any]:
    """Gives a proposal to a random share of the runs. `forecast` says how long that takes."""
    limits = new.model_dump(include={*Limits.model_fields})
    number = experiments.start(project, new.proposal, new.share, **limits)
    expected = str(forecast(project, new.share))
    return get_experiment(project, backends, number) | {"forecast": expected}


@router.get("/experiments")
def list_experiments(project: Opened) -> list[dict[str, Any]]:
    """Newest first."""
    return [*map(reports.of_experiment_summary, experiments.every(project))]


@router.get("/experiments/{number}")
def get_experiment(project: Opened, backends: Shared, number: Number) -> dict[str, Any]:
    """With the same keys as `cairn experiments show --json`."""
    backends.recorder.flush()
    return reports.of_experiment(experiments.get(project, number))


@router.post("/experiments/{number}/share")
def set_share(project: Opened, backends: Shared, number: Number, new: Share) -> dict[str, Any]:
    """Changes the share of runs that get the candidate."""
    experiments.set_share(project, number, new.share)
    return get_experiment(project, backends, number)


@router.post("/experiments/{number}/stop")
def stop(
    project: Opened, backends: Shared, number: Number, decision: Decision = NO_REASON
) -> dict[str, Any]:
    """Stops it. Its proposal goes on waiting."""
    return get_experiment(project, backends, experiments.stop(project, number, decision.reason))


@router.get("/control-group")
def get_control_group(project: Opened) -> dict[str, Any]:
    """Success with advice and without."""
    return reports.of_control_group(control_group.get(project))


@router.post("/control-group")
def set_control_group(project: Opened, new: ControlShare) -> dict[str, Any]:
    """Sets the share of runs with no advice. 0 ends it."""
    control_group.set_share(project, new.share, new.wait_hours)
    return get_control_group(project)


@router.get("/autopilot")
def get_autopilot(project: Opened) -> dict[str, Any]:
    """What it is doing, and how its last cycle ended."""
    return reports.of_autopilot(autopilot.status(project))


@router.post("/autopilot")
def set_autopilot(project: Opened, change: AutopilotChange) -> dict[str, Any]:
    """Turns it on or off. Settings that are left out stay as they are."""
    if change.on:
        autopilot.turn_on(project, **change.model_dump(exclude_unset=True, exclude={"on"}))
    else:
        autopilot.turn_off(project)
    return get_autopilot(project)
