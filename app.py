"""Puts the pages, the API and the job runner on one port: `streamlit run app.py`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.middleware import Middleware
from starlette.routing import Mount

from cairn.api.app import create_api, serving
from cairn.api.guard import Guard
from cairn.ui.frame import run_page
from cairn.ui.server import run_jobs, static_routes
from cairn.ui.sign_in import Doorway, has_sign_in
from cairn.ui.widgets import show_refusal

PAGES = ("Home", "Editor", "Review", "Evolution", "Runs", "Playground", "Goals", "Settings")
api = create_api(has_sign_in=has_sign_in)


def main() -> None:
    # No icons: Streamlit would make one the favicon, and fetch it from another host.
    run_page([st.Page(f"pages/{title.lower()}.py", title=title) for title in PAGES])


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    async with run_jobs(app), serving(api):
        yield


# Streamlit looks for this very assignment. Given a callable, it cannot run a page without `main`.
app = st.App(
    main,
    lifespan=lifespan,
    on_script_error=show_refusal,
    routes=[Mount("/api", api), *static_routes()],
    middleware=[Middleware(Guard, has_sign_in), Middleware(Doorway)],
)
