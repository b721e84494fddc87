"""Makes a project of a shipped example, from the ordinary import files in data/."""

from dataclasses import dataclass

from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.paths import app_folder
from cairn.text import listed
from cairn.workspace.evolution import agents
from cairn.workspace.project import Project, UserContext
from cairn.workspace.review import proposing


@dataclass(frozen=True)
class Example:
    about: str
    graph: str | None  # the file that it starts from; with none, evolution starts from nothing
    runs_a_batch: int


EXAMPLES = {
    "refund-desk": Example(
        "A support desk whose graph pays refunds too early and never verifies the customer.",
        "flawed.json",
        runs_a_batch=240,
    ),
    "treasury": Example(
        "A company that must raise capital before crises that it cannot see coming.",
        None,
        runs_a_batch=90,
    ),
}


def file_of(name: str, file_name: str) -> File:
    return File.of(file_name, (app_folder() / "data" / name / file_name).read_bytes())


def create(user_context: UserContext, name: str, with_graph: bool = True) -> Project:
    """Played by the simulated agent, so it needs no key."""
    if name not in EXAMPLES:
        raise CairnError(f"There is no example “{name}”. Choose {listed(EXAMPLES, 'or')}.")
    if name in user_context.names():
        raise CairnError(f"There is already a project “{name}”. Open it, or use another --db.")
    example = EXAMPLES[name]
    agents.import_tasks(user_context, name, file_of(name, "tasks.csv"))
    project = user_context.open(name)
    if example.graph and with_graph:
        proposing.import_graph(user_context, name, file_of(name, example.graph))
    agents.set_up(project, agent=name, runs_a_batch=example.runs_a_batch)
    return project
