"""Routes that take a whole file as their body: a log of runs, or their outcomes."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request

from cairn.api.backends import CallersContext, Opened, Shared
from cairn.formats.files import File
from cairn.formats.runs.import_context import (
    DateOrder,
    ImportContext,
    ImportOptions,
    chosen_columns,
)
from cairn.formats.runs.report import Skipped
from cairn.values import Value
from cairn.workspace.runs import import_preview, importing, outcomes
from cairn.workspace.runs.import_preview import ImportPreview
from cairn.workspace.runs.outcomes import OutcomeReport

router = APIRouter()  # part of the router for runs
_FILE_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


class ImportedRuns(Value):
    runs: int
    steps: int
    successes: int
    updated: int
    duplicates: int
    skipped: list[Skipped]
    notes: list[str]


async def _file(request: Request) -> File:
    return File.of("The upload", await request.body())


def _choices(
    column: Annotated[tuple[str, ...], Query(description="MEANING=COLUMN, as in case=Ticket")] = (),
    dates: DateOrder | None = None,
    success: Annotated[tuple[str, ...], Query(description="An outcome that means success")] = (),
    failure: Annotated[tuple[str, ...], Query(description="An outcome that means failure")] = (),
    agent: Annotated[tuple[str, ...], Query(description="A speaker who is the agent")] = (),
    drop: Annotated[tuple[str, ...], Query(description="A field that is not stored")] = (),
    keep: Annotated[tuple[str, ...], Query(description="A field to stop dropping")] = (),
    with_deleted: Annotated[bool, Query(description="Also runs deleted by a search")] = False,
) -> ImportOptions:
    return ImportOptions(
        columns=chosen_columns({}, column),
        dates=dates,
        success=success,
        failure=failure,
        agents=agent,
        drop=drop,
        keep=keep,
        with_deleted=with_deleted,
    )


Upload = Annotated[File, Depends(_file)]
Chosen = Annotated[ImportOptions, Depends(_choices)]


@router.post("/imports", openapi_extra=_FILE_BODY)
def import_log(
    project: str, user_context: CallersContext, file: Upload, choices: Chosen
) -> ImportedRuns:
    """Imports any file that `cairn runs import` takes. With no token, it may create the project."""
    report = importing.import_runs(user_context, project, [file], choices=choices)
    return ImportedRuns.model_validate(report, from_attributes=True)


@router.post("/imports/preview", openapi_extra=_FILE_BODY)
def preview_log(
    project: str, user_context: CallersContext, file: Upload, choices: Chosen
) -> ImportPreview:
    """Says what the import would bring, and stores nothing."""
    return import_preview.preview(user_context, project, [file], ImportContext(choices))


@router.post("/outcomes/import", openapi_extra=_FILE_BODY)
def import_outcomes(
    project: Opened, backends: Shared, file: Upload, choices: Chosen
) -> OutcomeReport:
    """Takes a table or JSON Lines of run ids or numbers, and their outcomes."""
    backends.recorder.flush()
    return outcomes.plan_file(project, file, ImportContext(choices)).apply()
