"""Takes one request upstream, and its reply back."""

import asyncio
from concurrent.futures import Future
from typing import NamedTuple

import aiohttp
from fastapi import Request, Response
from starlette.types import Receive, Scope, Send

from cairn.api.guard import refusal
from cairn.api.proxy.streams import EventReader, Json, read_json
from cairn.api.proxy.turn import OpenTurn, optional
from cairn.api.proxy.upstream import RUN_HEADER, Connections, RawHeaders, Target, forwarded
from cairn.models.choice import ModelChoice
from cairn.records.conversations import Delivery
from cairn.workspace.project import Project
from cairn.workspace.runs.recorder import Recorder

_REFUSALS = (400, 413, 422)
_LONGEST_WAIT = 1.0  # seconds, for the database to store a reply


class Shared(NamedTuple):
    http: Connections
    recorder: Recorder


class Route(NamedTuple):
    project: Project
    upstream: ModelChoice
    drops_fields: bool
    deletion_stamp: int
    is_offline: bool = False  # the database does not answer


class Relay(Response):
    """A reply is stored before the agent has all of it, so neither a kill nor a next request to
    another process can come in between."""

    def __init__(
        self, shared: Shared, route: Route, request: Request, target: Target, body: bytes
    ) -> None:
        super().__init__()
        self._shared, self._route, self._request, self._target = shared, route, request, target
        self._plain_body = body
        self.advised_body: bytes | None = None
        self.turn: OpenTurn | None = None
        self.counted: Delivery | None = None  # if it asks a model, and is no turn of a run

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """If the agent gives up, so does the upstream."""
        relaying = asyncio.create_task(self._relay(scope, receive, send))
        leaving = asyncio.ensure_future(receive())  # only a disconnection can follow the body
        leaving.add_done_callback(lambda _: relaying.cancel())
        try:
            await relaying
        except asyncio.CancelledError:
            if not leaving.done():
                raise
        finally:
            leaving.cancel()
            self._close()

    async def _relay(self, scope: Scope, receive: Receive, send: Send) -> None:
        upstream, reply, is_streamed = self._route.upstream, None, False
        try:
            reply = await self._ask()
            kind = reply.headers.get("content-type", "")
            if is_streamed := _is_success(reply) and "text/event-stream" in kind:
                return await self._stream(reply, send)
            response = Response(await reply.read(), reply.status)
            response.raw_headers += self._reply_headers(reply)
            if _is_success(reply) and self.turn:
                with optional("recording a reply"):
                    await self._record(read_json(bytes(response.body))[1])
        except (aiohttp.ClientError, TimeoutError) as error:
            if is_streamed:
                return None  # the agent's stream breaks off, as the upstream's did
            response = refusal(502, f"Cairn could not get a reply from {upstream.url}.")
            if isinstance(error, TimeoutError):
                late = f"{upstream.url} did not answer in {upstream.timeout:g} seconds."
                response = refusal(504, late)
        finally:
            if reply:
                reply.release()
        await self._wait_for(self._close())
        return await response(scope, receive, send)

    async def _ask(self) -> aiohttp.ClientResponse:
        reply = await self._send(self.advised_body or self._plain_body)
        if self.turn and self.advised_body and reply.status in _REFUSALS:
            reply.release()  # the advice may be what overflowed the context
            self.turn.note_refusal()
            reply = await self._send(self._plain_body)
        if _is_success(reply) and self.counted:
            self._shared.recorder.note(self._route.project, self.counted)
        return reply

    async def _send(self, body: bytes) -> aiohttp.ClientResponse:
        request, upstream = self._request, self._route.upstream
        query = request.scope["query_string"].decode("latin-1")
        url = self._target.url(upstream.url) + f"?{query}" * bool(query)
        headers = self._target.headers(upstream.url, request.headers)
        return await self._shared.http.send(request.method, url, headers, body, upstream.timeout)

    async def _stream(self, reply: aiohttp.ClientResponse, send: Send) -> None:
        start = {"status": reply.status, "headers": self._reply_headers(reply)}
        await send({"type": "http.response.start", **start})
        reader = EventReader(self.turn.request.dialect.assembler()) if self.turn else None
        async for chunk in reply.content.iter_any():
            with optional("recording a reply"):
                await self._record(reader.read(chunk) if reader else None)
            await send({"type": "http.response.body", "body": chunk, "more_body": True})
        with optional("recording a reply"):
            await self._record(reader.read(b"\n") if reader else None)
        await self._wait_for(self._close())
        await send({"type": "http.response.body"})

    def _reply_headers(self, reply: aiohttp.ClientResponse) -> RawHeaders:
        headers = forwarded(reply.raw_headers)
        if self.turn and _is_success(reply):
            # As the bytes that the agent sent, which its own client can read.
            given = self._request.headers.get(RUN_HEADER, "").encode("latin-1").strip()
            headers.append((RUN_HEADER.encode(), given or self.turn.run_id.encode()))
        return headers

    async def _record(self, body: Json | None) -> None:
        if body and (turn := self.turn):
            request = turn.request
            if replies := request.dialect.replies(request.fields, body):
                await self._wait_for(turn.answer(replies))

    async def _wait_for(self, write: Future[None] | None) -> None:
        recorder = self._shared.recorder
        if write and not recorder.is_behind:
            await asyncio.wait([asyncio.wrap_future(write)], timeout=_LONGEST_WAIT)
            recorder.is_behind |= not write.done()

    def _close(self) -> Future[None] | None:
        turn, self.turn = self.turn, None
        return turn.close() if turn else None


def _is_success(reply: aiohttp.ClientResponse) -> bool:
    return 200 <= reply.status < 300
