"""Goals in and out of files."""

from cairn.errors import CairnError
from cairn.formats import goal_pictures
from cairn.formats import goals as goal_files
from cairn.formats.goals import GoalsFile
from cairn.goals import editing
from cairn.workspace.goals import experiences, state
from cairn.workspace.goals.editing import changing, remember
from cairn.workspace.project import Desk, Project


def import_goals(desk: Desk, name: str, file: GoalsFile) -> Project:
    """All or nothing. It adds to the goals that are there, and updates those that it names."""
    with desk.database.write() as session:
        project = desk.find_or_create(session, name)
        with changing(session, project) as (row, board):
            editing.take(board, file.goals, file.links)
            experiences.take(session, project, board, file.experiences)
            library = row.settings.decompositions | file.decompositions
            row.settings = row.settings.model_copy(update={"decompositions": library})
            remember(session, project, row.graph, board)
    return project


def summary(file: GoalsFile) -> dict[str, object]:
    counts = {name: len(getattr(file, name)) for name in ("goals", "links", "experiences")}
    return {**counts, "warnings": file.warnings}


def export(project: Project, format_name: str = "json") -> str:
    row = state.stored(project)
    match format_name.lower():
        case "json":
            return goal_files.write(row.graph, row.settings.decompositions)
        case "html":
            return goal_pictures.page(row.graph)
    raise CairnError(f"Goals have no format “{format_name}”. Choose json or html.")
