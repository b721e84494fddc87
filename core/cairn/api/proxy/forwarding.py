"""Prepares an agent's request for its project's upstream."""

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from cairn.api.backends import Backends
from cairn.api.proxy.conversations import Conversations
from cairn.api.proxy.dialects import Dialect
from cairn.api.proxy.model_request import ModelRequest
from cairn.api.proxy.relay import Relay, Route, Shared
from cairn.api.proxy.turn import optional
from cairn.api.proxy.upstream import (
    RUN_HEADER,
    TASK_HEADER,
    Connections,
    Target,
    header_text,
    unpacked,
)
from cairn.errors import CairnError, OutageError
from cairn.models.choice import Role
from cairn.records.conversations import Delivery
from cairn.workspace.project import NotFoundError
from cairn.workspace.runs.conversations import access_stamp, deletion_stamp
from cairn.workspace.team.rights import Right

_AGENT_HAS_LEFT = 499
_TRIES_HEADER = "x-stainless-retry-count"  # from OpenAI's and Anthropic's clients


class Proxy:
    def __init__(self, backends: Backends) -> None:
        self._backends = backends
        self._routes: dict[tuple[str, str], tuple[Route, object]] = {}  # by project and token
        self._shared = Shared(Connections(), backends.recorder)
        self._conversations = Conversations(backends)

    async def close(self) -> None:
        await self._shared.http.close()

    async def forward(
        self, name: str, request: Request, target: Target, dialect: Dialect | None
    ) -> Response:
        try:
            body = await request.body()
        except ClientDisconnect:
            return Response(status_code=_AGENT_HAS_LEFT)

        def prepare() -> Relay:
            route, plain = self._route(name, request), unpacked(body, request.headers)
            relay = Relay(self._shared, route, request, target, plain)
            if dialect:
                relay.counted = Delivery.UNFOLLOWED
                with optional("guidance"):
                    _guide(relay, self._conversations, route, _read(dialect, plain, request))
            return relay

        return await run_in_threadpool(prepare)

    def _route(self, name: str, request: Request) -> Route:
        """The database is asked every time, so that a revoked token stops at once."""
        key = (name, request.scope["cairn.token"])
        known, stamp = self._routes.get(key, (None, None))
        try:
            latest = known and access_stamp(known.project)
            if known is None or latest != stamp or not latest:
                known = self._open(name, request)
                self._routes[key] = known, latest
        except OutageError:
            if known is None:
                raise
            return known._replace(is_offline=True)  # the upstream need not be down too
        except CairnError:
            self._routes.pop(key, None)
            raise
        return known

    def _open(self, name: str, request: Request) -> Route:
        context = self._backends.context_for(request)
        try:
            project, settings = context.open_with_settings(name, Right.REPORT)
        except NotFoundError:
            if name.endswith("/v1"):  # the base URL had it, and its client adds another
                return self._open(name.removesuffix("/v1"), request)
            raise
        if (upstream := settings.models.get(Role.UPSTREAM)) is None:
            raise CairnError(
                f"The project “{name}” has no upstream to forward to. Set one in Settings, "
                "or with: cairn projects model PROJECT upstream --url URL"
            )
        return Route(project, upstream, bool(settings.dropped_fields), deletion_stamp(project))


def _read(dialect: Dialect, body: bytes, request: Request) -> ModelRequest:
    run_id, task_id = (header_text(request.headers, name) for name in (RUN_HEADER, TASK_HEADER))
    is_retry = request.headers.get(_TRIES_HEADER, "0") != "0"
    return ModelRequest(dialect, body, run_id, task_id, is_retry=is_retry)


def _guide(relay: Relay, conversations: Conversations, route: Route, asked: ModelRequest) -> None:
    opened = conversations.open(route, asked)
    if isinstance(opened, Delivery):
        relay.counted = opened
        return
    relay.turn, relay.counted = opened, None
    if advice := opened.advice():
        relay.advised_body = asked.advised(advice)
