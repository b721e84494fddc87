"""A project's agent and its tasks."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from pydantic import ValidationError

from cairn.agents import catalog
from cairn.agents.agent import Agent, Task, most_model_calls
from cairn.errors import CairnError, explain_invalid
from cairn.evolution.plan import AgentSettings
from cairn.formats.files import File
from cairn.formats.tasks import read_tasks
from cairn.models.chat import ChatModel
from cairn.models.choice import Role
from cairn.records.history import Action
from cairn.runs.model import Split
from cairn.runs.splits import Claim
from cairn.runs.task_keys import key_of_text
from cairn.store import agents
from cairn.store import tasks as stored_tasks
from cairn.store.agents import AgentTaskRow
from cairn.store.database import Session
from cairn.text import count, listed, shorten
from cairn.workspace.project import Project, UserContext
from cairn.workspace.runs import task_splits
from cairn.workspace.team.models import required_model
from cairn.workspace.team.rights import Right


def setup(project: Project) -> AgentSettings:
    with project.read() as session:
        return agents.setup(session, project.id)


def changed(old: AgentSettings, **changes: Any) -> AgentSettings:
    try:
        return AgentSettings.model_validate(dict(old) | changes)
    except ValidationError as error:
        raise CairnError(f"Nothing was changed: {explain_invalid(error)}.") from error


def set_up(project: Project, **changes: Any) -> AgentSettings:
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


def build(project: Project, chosen: AgentSettings, model_name: str = "") -> Agent:
    """`model_name` asks the solver's server for another of its models."""

    def connect() -> ChatModel:
        return required_model(project, Role.SOLVER, model_name)

    return catalog.build(chosen.agent, chosen.solver, connect, chosen.timeout)


def is_advised_by_model(project: Project) -> bool:
    settings = project.settings()
    return settings.guide.use_model and Role.GUIDANCE in settings.models


def most_calls_a_run(project: Project, chosen: AgentSettings) -> int | None:
    """None if only the agent knows."""
    if not chosen.agent:
        return 0
    return most_model_calls(build(project, chosen), is_advised_by_model(project))


def tasks(project: Project) -> list[Task]:
    with project.read() as session:
        return [row.content for row in agents.tasks(session, project.id)]


def by_split(among: Iterable[Task]) -> Counter[Split]:
    return Counter(task.split for task in among if task.split)


def import_tasks(user_context: UserContext, project_name: str, file: File) -> list[Task]:
    """A task that is there already is replaced, but keeps its split and its must-pass mark."""
    read = read_tasks(file)
    with user_context.database.write() as session:
        project = user_context.find_or_create(session, project_name)
        rows = {row.key: row for row in agents.tasks(session, project.id)}
        placed = _with_splits(session, project, _with_known_ids(read, rows.values()))
        texts = Counter(key_of_text(task.text) for task in placed)
        for task in placed:
            text = key_of_text(task.text)
            row = rows.get(task.key) or (rows.get(text) if texts[text] == 1 else None)
            row = row or AgentTaskRow(project_id=project.id, key=task.key, content=task)
            row.key, row.content = task.key, _marked(task, task.must_pass or row.content.must_pass)
            session.add(row)
        project.log(session, Action.IMPORTED, count(len(placed), "task"), file.name)
    return placed


def _with_known_ids(read: list[Task], stored: Iterable[AgentTaskRow]) -> list[Task]:
    """A task with no id is the stored one with its text, if there is just one."""
    ids: dict[str, list[str | None]] = defaultdict(list)
    for row in stored:
        ids[key_of_text(row.content.text)].append(row.content.id)
    given = {task.id for task in read}
    free = {text: each[0] for text, each in ids.items() if len(each) == 1 and each[0] not in given}
    return [task.model_copy(update={"id": task.id or free.get(task.key)}) for task in read]


def _with_splits(session: Session, project: Project, read: list[Task]) -> list[Task]:
    """Tasks share their splits with the project's runs."""
    among = [task.task_keys for task in read]
    pairs = list(zip(among, read, strict=True))
    claims = [Claim(keys, task.split, task.name) for keys, task in pairs if task.split]
    known = stored_tasks.load(session, project.id, among).splits
    wanted = {
        keys.key: Split.VALIDATION
        for keys, task in pairs
        if task.must_pass and keys.text_key not in known
    }
    wanted |= task_splits.granted(session, project.id, claims)
    places, _ = task_splits.assign(session, project.id, among, wanted, Counter())
    return [task.model_copy(update={"split": places[keys].split}) for keys, task in pairs]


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
