"""Puts the API together."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi_swagger import patch_fastapi
from starlette.exceptions import HTTPException

from cairn.api import advice, causes, evolutions, experiments, goals, graphs, otlp, runs, server
from cairn.api.admission import CHALLENGE, Admission
from cairn.api.backends import MAX_MEGABYTES, Backends
from cairn.api.guard import refusal
from cairn.api.proxy import routes as proxy
from cairn.api.proxy.forwarding import Proxy
from cairn.errors import CairnError, OutageError
from cairn.formats.files import MEGABYTE
from cairn.runs.model import NOT_UNICODE
from cairn.workspace.project import NotFoundError, RestoredError, UserContext
from cairn.workspace.team.rights import ForbiddenError, UnknownCallerError
from cairn.workspace.workspace import process_context

_STATUSES = {
    UnknownCallerError: 401,
    ForbiddenError: 403,
    NotFoundError: 404,
    OutageError: 503,
    RestoredError: 503,
}


def create_api(
    user_context: Callable[[], UserContext] = process_context,
    has_sign_in: Callable[[], bool] = lambda: False,
) -> FastAPI:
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
    api.state.backends = Backends(user_context)
    api.state.proxy = Proxy(api.state.backends)
    api.add_middleware(Admission, has_sign_in)
    for kind in (CairnError, HTTPException, RequestValidationError, *NOT_UNICODE):
        api.add_exception_handler(kind, _explain)

    # Routes are tried in order, and agents wait on the proxy.
    for part in (proxy, advice, otlp, runs, causes, graphs, evolutions, experiments, goals, server):
        api.include_router(part.router)
    return api


@asynccontextmanager
async def serving(api: FastAPI) -> AsyncIterator[None]:
    """Stores the last replies on the way out. Whoever mounts the API must enter this."""
    try:
        yield
    finally:
        await api.state.proxy.close()
        await asyncio.to_thread(api.state.backends.recorder.flush)


async def _explain(_request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException) and error.status_code == 404:
        return refusal(404, "There is no such route. /api/docs lists them; the proxy's end in /v1.")
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail, dict(error.headers or {}))
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        if first["type"] == "json_invalid" or isinstance(first.get("input"), bytes):
            return refusal(422, "Send valid JSON, with the header Content-Type: application/json.")
        return refusal(422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}.")
    if isinstance(error, NOT_UNICODE):
        return refusal(422, "The request holds text that is not valid Unicode.")
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 400)
    return refusal(status, str(error), CHALLENGE if status == 401 else None)
