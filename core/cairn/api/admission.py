"""Before a request's body is read: takes its token, holds its caller to the rate, and logs it."""

import logging
import time
from collections import Counter
from collections.abc import Callable

from starlette.datastructures import MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cairn.api.guard import refusal
from cairn.environment import environment
from cairn.workspace.team.rights import TOKEN_PREFIX

TOKEN_HEADER = "x-cairn-token"
KEY_HEADERS = ("authorization", "x-api-key", "api-key")  # of OpenAI, Anthropic and Azure
CHALLENGE = {"WWW-Authenticate": "Bearer"}
_WINDOW_SECONDS = 60
_log = logging.getLogger(__name__)


class Admission:
    def __init__(self, app: ASGIApp, has_sign_in: Callable[[], bool]) -> None:
        self._app = app
        self._has_sign_in = has_sign_in
        self._most = environment().rate_limit
        self._window, self._requests = 0, Counter[str]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = time.monotonic()

        async def logged(message: Message) -> None:
            if message["type"] == "http.response.start":
                _log_reply(scope, message["status"], time.monotonic() - started)
            await send(message)

        scope["cairn.token"] = token = _take_token(scope)
        return await (self._objection(scope, token) or self._app)(scope, receive, logged)

    def _objection(self, scope: Scope, token: str) -> Response | None:
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        if not path.startswith("/projects"):
            return None
        if not token and self._has_sign_in():
            how = "Send a token as “Authorization: Bearer cairn_…”. An admin issues it in Settings."
            return refusal(401, how, CHALLENGE)
        window, spent = divmod(int(time.monotonic()), _WINDOW_SECONDS)
        if window != self._window:
            self._window, self._requests = window, Counter()
        self._requests[token] += 1
        if self._requests[token] <= self._most:
            return None
        wait = _WINDOW_SECONDS - spent
        why = f"The limit is {self._most:,} requests a minute. Try again in {wait} seconds."
        return refusal(429, why, {"Retry-After": str(wait)})


def _take_token(scope: Scope) -> str:
    """Out of the request, so that the proxy cannot pass it on. Any other key stays in."""
    headers = MutableHeaders(scope=scope)
    token = headers.get(TOKEN_HEADER, "").strip()
    del headers[TOKEN_HEADER]
    for name in KEY_HEADERS:
        if (key := headers.get(name, "").rpartition(" ")[2]).startswith(TOKEN_PREFIX):
            del headers[name]
            token = token or key
    return token


def _log_reply(scope: Scope, status: int, seconds: float) -> None:
    """The route's pattern, since a real path or query holds users' words."""
    level = logging.DEBUG if status < 400 else logging.INFO if status < 500 else logging.WARNING
    route = getattr(scope.get("route"), "path", "")
    _log.log(level, "%s %s: %d in %d ms", scope["method"], route, status, 1000 * seconds)
