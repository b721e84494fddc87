"""What changes between an agent's HTTP request and the one that goes upstream."""

import io
from collections.abc import Iterable
from enum import Enum, auto
from functools import cache
from typing import NamedTuple
from urllib.parse import quote
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx2
from starlette.datastructures import Headers
from yarl import URL

from cairn.api.admission import KEY_HEADERS
from cairn.api.backends import MAX_MEGABYTES
from cairn.api.packing import ENCODINGS, unpack
from cairn.formats.files import MEGABYTE
from cairn.models import keys
from cairn.models.choice import Role

RUN_HEADER, TASK_HEADER = "x-cairn-run", "x-cairn-task"
RawHeaders = list[tuple[bytes, bytes]]
_IDLE_SECONDS = 4  # many servers close an idle connection after 5
_LONGEST_HEADER = 65_536
# These describe one hop, or belong to Cairn's own address.
_NOT_FORWARDED = {
    *("connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "expect"),
    *("host", "content-length", "content-encoding", "accept-encoding", "date", "server"),
    *("cookie", "set-cookie", "origin", "proxy-authorization", RUN_HEADER, TASK_HEADER),
}


class Api(Enum):
    OPENAI = auto()
    AZURE = auto()
    ANTHROPIC = auto()


class Target(NamedTuple):
    api: Api
    path: str
    deployment: str = ""

    def url(self, base: str) -> str:
        """`base` can be spelt as any of the API's clients take it."""
        if self.api is Api.ANTHROPIC:
            return f"{base.removesuffix('/messages').removesuffix('/v1')}/v1/{self.path}"
        if not self._goes_to_azure(base):
            return f"{base}/{self.path}"
        root = base.partition("/openai/deployments/")[0].removesuffix("/v1").removesuffix("/openai")
        deployment = self.deployment and f"deployments/{quote(self.deployment, safe='')}/"
        return f"{root}/openai/{deployment}{self.path}"

    def headers(self, base: str, sent: Headers) -> RawHeaders:
        """With the server's key in place of the agent's, if it has one."""
        headers = forwarded(sent.raw)
        if (packing := sent.get("content-encoding", "")) and packing.lower() not in ENCODINGS:
            headers.append((b"content-encoding", packing.encode("latin-1")))
        if not (key := keys.find(Role.UPSTREAM, base)[0].encode()):
            return headers
        headers = [(name, value) for name, value in headers if name.decode() not in KEY_HEADERS]
        if self._goes_to_azure(base):
            return [*headers, (b"api-key", key)]
        # Servers of the Messages API read one or the other, as its older and newer clients send.
        older = [(b"x-api-key", key)] if self.api is Api.ANTHROPIC else []
        return [*headers, (b"authorization", b"Bearer " + key), *older]

    def _goes_to_azure(self, base: str) -> bool:
        return self.api is Api.AZURE and (base.endswith("/openai/v1") or not base.endswith("/v1"))


class Connections:
    """Through aiohttp, which takes a third of the CPU time of httpx2 for each request."""

    def __init__(self) -> None:
        self._session: aiohttp.ClientSession | None = None

    async def send(
        self, method: str, url: str, headers: RawHeaders, body: bytes, timeout: float
    ) -> aiohttp.ClientResponse:
        """The time-out is for each wait, so a stream can last longer."""
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0, keepalive_timeout=_IDLE_SECONDS, ssl=httpx2.create_ssl_context()
            ),
            cookie_jar=aiohttp.DummyCookieJar(),  # or one agent's would go with the next
            max_field_size=_LONGEST_HEADER,
        )
        return await self._session.request(
            method,
            address := URL(url, encoded=url.isascii()),
            headers=[(name.decode(), _text(value)) for name, value in headers],
            data=io.BytesIO(body) if len(body) > MEGABYTE else body or None,
            allow_redirects=False,
            proxy=_web_proxy(address.scheme, address.host_port_subcomponent),
            timeout=aiohttp.ClientTimeout(connect=timeout, sock_read=timeout),
        )

    async def close(self) -> None:
        if session := self._session:
            self._session = None
            await session.close()


@cache
def _web_proxy(scheme: str, host: str) -> str | None:
    """From HTTPS_PROXY and the like. aiohttp would look for each request, and send ~/.netrc too."""
    known = {} if proxy_bypass(host) else getproxies()
    found = known.get(scheme) or known.get("all")
    return found and (found if "://" in found else f"http://{found}")


def forwarded(headers: Iterable[tuple[bytes, bytes]]) -> RawHeaders:
    lowered = ((name.lower(), value) for name, value in headers)
    return [(name, value) for name, value in lowered if name.decode() not in _NOT_FORWARDED]


def header_text(headers: Headers, name: str) -> str | None:
    return _text(headers.get(name, "").encode("latin-1").strip()) or None


def _text(value: bytes) -> str:
    """Clients write UTF-8 or Latin-1, and what is valid as the first is hardly ever the second."""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.decode("latin-1")


def unpacked(body: bytes, headers: Headers) -> bytes:
    """Any packing but gzip and deflate is left to the upstream."""
    if (packing := headers.get("content-encoding", "").lower()) not in ENCODINGS:
        return body
    return unpack(body, packing, MAX_MEGABYTES, "Send a shorter history.")
