"""Takes in posted texts, and links experiences to goals and to each other."""

from collections.abc import Mapping, Sequence

from cairn.errors import CairnError
from cairn.goals.editor import GoalGraphEditor
from cairn.goals.model import WrittenExperience
from cairn.store import goals, runs
from cairn.store.database import Session, save
from cairn.store.goals import ExperienceRow
from cairn.workspace.goals.state import changing
from cairn.workspace.project import Project
from cairn.workspace.team.rights import Right

_MOST_LINKS = 100
Texts = Mapping[str, WrittenExperience | None]  # posted ones, by id


def post(project: Project, experience: WrittenExperience) -> bool:
    """False if its id is known, and so nothing was stored."""
    with project.write(Right.REPORT) as session, changing(session, project) as (_, editor):
        _refuse_id_of_run(experience)
        is_new = goals.experience(session, project.id, experience.id) is None
        return is_new and bool(take(session, project, editor, [experience]))


def take(
    session: Session, project: Project, editor: GoalGraphEditor, given: Sequence[WrittenExperience]
) -> Texts:
    """Adds them, or updates the given fields. Gives those that changed, as they were.

    They may be related to each other in any order.
    """
    current, ids = editor.current_ids(), {each.id for each in given}
    wanted = {}
    for each in given:
        _refuse_id_of_run(each)
        related = (
            other if other in ids else _find(session, project, other).key for other in each.related
        )
        checked = {"goals": _goal_ids(editor, current, each.goals), "related": tuple(related)}
        old = _text(goals.experience(session, project.id, each.id)) or each
        fields = {name: checked.get(name, getattr(each, name)) for name in each.model_fields_set}
        wanted[each.id] = old.model_copy(update=fields)
    return replace(session, project, wanted)


def replace(session: Session, project: Project, given: Texts) -> Texts:
    """None removes one. Gives those that changed, as they were."""
    before = {}
    for key, new in given.items():
        row = goals.experience(session, project.id, key)
        if (old := _text(row)) == new:
            continue
        before[key] = old
        if new:
            row = row or ExperienceRow(project_id=project.id, key=key)
            save(session, row.sqlmodel_update(new.model_dump(exclude={"id"})))
        else:
            session.delete(row)
    return before


def _text(row: ExperienceRow | None) -> WrittenExperience | None:
    return WrittenExperience(**row.model_dump() | {"id": row.key}) if row else None


def _refuse_id_of_run(experience: WrittenExperience) -> None:
    if goals.run_number(experience.id):
        raise CairnError(f"The id “{experience.id}” is a run's. Give the experience another.")


def link(project: Project, name: str, goal_ids: Sequence[str], related: Sequence[str]) -> str:
    """Replaces the links that an experience was given, and gives its id."""
    if max(len(goal_ids), len(related)) > _MOST_LINKS:
        raise CairnError(f"An experience takes up to {_MOST_LINKS} links of each kind.")
    with project.write(Right.REPORT) as session, changing(session, project) as (_, editor):
        row = _find(session, project, name)
        row.goals = _goal_ids(editor, editor.current_ids(), goal_ids)
        row.related = tuple(_find(session, project, other).key for other in related)
        return save(session, row).key


def _goal_ids(
    editor: GoalGraphEditor, current: dict[str, str], names: Sequence[str]
) -> tuple[str, ...]:
    """A merged goal's own id is kept, so that its experiences go with it if the two part."""
    return tuple(name if name in current else editor.get(name).id for name in names)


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
