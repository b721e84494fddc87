"""`cairn judge`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from cairn.cli.shared import Json, ProjectName, group, opened, show, tell, user_context
from cairn.errors import CairnError
from cairn.formats.files import read_text
from cairn.records.judge import JudgeReport, JudgeState
from cairn.text import count
from cairn.workspace.project import Project
from cairn.workspace.runs import judge, labelling

app = group("Let a model score the runs that have no outcome.")
_RUNS_BETWEEN_NEWS = 20


@app.command("set")
def set_up(
    project: ProjectName,
    rubric: Annotated[str | None, typer.Option(help="What counts as success.")] = None,
    rubric_file: Annotated[Path | None, typer.Option(help="The same, from a text file.")] = None,
    calls_a_day: Annotated[int | None, typer.Option(help="The budget. 0 pauses it.")] = None,
    wait_minutes: Annotated[
        int | None, typer.Option(help="How long a run is left to end, or to get an outcome.")
    ] = None,
    json: Json = False,
) -> None:
    """Set the rubric and the budget. Another rubric withdraws the judge's scores."""
    if rubric_file and rubric is not None:
        raise CairnError("Give --rubric or --rubric-file, not both.")
    if rubric_file:
        with opened(rubric_file) as file:
            rubric = read_text(file)
    given = {"rubric": rubric, "calls_a_day": calls_a_day, "wait_minutes": wait_minutes}
    owner = user_context().open(project)
    judge.set_up(owner, **{name: value for name, value in given.items() if value is not None})
    _show(owner, json)


@app.command("show")
def show_judge(project: ProjectName, json: Json = False) -> None:
    """Show the judge's agreement with given outcomes, and whether its scores count."""
    _show(user_context().open(project), json)


@app.command()
def measure(
    project: ProjectName,
    runs: Annotated[
        int, typer.Option(min=2, max=100_000, help="Half that succeeded, half that failed.")
    ] = labelling.RUNS_TO_MEASURE,
    json: Json = False,
) -> None:
    """Judge runs that have an outcome, and show the agreement."""
    owner = user_context().open(project)
    _show(owner, json, labelling.measure(owner, runs, _tell_progress))


@app.command("on")
def turn_on(project: ProjectName, json: Json = False) -> None:
    """Let its scores count, if it agrees well enough. A server or worker then scores new runs."""
    judge.start_counting(owner := user_context().open(project))
    _show(owner, json)


@app.command("off")
def turn_off(project: ProjectName, json: Json = False) -> None:
    """Stop it, and withdraw its scores."""
    judge.stop_counting(owner := user_context().open(project))
    _show(owner, json)


@app.command()
def score(
    project: ProjectName,
    runs: Annotated[int, typer.Option(min=1, max=100_000, help="At most so many.")] = 100,
    json: Json = False,
) -> None:
    """Score runs with no outcome now, the newest first."""
    owner = user_context().open(project)
    _show(owner, json, labelling.score(owner, runs, _tell_progress))


def _tell_progress(done: int, total: int) -> None:
    if done and done % _RUNS_BETWEEN_NEWS == 0:
        tell(f"Judged {done:,} of {count(total, 'run')}")


def _show(project: Project, as_json: bool, report: JudgeReport | None = None) -> None:
    if report and report.failed_calls and not report.judged:
        raise CairnError(str(report))
    state = judge.state(project)
    labelled = count(state.labelled, "model-labelled outcome")
    lines = [
        str(report or ""),
        f"Model: {state.model or 'none'}. Rubric: {state.settings.rubric or 'none'}",
        f"Calls today: {state.calls_today:,} of {state.settings.calls_a_day:,}.",
        str(state.agreement),
        f"Its scores count: {labelled}. {state.trouble}".strip()
        if state.counts
        else f"Its scores do not count. {state.agreement.objection or 'They may: cairn judge on'}",
    ]
    show(_facts(state) | (vars(report) if report else {}), as_json, filter(None, lines))


def _facts(state: JudgeState) -> dict[str, Any]:
    agreement = {
        ending: {"agreed": rate.hits, "n": rate.of, "interval": rate.interval()}
        for ending, rate in state.agreement.sides.items()
    }
    return dict(state.settings) | {
        "model": state.model,
        "agreement": agreement,
        "objection": state.agreement.objection,
        "counts": state.counts,
        "calls_today": state.calls_today,
        "model_labelled": state.labelled,
        "problem": state.problem,
    }
