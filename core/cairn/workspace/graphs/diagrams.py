"""Graphs that come from people's diagrams and written procedures."""

from collections.abc import Callable

from cairn.errors import CairnError
from cairn.formats.documents import is_pdf_or_word, read_passages
from cairn.formats.files import File
from cairn.formats.graphs import by_model, outline
from cairn.formats.graphs.catalog import IsProseError, read_graph
from cairn.formats.graphs.result import ReadGraph
from cairn.formats.passages import Passage
from cairn.graph.draft import Draft
from cairn.graph.model import Graph
from cairn.models.chat import ChatModel
from cairn.models.choice import Role
from cairn.workspace.graphs import drafts
from cairn.workspace.project import Project
from cairn.workspace.team import models
from cairn.workspace.team.rights import Right

_TEXT_ONLY = "Only the running text was read, and no pictures, scanned pages or comments."


def drafting_model(project: Project) -> ChatModel | None:
    project.require(Right.EDIT)
    return models.chat_model(project, Role.REFINER)


def draft(
    file: File, model: ChatModel | None, report: Callable[[str], None] = lambda progress: None
) -> ReadGraph:
    passages = read_passages(file)
    read = by_model.draft(file.name, passages, model, report) if model else _outline(file, passages)
    return read.model_copy(
        update={"warnings": read.warnings + (_TEXT_ONLY,) * is_pdf_or_word(file)}
    )


def read_or_outline(file: File) -> ReadGraph:
    try:
        return read_graph(file)
    except IsProseError:
        return draft(file, None)


def take_import(project: Project, before: Graph, after: Graph) -> None:
    """The preview was made from `before`, so what another tab did since must not be undone."""

    def work(draft: Draft) -> None:
        if draft.graph not in (before, after):
            raise CairnError("Your draft has just changed. Look at the preview, and try again.")
        draft.replace_graph(after)

    drafts.change(project, work)


def _outline(file: File, passages: list[Passage]) -> ReadGraph:
    try:
        return outline.draft(file.name, passages)
    except RecursionError as error:
        raise CairnError(f"{file.name} has lists nested too deeply. Flatten them.") from error
