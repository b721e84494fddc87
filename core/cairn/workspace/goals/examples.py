"""Makes a project of a shipped goal example, from its ordinary import file in data/goals."""

from datetime import UTC, datetime, timedelta
from typing import TypeVar

from cairn.errors import CairnError
from cairn.formats import goals as goal_files
from cairn.formats.files import File
from cairn.goals.sleep import reappraise
from cairn.paths import app_folder
from cairn.store import goals
from cairn.store.columns import now
from cairn.values import Value
from cairn.workspace.goals import editing, state
from cairn.workspace.goals.exchange import import_goals
from cairn.workspace.project import Project, UserContext

EXAMPLES = {
    "research": "A far goal stays coarse, while a paper expands as its deadline nears. "
    "With no model, its sub-goals come from a small written library.",
    "product": "A release is blocked by a hire. Complete the hire, and the release comes first.",
    "assistant": "Repeated questions about cooking become a goal; small talk does not.",
    "game": "Two quests come to share the blacksmith, and goals bias what is remembered.",
}
_WRITTEN_AT = datetime(2027, 1, 1, 12, tzinfo=UTC)  # the present, for the times in the files
_DAYS_BACKFILLED = 10
Dated = TypeVar("Dated", bound=Value)


def create(user_context: UserContext, name: str) -> Project:
    """Its times are moved so that it starts now. It has not slept yet."""
    if name in user_context.names():
        raise CairnError(f"There is already a project “{name}”. Open it, or use another --db.")
    path = app_folder() / "data" / "goals" / f"{name}.json"
    file, shift = goal_files.read(File.of(path.name, path.read_bytes())), now() - _WRITTEN_AT
    moved = {
        part: tuple(_moved(each, shift) for each in getattr(file, part))
        for part in ("goals", "experiences")
    }
    project = import_goals(user_context, name, file.model_copy(update=moved)).project
    _backfill_affect(project)
    editing.forget_edits(project)  # or the first Undo would empty the example
    return project


def _backfill_affect(project: Project) -> None:
    """Appraises the open goals as of each day before, so that their affect has a past."""
    graph, experiences = state.stored(project).graph, state.experiences(project)
    with project.write() as session:
        for days in range(_DAYS_BACKFILLED, 0, -1):
            time = now() - timedelta(days=days)
            then = reappraise(graph, experiences, time, {})
            goals.add_moods(session, project.id, (g for g in then.goals if g.is_open), time)


def _moved(record: Dated, shift: timedelta) -> Dated:
    times = {name: value for name, value in record if isinstance(value, datetime)}
    return record.model_copy(
        update={n: (t + shift).replace(microsecond=0) for n, t in times.items()}
    )
