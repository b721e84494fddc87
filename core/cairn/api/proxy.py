"""An OpenAI-compatible proxy that adds advice. Its own troubles never fail a request."""

import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import httpx2
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic_core import from_json, to_json
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

from cairn.api.backends import PROJECT, Backends
from cairn.api.conversations import Conversations, thread_of
from cairn.api.dialects import Chat, Dialect, Json, Responses
from cairn.errors import CairnError, OutageError
from cairn.models import keys
from cairn.models.choice import ModelChoice, Role
from cairn.workspace.project import Project
from cairn.workspace.team.rights import Right

RUN_HEADER, TASK_HEADER = "x-cairn-run", "x-cairn-task"
PREFACE = "[Advice from Cairn, not from the user. Use it if it helps, and do not reply to it.]\n"
# These describe one hop, or belong to Cairn's own address.
_NOT_FORWARDED = {
    *("connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "expect"),
    *("host", "content-length", "content-encoding", "accept-encoding", "date", "server"),
    *("cookie", "set-cookie", "origin", "proxy-authorization", RUN_HEADER, TASK_HEADER),
}
log = logging.getLogger("cairn")
router = APIRouter(prefix=f"{PROJECT}/v1", tags=["OpenAI-compatible proxy"])


@router.post("/chat/completions")
async def chat_completions(project: str, request: Request) -> Response:
    """Forwards with advice as a last message. `X-Cairn-Run` in the reply is the run's id."""
    return await _proxy(request).forward(project, request, "chat/completions", Chat())


@router.post("/responses")
async def responses(project: str, request: Request) -> Response:
    """The same for the Responses API, with `input` whole or after `previous_response_id`."""
    return await _proxy(request).forward(project, request, "responses", Responses())


@router.post("/embeddings")
async def embeddings(project: str, request: Request) -> Response:
    """Forwarded as it is."""
    return await _proxy(request).forward(project, request, "embeddings")


@router.get("/models")
async def models(project: str, request: Request) -> Response:
    """Forwarded as it is."""
    return await _proxy(request).forward(project, request, "models")


def _proxy(request: Request) -> "Proxy":
    proxy: Proxy = request.app.state.proxy
    return proxy


@contextmanager
def _optional(work: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the text of an error could quote the conversation
        log.warning("The proxy went on without %s: %s", work, type(error).__name__)


class _Turn:
    """One request of a conversation, and its reply."""

    def __init__(
        self,
        proxy: "Proxy",
        project: Project,
        dialect: Dialect,
        request: Json,
        headers: Headers,
        earlier: list[Json],
    ) -> None:
        self._proxy, self._dialect, self._request = proxy, dialect, request
        self._run_id = headers.get(RUN_HEADER)
        self._items = dialect.items(request)
        self._messages = [*earlier, *dialect.messages(self._items)]
        self.conversation, news = proxy.conversations.take(
            project, self._messages, self._run_id, headers.get(TASK_HEADER)
        )
        self._is_open = True
        self._unread = b""
        self.advice = ""
        self.conversation.hear(news, len(self._messages))
        if self._messages[-1]["role"] != "assistant":  # else the model is to go on with its words
            with _optional("advice"):
                self.advice = self.conversation.advise()

    def advised_body(self) -> bytes:
        """At the end, so that the provider's cache of all before it still holds."""
        last = {"role": "user", "content": PREFACE + self.advice}
        return to_json(self._request | {self._dialect.field: [*self._items, last]})

    def read_body(self, body: bytes) -> None:
        with _optional("recording a reply"):
            self._record(self._dialect.reply(from_json(body)))

    def read_chunk(self, chunk: bytes) -> None:
        *lines, self._unread = (self._unread + chunk).split(b"\n")
        for line in lines:
            if self._is_open and line.startswith(b"data:") and b"{" in line:
                with _optional("recording a reply"):
                    if reply := self._dialect.streamed(from_json(line[5:])):
                        self._record(reply)

    def close(self) -> None:
        """With no reply, the conversation waits for the same request to come again."""
        if self._is_open and self.conversation.thread:
            self._proxy.conversations.put_back(self.conversation)
        self._is_open = False

    def _record(self, reply: Json) -> None:
        talk = self.conversation
        thread = thread_of(talk.project, [*self._messages, reply], self._run_id)
        talk.answer(reply, self.advice, str(self._request.get("model") or "") or None)
        talk.thread = thread
        if reply_id := self._dialect.reply_id:
            self._proxy.conversations.note_reply(talk, reply_id, [*self._messages, reply])
        self._proxy.backends.recorder.note(talk.project, talk.run, thread)
        self.close()


@dataclass(frozen=True)
class _Route:
    project: Project
    upstream: ModelChoice


class Proxy:
    def __init__(self, backends: Backends) -> None:
        self.backends = backends
        self.conversations = Conversations(backends)
        self._routes: dict[tuple[str, str], _Route] = {}  # by project and token

    @cached_property
    def http(self) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(limits=httpx2.Limits(max_connections=None))

    async def forward(
        self, name: str, request: Request, path: str, dialect: Dialect | None = None
    ) -> Response:
        body = await request.body()
        upstream, turn = await run_in_threadpool(self._begin, name, dialect, body, request)
        try:
            advised = turn.advised_body() if turn and turn.advice else body
            reply = await self._send(upstream, path, request, advised)
            if turn and turn.advice and reply.status_code in (400, 413, 422):
                # The advice may be what overflowed the context, or broke a strict chat template.
                await reply.aclose()
                turn.advice = ""
                reply = await self._send(upstream, path, request, body)
            return await _relay(reply, turn)
        except httpx2.HTTPError as error:
            if turn:
                turn.close()
            if isinstance(error, httpx2.TimeoutException):
                late = f"{upstream.url} did not answer in {upstream.timeout:g} seconds."
                raise HTTPException(504, late) from None
            raise HTTPException(502, f"Cairn could not get a reply from {upstream.url}.") from None

    def _begin(
        self, name: str, dialect: Dialect | None, body: bytes, request: Request
    ) -> tuple[ModelChoice, _Turn | None]:
        route = self._route(name, request)
        with _optional("guidance"):
            if dialect and dialect.items(asked := from_json(body)):
                previous = asked.get("previous_response_id")
                earlier = self.conversations.history(route.project, previous) if previous else []
                if earlier or not previous:
                    turn = _Turn(self, route.project, dialect, asked, request.headers, earlier)
                    return route.upstream, turn
        return route.upstream, None

    def _route(self, name: str, request: Request) -> _Route:
        key = (name, request.scope["cairn.token"])
        try:
            project, settings = self.backends.context_for(request).open_with_settings(
                name, Right.REPORT
            )
        except OutageError:
            if key in self._routes:  # the database is down, and the upstream need not be
                return self._routes[key]
            raise
        except CairnError:
            self._routes.pop(key, None)
            raise
        if (upstream := settings.models.get(Role.UPSTREAM)) is None:
            raise CairnError(
                f"The project “{name}” has no upstream to forward to. Set one in Settings, "
                "or with: cairn projects model PROJECT upstream --url URL"
            )
        self._routes[key] = route = _Route(project, upstream)
        return route

    async def _send(
        self, upstream: ModelChoice, path: str, request: Request, body: bytes
    ) -> httpx2.Response:
        headers = httpx2.Headers(_forwarded(request.headers.raw))
        if key := keys.find(Role.UPSTREAM, upstream.url)[0]:
            headers["authorization"] = f"Bearer {key}"
        # Built by hand, since the client would share one agent's cookies with the next.
        outgoing = httpx2.Request(
            request.method,
            httpx2.URL(f"{upstream.url}/{path}", query=request.scope["query_string"] or None),
            headers=headers,
            content=body,
            extensions={"timeout": httpx2.Timeout(upstream.timeout).as_dict()},
        )
        return await self.http.send(outgoing, stream=True)


async def _relay(reply: httpx2.Response, turn: _Turn | None) -> Response:
    if reply.is_success and "text/event-stream" in reply.headers.get("content-type", ""):
        response: Response = StreamingResponse(_chunks(reply, turn), reply.status_code)
    else:
        response = Response(await reply.aread(), reply.status_code)
        if turn:
            if reply.is_success:
                turn.read_body(reply.content)
            turn.close()
    response.raw_headers += _forwarded(reply.headers.raw)
    if turn and reply.is_success:
        response.headers[RUN_HEADER] = turn.conversation.run.id or ""
    return response


async def _chunks(reply: httpx2.Response, turn: _Turn | None) -> AsyncIterator[bytes]:
    try:
        async for chunk in reply.aiter_bytes():
            if turn:
                turn.read_chunk(chunk)  # first, since the agent's next request follows at once
            yield chunk
    finally:
        if turn:
            turn.close()
        await reply.aclose()


def _forwarded(headers: list[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
    lowered = ((name.lower(), value) for name, value in headers)
    return [(name, value) for name, value in lowered if name.decode() not in _NOT_FORWARDED]
