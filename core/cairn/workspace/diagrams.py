"""Graphs that come from people's diagrams and written procedures."""

from collections.abc import Callable

from cairn.errors import CairnError
from cairn.formats.documents import read_passages
from cairn.formats.files import File
from cairn.formats.graphs import by_model, outline
from cairn.formats.graphs.result import ReadGraph
from cairn.models.chat import ChatModel
from cairn.models.choice import Role
from cairn.workspace import models
from cairn.workspace.project import Project
from cairn.workspace.rights import Right


def drafting_model(project: Project) -> ChatModel | None:
    project.require(Right.EDIT)
    return models.chat_model(project, Role.REFINER)


def draft(
    file: File, model: ChatModel | None, report: Callable[[str], None] = lambda progress: None
) -> ReadGraph:
    passages = read_passages(file)
    if model:
        return by_model.draft(file.name, passages, model, report)
    try:
        return outline.draft(file.name, passages)
    except RecursionError as error:
        raise CairnError(f"{file.name} has lists nested too deeply. Flatten them.") from error
