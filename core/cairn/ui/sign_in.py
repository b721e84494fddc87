"""Sign-in through OpenID Connect. It is on when Streamlit's secrets have an `[auth]` section."""

from functools import cache
from urllib.parse import quote, unquote

import streamlit as st
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.auth_util import validate_auth_credentials
from streamlit.errors import StreamlitAuthError
from streamlit.web.server.server_util import get_cookie_secret
from streamlit.web.server.starlette.starlette_app_utils import decode_signed_value
from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME

from cairn.environment import environment
from cairn.errors import CairnError

LOOPBACK = ("127.0.0.1", "localhost", "::1")
_SHORTEST_SECRET = 32
_WAY_BACK = "cairn_way_back"
_WAY_BACK_SECONDS = 600


@cache
def has_sign_in() -> bool:
    """Settled once, so that losing the file cannot open a running server to all."""
    return bool(st.secrets.load_if_toml_exists() and "auth" in st.secrets)


def require_safe(address: str | None) -> None:
    """Refuses to start a server that anyone could use, or nobody."""
    if not has_sign_in():
        if address not in LOOPBACK:
            raise CairnError(
                f"No sign-in is set up, so Cairn listens on loopback only, not on "
                f"{address or 'every address'}. See docs/deployment.md."
            )
        return
    try:
        validate_auth_credentials("default")
    except StreamlitAuthError as error:
        raise CairnError(" ".join(str(error).split())) from error
    if len(str(st.secrets.auth.cookie_secret)) < _SHORTEST_SECRET:
        raise CairnError(f"Give [auth] a random cookie_secret, {_SHORTEST_SECRET} or more long.")
    if not environment().admin_addresses:
        raise CairnError("Sign-in needs a first admin. Put their email address in CAIRN_ADMINS.")


def address() -> str | None:
    """Of whoever is signed in, if their provider vouches for it."""
    if not st.user.get("is_logged_in") or st.user.get("email_verified") in (False, "false"):
        return None
    return str(st.user.get("email") or "") or None


class Doorway:
    """Does what `st.login` leaves undone: guards downloads, and leads back to a deep link."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].startswith("/api/") or not has_sign_in():
            return await self._app(scope, receive, send)
        request = Request(scope)
        answer: ASGIApp = self._app
        if scope["path"].startswith("/media/"):
            if not _is_signed_in(request):
                answer = PlainTextResponse("Sign in to Cairn, then download this again.", 401)
        elif "text/html" in request.headers.get("accept", "") and _is_page(scope["path"]):
            if not _is_signed_in(request):
                send = _remembering(request, send)
            elif way_back := unquote(request.cookies.get(_WAY_BACK, "")):
                answer = _led_back(way_back)
        return await answer(scope, receive, send)


def _is_signed_in(request: Request) -> bool:
    cookie = request.cookies.get(USER_COOKIE_NAME, "").encode()
    return decode_signed_value(get_cookie_secret(), USER_COOKIE_NAME, cookie) is not None


def _is_page(path: str) -> bool:
    return path == "/" or path[1:].isalpha()


def _remembering(request: Request, send: Send) -> Send:
    note = Response()
    place = f"{request.url.path}?{request.url.query}"
    note.set_cookie(_WAY_BACK, quote(place, safe=""), _WAY_BACK_SECONDS, httponly=True)

    async def send_with_cookie(message: Message) -> None:
        if message["type"] == "http.response.start":
            message["headers"] = [*message["headers"], note.raw_headers[-1]]
        await send(message)

    return send_with_cookie


def _led_back(place: str) -> Response:
    is_ours = place.startswith("/") and _is_page(place.partition("?")[0])
    response = RedirectResponse(place if is_ours else "/", 303)
    response.delete_cookie(_WAY_BACK)
    return response
