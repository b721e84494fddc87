"""Takes in posted texts, and links experiences to goals and to each other."""

from collections.abc import Sequence

from cairn.errors import CairnError
from cairn.goals.board import Board
from cairn.goals.model import Experience
from cairn.store import goals, runs
from cairn.store.database import Session, save
from cairn.store.goals import ExperienceRow
from cairn.workspace.goals.editing import changing
from cairn.workspace.project import Project
from cairn.workspace.rights import Right

_MOST_LINKS = 100


def post(project: Project, experience: Experience) -> bool:
    """False if its id is known, and so nothing was stored."""
    with project.write(Right.REPORT) as session, changing(session, project) as (_, board):
        return take(session, project, board, [experience]) == 1


def take(session: Session, project: Project, board: Board, given: Sequence[Experience]) -> int:
    """Gives the number that are new. They may be related to each other in any order."""
    new = []
    for each in given:
        if goals.run_number(each.id):
            raise CairnError(f"The id “{each.id}” is a run's. Give the experience another.")
        if goals.experience(session, project.id, each.id) is None:
            fields = each.model_dump(include={"text", "time", "outcome"})
            row = save(session, ExperienceRow(project_id=project.id, key=each.id, **fields))
            new.append((row, each))
    current = board.current_ids()
    for row, each in new:
        row.goals = _goal_ids(board, current, each.goals)
        row.related = tuple(_find(session, project, other).key for other in each.related)
    return len(new)


def link(project: Project, name: str, goal_ids: Sequence[str], related: Sequence[str]) -> str:
    """Replaces the links that an experience was given, and gives its id."""
    if max(len(goal_ids), len(related)) > _MOST_LINKS:
        raise CairnError(f"An experience takes up to {_MOST_LINKS} links of each kind.")
    with project.write(Right.REPORT) as session, changing(session, project) as (_, board):
        row = _find(session, project, name)
        row.goals = _goal_ids(board, board.current_ids(), goal_ids)
        row.related = tuple(_find(session, project, other).key for other in related)
        return save(session, row).key


def _goal_ids(board: Board, current: dict[str, str], names: Sequence[str]) -> tuple[str, ...]:
    """A merged goal's own id is kept, so that its experiences go with it if the two part."""
    return tuple(name if name in current else board.get(name).id for name in names)


def _find(session: Session, project: Project, name: str) -> ExperienceRow:
    """By its id, which for a run is run-NUMBER, or by the id that a run gave itself."""
    if row := goals.experience(session, project.id, name):
        return row
    number = goals.run_number(name)
    numbered = goals.runs_in_brief(session, project.id, 0, [number] if number else [])
    numbers = [run.number for run in numbered]
    numbers = numbers or [run.id for run in runs.rows_named(session, project.id, [name])]
    if len(numbers) != 1:
        raise CairnError(f"“{name}” names no single experience. Post it, or finish its run.")
    key = goals.run_key(numbers[0])
    blank = ExperienceRow(project_id=project.id, key=key, run_number=numbers[0])
    return goals.experience(session, project.id, key) or blank
