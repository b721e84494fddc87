"""Gives tasks their splits, whether they come with runs or from a file of tasks."""

from collections import Counter
from collections.abc import Collection, Mapping

from cairn.runs.model import Split
from cairn.runs.splits import Claim, Place, TaskSplits
from cairn.runs.task_keys import TaskKeys
from cairn.store import projects, tasks
from cairn.store.database import Session


def granted(
    session: Session, project_id: int | None, claims: Collection[Claim]
) -> dict[str, Split]:
    """The splits that files give to tasks, by key. Refuses one that disagrees with another."""
    among = [claim.task for claim in claims]
    return (tasks.load(session, project_id, among) if project_id else TaskSplits()).granted(claims)


def assign(
    session: Session,
    project_id: int,
    among: Collection[TaskKeys],
    wanted: Mapping[str, Split],
    dealt: Counter[Split],
) -> tuple[dict[TaskKeys, Place], set[str]]:
    """The place of each task, and the keys that may have runs already.

    `dealt` carries the number of tasks in each split from one call to the next, and starts empty.
    """
    old = tasks.load(session, project_id, among)
    if not dealt and any(old.place(task) is None for task in among):
        dealt.update(tasks.by_split(session, project_id))
    new = old.with_tasks(among, wanted, dealt)
    known = {*old.splits}
    if tasks.save(session, project_id, old, new):
        projects.get(session, project_id).runs_stamp += 1
        known.update(new.splits)
    return {task: place for task in among if (place := new.place(task))}, known
