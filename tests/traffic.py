"""Runs as an agent in production reports them."""

from uuid import uuid4

from cairn.runs.model import Run, Step
from cairn.workspace.graphs import live
from cairn.workspace.review import reviewing
from cairn.workspace.runs.importing import store_runs
from tests.workspace.helpers import SOUND, propose, reworded


def spread(share, n):
    """Whether the nth run is among that share of them, which are evenly spread."""
    return int((n + 1) * share + 1e-9) > int(n * share + 1e-9)


def report(project, runs, success=0.75, failing=0.0, advised=1.0, guided=True, **fields):
    """Gives their ids. With no `success`, they have no outcome."""
    version = live.version(project) if guided else None
    made = [
        Run(
            id=(name := uuid4().hex),
            task=f"Refund order {name}",
            steps=[
                Step(
                    tool="refund",
                    ok=not spread(failing, n),
                    advice="Verify first." * (guided and spread(advised, n)),
                )
            ],
            score=None if success is None else float(spread(success, n)),
            version_id=version and version.id,
        ).model_copy(update=fields)
        for n in range(runs)
    ]
    store_runs(project, made)
    return [run.id for run in made]


def approve_an_edit(project, words="Hurry"):
    reviewing.approve(project, propose(project, reworded(SOUND, guidance=words)), "Looks fine")


def with_a_drop(project):
    propose(project, SOUND)
    report(project, 100, 0.75)
    approve_an_edit(project)
    report(project, 100, 0.44)
    return project
