"""Puts the pages, the API and the job runner on one port: `streamlit run app.py`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module

import streamlit as st
from starlette.middleware import Middleware
from starlette.routing import Mount
from starlette.types import ASGIApp

from cairn.api.guard import Guard
from cairn.ui.deferred_start import DeferredStart
from cairn.ui.frame import run_page
from cairn.ui.server import prepare, run_jobs, static_routes
from cairn.ui.sign_in import has_sign_in
from cairn.ui.sign_in_routes import SignInRoutes
from cairn.ui.widgets import show_refusal

PAGES = ("Home", "Editor", "Review", "Evolution", "Runs", "Playground", "Goals", "Settings")


@asynccontextmanager
async def api_and_jobs() -> AsyncIterator[ASGIApp]:
    for module in ("cairn.api.app", "scipy.stats"):  # before threads race to load them
        await asyncio.to_thread(import_module, module)  # too slow for the event loop
    from cairn.api.app import create_api, serving

    api = await asyncio.to_thread(create_api, has_sign_in=has_sign_in)
    async with run_jobs(), serving(api):
        yield api


deferred_start = DeferredStart(api_and_jobs)


def main() -> None:
    with deferred_start.page():
        # No icons: Streamlit would make one the favicon, and fetch it from another host.
        run_page([st.Page(f"pages/{title.lower()}.py", title=title) for title in PAGES])


@asynccontextmanager
async def lifespan(_app: object) -> AsyncIterator[None]:
    prepare()
    async with deferred_start.running():
        yield


# Streamlit looks for this very assignment. Given a callable, it cannot run a page without `main`.
app = st.App(
    main,
    lifespan=lifespan,
    on_script_error=show_refusal,
    routes=[Mount("/api", deferred_start), *static_routes()],
    middleware=[Middleware(Guard, has_sign_in), Middleware(SignInRoutes)],
)
