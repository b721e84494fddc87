"""`cairn experiments`"""

from collections.abc import Iterator
from typing import Annotated

import typer

from cairn.cli.review import Reason
from cairn.cli.shared import Json, ProjectName, group, show, tell, user_context
from cairn.errors import CairnError
from cairn.text import count
from cairn.workspace import reports
from cairn.workspace.experiments import control_group, experiments
from cairn.workspace.experiments.forecast import forecast
from cairn.workspace.experiments.results import ArmResult
from cairn.workspace.project import Project

app = group("Try proposals on a share of real runs.")
ExperimentId = Annotated[int, typer.Argument(metavar="ID", help="The experiment's number.")]
WaitHours = Annotated[
    float | None, typer.Option(help="From a run's start to its outcome, at most. Default: 24.")
]


@app.command()
def start(
    project: ProjectName,
    proposal: Annotated[int, typer.Argument(metavar="PROPOSAL", help="The proposal's number.")],
    share: Annotated[float, typer.Option(help="Of the runs.")] = experiments.DEFAULT_SHARE,
    max_runs: Annotated[int | None, typer.Option(help="Default: enough to find 5 points.")] = None,
    max_days: Annotated[float | None, typer.Option(help="Default: 30.")] = None,
    wait_hours: WaitHours = None,
    json: Json = False,
) -> None:
    """Give a proposal to a random share of the runs, until the outcomes show a verdict."""
    opened = user_context().open(project)
    number = experiments.start(
        opened, proposal, share, max_runs=max_runs, max_days=max_days, wait_hours=wait_hours
    )
    tell(str(forecast(opened, share)))
    _report(opened, number, json)


@app.command("list")
def list_experiments(project: ProjectName, json: Json = False) -> None:
    """List the experiments, newest first."""
    every = experiments.every(user_context().open(project))
    lines = [f"#{e.id} [{e.state}] Proposal {e.proposal_id}. {e.reason}".strip() for e in every]
    show([*map(reports.of_experiment_summary, every)], json, lines or "None yet.")


@app.command("show")
def show_experiment(project: ProjectName, experiment_id: ExperimentId, json: Json = False) -> None:
    """Show an experiment's arms and its decision."""
    _report(user_context().open(project), experiment_id, json)


@app.command("share")
def set_share(
    project: ProjectName, experiment_id: ExperimentId, share: float, json: Json = False
) -> None:
    """Change the share of runs that get the candidate."""
    opened = user_context().open(project)
    experiments.set_share(opened, experiment_id, share)
    _report(opened, experiment_id, json)


@app.command()
def stop(
    project: ProjectName,
    experiment_id: Annotated[int | None, typer.Argument(metavar="ID")] = None,
    reason: Reason = "",
    json: Json = False,
) -> None:
    """Stop the running experiment. Its proposal goes on waiting."""
    opened = user_context().open(project)
    _report(opened, experiments.stop(opened, experiment_id, reason), json)


@app.command()
def control(
    project: ProjectName,
    share: Annotated[float | None, typer.Option(help="Up to 0.2. 0 ends it.")] = None,
    wait_hours: WaitHours = None,
    json: Json = False,
) -> None:
    """Show or set the control group: a lasting share of runs with no advice."""
    opened = user_context().open(project)
    if share is not None:
        control_group.set_share(opened, share, wait_hours)
    elif wait_hours is not None:
        raise CairnError("Give --share too.")
    lines = ["There is no control group. Start one with --share 0.05."]
    if found := control_group.get(opened):
        arms = _arms({"With advice": found.with_advice, "Without": found.without})
        lines = [f"{found.share:.0%} of the runs get no advice.", *arms, found.sentence]
    show(reports.of_control_group(found), json, lines)


def _report(project: Project, experiment_id: int, as_json: bool) -> None:
    found = experiments.get(project, experiment_id)
    lines = [
        f"Experiment {found.id} [{found.state}]: proposal {found.proposal_id}, on "
        f"{found.share:.0%} of the runs.",
        *_arms({"Live version": found.live, "Candidate": found.candidate}),
        found.sentence,
    ]
    show(reports.of_experiment(found), as_json, lines)


def _arms(arms: dict[str, ArmResult]) -> Iterator[str]:
    for name, arm in arms.items():
        calls = ""
        if arm.steps is not None:
            calls = f"; {arm.steps:.1f} steps and {arm.failed_calls:.2f} failed calls a run"
        yield (
            f"{name}: {count(arm.runs, 'run')}, {arm.success} succeeded, {arm.missing:,} with no "
            f"outcome{calls}."
        )
