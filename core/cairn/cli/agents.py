"""`cairn agent`, `cairn tasks` and `cairn example`"""

from pathlib import Path
from typing import Annotated

import typer

from cairn.agents.catalog import SolverKind
from cairn.cli.shared import Json, ProjectName, group, opened, show, user_context
from cairn.errors import CairnError
from cairn.gate.agent import Rule
from cairn.runs.model import Split
from cairn.text import count, listed, shorten
from cairn.workspace import examples
from cairn.workspace.evolution import agents
from cairn.workspace.goals import examples as goal_examples
from cairn.workspace.goals import state
from cairn.workspace.runs import run_records

_EXAMPLE_NAMES = listed([*examples.EXAMPLES, *goal_examples.EXAMPLES], "or")
agent_app = group("Choose the agent that validates a project's proposals.")
tasks_app = group("Import and mark the tasks that the agent is run on.")
MaxRuns = Annotated[int | None, typer.Option(help="Stop at this many runs. 0 for no limit.")]
MaxCalls = Annotated[
    int | None, typer.Option(help="Stop at this many model calls. 0 for no limit.")
]


def budgets(max_runs: int | None, max_model_calls: int | None) -> dict[str, int | None]:
    given = {"max_runs": max_runs, "max_model_calls": max_model_calls}
    return {name: most or None for name, most in given.items() if most is not None}


@agent_app.command("set")
def set_up(
    project: ProjectName,
    agent: Annotated[
        str | None,
        typer.Option(help='A name in CAIRN_AGENTS or CAIRN_ENVIRONMENTS, a sandbox, or "".'),
    ] = None,
    solver: Annotated[SolverKind | None, typer.Option(help="Who plays an environment.")] = None,
    rule: Annotated[Rule | None, typer.Option(help="The gate's; published is the paper's.")] = None,
    runs_a_batch: Annotated[
        int | None, typer.Option(help="Training runs to gather at once.")
    ] = None,
    concurrency: Annotated[int | None, typer.Option(help="Runs at the same time.")] = None,
    timeout: Annotated[float | None, typer.Option(help="Seconds for one run.")] = None,
    max_runs: MaxRuns = None,
    max_model_calls: MaxCalls = None,
    json: Json = False,
) -> None:
    """Change how the agent is run, and show it."""
    given = {
        "agent": agent,
        "solver": solver,
        "rule": rule,
        "runs_a_batch": runs_a_batch,
        "concurrency": concurrency,
        "timeout": timeout,
    }
    changes = {name: value for name, value in given.items() if value is not None}
    setup = agents.set_up(
        user_context().open(project), **changes, **budgets(max_runs, max_model_calls)
    )
    show(setup, json, [f"{name.replace('_', ' ')}: {value or 'none'}" for name, value in setup])


@tasks_app.command("import")
def import_tasks(project: ProjectName, file: Path, json: Json = False) -> None:
    """Import tasks from JSON Lines, CSV or Excel."""
    with opened(file) as source:
        tasks = agents.import_tasks(user_context(), project, source)
    splits = {split: agents.by_split(tasks)[split] for split in Split}
    parts = listed(f"{number:,} {split}" for split, number in splits.items())
    show({"tasks": len(tasks), **splits}, json, f"Imported {count(len(tasks), 'task')}: {parts}.")


@tasks_app.command("list")
def list_tasks(project: ProjectName, json: Json = False) -> None:
    """List the tasks."""
    tasks = agents.tasks(user_context().open(project))
    lines = [
        f"{task.id or task.key} [{task.split}{', must pass' * task.must_pass}] "
        f"{shorten(task.text, 80)}"
        for task in tasks
    ]
    show(tasks, json, lines or "There are no tasks yet. Add some with `cairn tasks import`.")


@tasks_app.command("must-pass")
def must_pass(
    project: ProjectName,
    ids: Annotated[list[str], typer.Argument(metavar="TASK...", help="As `list` shows them.")],
    remove: Annotated[bool, typer.Option("--remove", help="Take the mark away.")] = False,
    json: Json = False,
) -> None:
    """Mark tasks that no proposal may break."""
    chosen = user_context().open(project)
    agents.mark_must_pass(chosen, ids, not remove)
    marked = [task.id or task.key for task in agents.tasks(chosen) if task.must_pass]
    show(marked, json, f"Must pass: {listed(marked) or 'none'}.")


def example(name: Annotated[str, typer.Argument(help=_EXAMPLE_NAMES)], json: Json = False) -> None:
    """Make a project of a shipped example. None needs a model or a key."""
    if name in goal_examples.EXAMPLES:
        goals = state.stored(goal_examples.create(user_context(), name)).graph.goals
        about, following = goal_examples.EXAMPLES[name], f"goals consolidate {name}"
        size = {"goals": len(goals)}
    elif name in examples.EXAMPLES:
        project, about = examples.create(user_context(), name), examples.EXAMPLES[name].about
        if examples.EXAMPLES[name].runs:
            following = f"runs causes {name}"
            size = {"runs": sum(each.runs for each in run_records.counts(project).values())}
        else:
            following = f"evolve {name} --rounds 8 --auto-approve"
            size = {"tasks": len(agents.tasks(project))}
    else:
        raise CairnError(f"There is no example “{name}”. Choose {_EXAMPLE_NAMES}.")
    show({"name": name, **size}, json, [f"Created “{name}”. {about}", f"Next: cairn {following}"])
