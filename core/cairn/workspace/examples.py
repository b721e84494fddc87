"""Makes a project of a shipped example, from the ordinary import files in data/."""

from dataclasses import dataclass

from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.paths import app_folder
from cairn.text import listed
from cairn.workspace.evolution import agents
from cairn.workspace.project import Project, UserContext
from cairn.workspace.review import proposing
from cairn.workspace.runs.importing import import_runs


@dataclass(frozen=True)
class Example:
    about: str
    graph: str | None = None  # the file that it starts from
    runs: str | None = None  # a file of recorded runs, in place of tasks and a simulated agent
    runs_a_batch: int | None = None


EXAMPLES = {
    "real-model": Example(
        "Recorded runs of a real model, Hugging Face's SmolLM3-3B, at a made-up support desk.",
        runs="runs.jsonl",
    ),
    "refund-desk": Example(
        "A simulated support agent, whose graph pays refunds too early and verifies nobody.",
        graph="flawed.json",
        runs_a_batch=240,
    ),
    "treasury": Example(
        "A simulated agent that must raise capital before crises that it cannot see coming.",
        runs_a_batch=90,
    ),
}


def file_of(name: str, file_name: str) -> File:
    return File.of(file_name, (app_folder() / "data" / name / file_name).read_bytes())


def create(user_context: UserContext, name: str, with_graph: bool = True) -> Project:
    if name not in EXAMPLES:
        raise CairnError(f"There is no example “{name}”. Choose {listed(EXAMPLES, 'or')}.")
    if name in user_context.names():
        raise CairnError(f"There is already a project “{name}”. Open it, or use another --db.")
    example = EXAMPLES[name]
    if example.runs:
        import_runs(user_context, name, [file_of(name, example.runs)])
        proposing.learn_from_runs(project := user_context.open(name))
        return project
    agents.import_tasks(user_context, name, file_of(name, "tasks.csv"))
    project = user_context.open(name)
    if example.graph and with_graph:
        proposing.import_graph(user_context, name, file_of(name, example.graph))
    agents.set_up(project, agent=name, runs_a_batch=example.runs_a_batch)
    return project
