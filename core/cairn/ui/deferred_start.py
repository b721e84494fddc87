"""Starts the API and the job runner just after the first page, which needs neither."""

import asyncio
import logging
import signal
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import (
    AbstractAsyncContextManager,
    AsyncExitStack,
    asynccontextmanager,
    contextmanager,
    nullcontext,
)

from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Receive, Scope, Send

_SECONDS_FOR_A_VISITOR = 5
_log = logging.getLogger(__name__)


class DeferredStart:
    """Stands in for the API. A request starts it at once, and waits until all is ready."""

    def __init__(self, start: Callable[[], AbstractAsyncContextManager[ASGIApp]]) -> None:
        self._start = start
        self._wanted = threading.Event()
        # Two threads that import one package at once can see it half made.
        self._importing = threading.Lock()
        self._is_leaving = False
        self._api: asyncio.Task[ASGIApp | None]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not self._api.done():
            self._wanted.set()
        if api := await asyncio.shield(self._api):
            await api(scope, receive, send)

    @property
    def routes(self) -> list[BaseRoute]:
        """Starlette looks here, through the mount, when the API builds a link to itself."""
        return getattr(self._api.result(), "routes", []) if self._api.done() else []

    @contextmanager
    def page(self) -> Iterator[None]:
        with nullcontext() if self._api.done() else self._importing:
            try:
                yield
            finally:
                self._wanted.set()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as started:
            self._api = asyncio.create_task(self._start_when_wanted(started))
            try:
                yield
            finally:
                self._is_leaving = True
                self._wanted.set()
                await self._api

    async def _start_when_wanted(self, started: AsyncExitStack) -> ASGIApp | None:
        await asyncio.to_thread(self._wanted.wait, _SECONDS_FOR_A_VISITOR)
        if self._is_leaving:
            return None
        await asyncio.to_thread(self._importing.acquire)
        try:
            return await started.enter_async_context(self._start())
        except Exception:
            _log.exception("The API and the job runner could not start, so Cairn stops.")
            signal.raise_signal(signal.SIGTERM)
            return None
        finally:
            self._importing.release()
