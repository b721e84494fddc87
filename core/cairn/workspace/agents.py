"""A project's agent and its tasks."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

from pydantic import ValidationError

from cairn.agents import catalog
from cairn.agents.agent import Agent, Task, most_model_calls
from cairn.errors import CairnError, explain_invalid
from cairn.evolution.plan import Setup
from cairn.formats.files import File
from cairn.formats.tasks import read_tasks
from cairn.models.chat import ChatModel
from cairn.models.choice import Role
from cairn.runs.model import Split
from cairn.runs.splits import choose_split
from cairn.store import agents, runs
from cairn.store.agents import AgentTaskRow
from cairn.store.database import Session
from cairn.store.history import Action
from cairn.text import count, listed, shorten
from cairn.workspace.models import required_model
from cairn.workspace.project import Desk, Project
from cairn.workspace.rights import Right


def setup(project: Project) -> Setup:
    with project.read() as session:
        return agents.setup(session, project.id)


def changed(old: Setup, **changes: Any) -> Setup:
    try:
        return Setup.model_validate(dict(old) | changes)
    except ValidationError as error:
        raise CairnError(f"Nothing was changed: {explain_invalid(error)}.") from error


def set_up(project: Project, **changes: Any) -> Setup:
    project.require(Right.ADMINISTER)
    old = setup(project)
    new = changed(old, **changes)
    if new.agent and (new.agent, new.solver) != (old.agent, old.solver):
        build(project, new)
    if differences := [
        f"{k.replace('_', ' ')}: {v or 'none'}" for k, v in new if v != getattr(old, k)
    ]:
        with project.write(Right.ADMINISTER) as session:
            agents.set_up(session, project.id, new)
            project.log(session, Action.CONFIGURED, "Agent", listed(differences))
    return new


def build(project: Project, chosen: Setup, model_name: str = "") -> Agent:
    """`model_name` asks the solver's server for another of its models."""

    def connect() -> ChatModel:
        return required_model(project, Role.SOLVER, model_name)

    return catalog.build(chosen.agent, chosen.solver, connect, chosen.timeout)


def is_advised_by_model(project: Project) -> bool:
    settings = project.row().settings
    return settings.guide.use_model and Role.GUIDANCE in settings.models


def most_calls_a_run(project: Project, chosen: Setup) -> int | None:
    """None if only the agent knows."""
    if not chosen.agent:
        return 0
    return most_model_calls(build(project, chosen), is_advised_by_model(project))


def tasks(project: Project) -> list[Task]:
    with project.read() as session:
        return [row.content for row in agents.tasks(session, project.id)]


def by_split(among: Iterable[Task]) -> Counter[Split]:
    return Counter(task.split for task in among if task.split)


def import_tasks(desk: Desk, project_name: str, file: File) -> list[Task]:
    """A task that is there already is replaced, but keeps its split and its must-pass mark."""
    read = read_tasks(file)
    with desk.database.write() as session:
        project = desk.find_or_create(session, project_name)
        rows = {row.key: row for row in agents.tasks(session, project.id)}
        placed = _with_splits(session, project, read)
        for task in placed:
            row = rows.get(task.key) or AgentTaskRow(
                project_id=project.id, key=task.key, content=task
            )
            row.content = _marked(task, task.must_pass or row.content.must_pass)
            session.add(row)
        project.log(session, Action.IMPORTED, count(len(placed), "task"), file.name)
    return placed


def _with_splits(session: Session, project: Project, read: list[Task]) -> list[Task]:
    """Tasks share their splits with the project's runs."""
    wanted_keys = [task.key for task in read]
    known: dict[str, Split] = {}
    for batch in runs.batches(wanted_keys):
        known |= runs.splits_of(session, project.id, batch)
    dealt, fresh = runs.tasks_by_split(session, project.id), {}
    for key, task in sorted(zip(wanted_keys, read, strict=True), key=lambda pair: pair[0]):
        if key not in known:
            wanted = task.split or (Split.VALIDATION if task.must_pass else None)
            fresh[key] = wanted or choose_split(key, dealt)
            dealt[fresh[key]] += 1
        elif task.split not in (None, known[key]):
            raise CairnError(
                f"The task “{shorten(task.name, 60)}” is in the {known[key]} split, and the file "
                f"puts it in {task.split}. A task has one split: mend or remove its “split”."
            )
    runs.insert_tasks(session, project.id, fresh)
    known |= fresh
    return [task.model_copy(update={"split": known[task.key]}) for task in read]


def mark_must_pass(project: Project, names: Collection[str], must_pass: bool = True) -> None:
    """A task is named by its id or its key."""
    if not names:
        return
    with project.write() as session:
        rows = agents.tasks(session, project.id)
        named = {name: row for row in rows for name in (row.key, row.content.id)}
        for name in names:
            if name not in named:
                raise CairnError(f"There is no task “{name}”. List them with `cairn tasks list`.")
            named[name].content = _marked(named[name].content, must_pass)
        what = listed(shorten(named[name].content.name, 40) for name in names)
        verb = "Marked" if must_pass else "Unmarked"
        project.log(
            session, Action.CONFIGURED, f"{verb} {count(len(names), 'must-pass task')}", what
        )


def _marked(task: Task, must_pass: bool) -> Task:
    if must_pass and task.split is Split.TEST:
        raise CairnError(
            f"“{shorten(task.name, 60)}” is a test task, and those never decide between versions. "
            "Mark a training or validation task instead."
        )
    return task.model_copy(update={"must_pass": must_pass})
