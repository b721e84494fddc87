"""Puts the API together."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi_swagger import patch_fastapi
from starlette.exceptions import HTTPException

from cairn.api import advice, goals, graphs, proxy, runs
from cairn.api.guard import Guard, refusal
from cairn.api.homes import Homes, Shared
from cairn.errors import CairnError
from cairn.formats.files import MEGABYTE
from cairn.runs.model import NOT_UNICODE
from cairn.workspace.project import Desk, NotFoundError
from cairn.workspace.workspace import process_desk

MAX_MEGABYTES = 50


def create_api(desk: Callable[[], Desk] = process_desk) -> FastAPI:
    api = FastAPI(
        title="Cairn",
        version=version("cairn-graphs"),
        description='A refusal has the body `{"error": {"message": "..."}}`.',
        # FastAPI's own documentation pages load their scripts from another host.
        docs_url=None,
        redoc_url=None,
        swagger_ui_oauth2_redirect_url=None,
        lifespan=serving,
        max_body_size=MAX_MEGABYTES * MEGABYTE,
    )
    patch_fastapi(api, title="Cairn API", swagger_ui_parameters={"validatorUrl": None})
    api.state.homes = Homes(desk)
    api.state.proxy = proxy.Proxy(api.state.homes)
    api.add_middleware(Guard)
    for kind in (CairnError, HTTPException, RequestValidationError, *NOT_UNICODE):
        api.add_exception_handler(kind, _explain)

    @api.get("/health", tags=["Server"])
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @api.get("/projects", tags=["Server"])
    def list_projects(homes: Shared) -> list[dict[str, str]]:
        return [{"name": name} for name in homes.desk().names()]

    # Routes are tried in order, and agents wait on the proxy.
    for part in (proxy, advice, runs, graphs, goals):
        api.include_router(part.router)
    return api


@asynccontextmanager
async def serving(api: FastAPI) -> AsyncIterator[None]:
    """Stores the last replies on the way out. Whoever mounts the API must enter this."""
    try:
        yield
    finally:
        await asyncio.to_thread(api.state.homes.recorder.flush)


async def _explain(_request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        if first["type"] == "json_invalid" or isinstance(first.get("input"), bytes):
            return refusal(422, "Send valid JSON, with the header Content-Type: application/json.")
        return refusal(422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}.")
    if isinstance(error, NOT_UNICODE):
        return refusal(422, "The request holds text that is not valid Unicode.")
    if hasattr(error.__cause__, "orig"):  # the database driver's own error, so worth another try
        return refusal(503, str(error))
    return refusal(404 if isinstance(error, NotFoundError) else 400, str(error))
