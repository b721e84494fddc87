"""What `st.login` leaves undone in plain requests: downloads, sign-out, failures and deep links."""

import json
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, unquote

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.auth_util import get_cookie_with_chunks
from streamlit.web.server.server_util import get_cookie_secret
from streamlit.web.server.starlette.starlette_app_utils import decode_signed_value
from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME

from cairn.errors import OutageError
from cairn.ui import sign_in

_WAY_BACK = "cairn_way_back"
_WAY_BACK_SECONDS = 600


class SignInRoutes:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        if scope["type"] != "http" or path.startswith("/api/") or not sign_in.has_sign_in():
            return await self._app(scope, receive, send)
        try:
            answer, send = await self._answer(Request(scope), path, send)
        except OutageError:  # its message may name the database's host, and anyone may ask
            answer = PlainTextResponse("Cairn's database does not answer. Try again shortly.", 503)
        return await answer(scope, receive, send)

    async def _answer(self, request: Request, path: str, send: Send) -> tuple[ASGIApp, Send]:
        answer: ASGIApp = self._app
        if path.startswith("/media/"):
            if not await _is_signed_in(request):
                answer = PlainTextResponse("Sign in to Cairn, then download this again.", 401)
        elif path == "/auth/logout":
            await run_in_threadpool(sign_in.end, _claims(request))
        elif path == "/auth/login":
            send = _changing(send, _tell_if_unreachable)
        elif path == "/oauth2callback":
            if {"code", "error"} & {*request.query_params}:  # a sign-out returns here with neither
                send = _changing(send, lambda start: _tell_if_failed(request, start))
        elif "text/html" in request.headers.get("accept", "") and _is_page(path):
            if await _is_signed_in(request):
                if way_back := unquote(request.cookies.get(_WAY_BACK, "")):
                    answer = _led_back(way_back)
            elif sign_in.FAILURE not in request.query_params:
                send = _changing(send, lambda start: _remember_place(request, start))
        return answer, send


def _claims(request: Request) -> dict[str, Any]:
    def signed(name: str) -> bytes | None:
        value = request.cookies.get(name, "").encode()
        return decode_signed_value(get_cookie_secret(), name, value)

    return dict(json.loads(get_cookie_with_chunks(signed, USER_COOKIE_NAME) or "{}"))


async def _is_signed_in(request: Request) -> bool:
    return await run_in_threadpool(sign_in.is_signed_in, _claims(request))


def _is_page(path: str) -> bool:
    return path == "/" or path[1:].isalpha()


def _changing(send: Send, change: Callable[[Message], None]) -> Send:
    async def changed(message: Message) -> None:
        if message["type"] == "http.response.start":
            change(message)
        await send(message)

    return changed


def _tell_if_unreachable(start: Message) -> None:
    if start["status"] >= 400:
        _lead_to_failure(start, sign_in.Failure.UNREACHABLE)


def _tell_if_failed(request: Request, start: Message) -> None:
    prefix = f"{USER_COOKIE_NAME}="
    cookies = MutableHeaders(scope=start).getlist("set-cookie")
    if not any(each.startswith(prefix) and "Max-Age=0" not in each for each in cookies):
        is_denied = request.query_params.get("error") == "access_denied"
        _lead_to_failure(start, sign_in.Failure.DENIED if is_denied else sign_in.Failure.OTHER)


def _lead_to_failure(start: Message, failure: sign_in.Failure) -> None:
    start["status"] = 303
    MutableHeaders(scope=start)["location"] = f"/?{sign_in.FAILURE}={failure}"


def _remember_place(request: Request, start: Message) -> None:
    note = Response()
    place = f"{request.url.path}?{request.url.query}"
    note.set_cookie(_WAY_BACK, quote(place, safe=""), _WAY_BACK_SECONDS, httponly=True)
    MutableHeaders(scope=start).append("set-cookie", note.headers["set-cookie"])


def _led_back(place: str) -> Response:
    is_ours = place.startswith("/") and _is_page(place.partition("?")[0])
    response = RedirectResponse(place if is_ours else "/", 303)
    response.delete_cookie(_WAY_BACK)
    return response
