"""Routes that take a whole file as their body: a log of runs, or their outcomes."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request

from cairn.api.homes import CallersDesk, Opened, Shared
from cairn.formats.files import File
from cairn.formats.runs.reading import Choices, DateOrder, Reading, chosen_columns
from cairn.formats.runs.report import Skipped
from cairn.values import Value
from cairn.workspace import importing, outcomes, previewing
from cairn.workspace.outcomes import OutcomeReport
from cairn.workspace.previewing import Preview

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
) -> Choices:
    return Choices(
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
Chosen = Annotated[Choices, Depends(_choices)]


@router.post("/imports", openapi_extra=_FILE_BODY)
def import_log(project: str, desk: CallersDesk, file: Upload, choices: Chosen) -> ImportedRuns:
    """Imports any file that `cairn runs import` takes. With no token, it may create the project."""
    report = importing.import_runs(desk, project, [file], choices=choices)
    return ImportedRuns.model_validate(report, from_attributes=True)


@router.post("/imports/preview", openapi_extra=_FILE_BODY)
def preview_log(project: str, desk: CallersDesk, file: Upload, choices: Chosen) -> Preview:
    """Says what the import would bring, and stores nothing."""
    return previewing.preview(desk, project, [file], Reading(choices))


@router.post("/outcomes/import", openapi_extra=_FILE_BODY)
def import_outcomes(project: Opened, homes: Shared, file: Upload, choices: Chosen) -> OutcomeReport:
    """Takes a table or JSON Lines of run ids or numbers, and their outcomes."""
    homes.recorder.flush()
    return outcomes.plan_file(project, file, Reading(choices)).apply()
