"""Serves `app.py`: its static files, and the job runner that lives as long as it does."""

import asyncio
import runpy
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from importlib.util import find_spec
from pathlib import Path

import streamlit as st
import uvicorn
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from streamlit import config

from cairn.logs import start_logging
from cairn.paths import app_folder
from cairn.ui.canvas.component import STATIC_FOLDER, static_path
from cairn.ui.sign_in import require_safe
from cairn.workspace.workspace import process_context


def run_server(
    host: str, port: int, on_ready: Callable[[], None], *, with_secrets: bool = True
) -> None:
    """Under uvicorn, which answers keep-alive API calls far faster than `streamlit run` does."""
    app = runpy.run_path(str(app_folder() / "app.py"))["app"]
    flags: dict[str, object] = {"server.address": host, "server.port": port}
    if not with_secrets:  # they can turn sign-in on, and set any environment variable
        flags["secrets.files"] = []
    config.get_config_options(force_reparse=True, options_from_flags=flags)
    prepare()
    on_ready()
    uvicorn.run(app, host=host, port=port, log_level="warning", timeout_graceful_shutdown=3)


def prepare() -> None:
    """Whatever can refuse a start does so here, before the port opens."""
    st.secrets.load_if_toml_exists()  # puts models' keys in the environment, for jobs and the API
    require_safe(config.get_option("server.address"))
    start_logging()
    process_context()


def static_routes() -> list[Mount]:
    """vis-network comes from the installed pyvis, so no page asks another host for it."""
    pyvis = find_spec("pyvis")  # importing it would load IPython
    assert pyvis and pyvis.origin
    return [
        Mount("/vis", StaticFiles(directory=Path(pyvis.origin).parent / "lib" / "vis-9.1.2")),
        Mount(static_path(), StaticFiles(directory=STATIC_FOLDER)),
    ]


@asynccontextmanager
async def run_jobs() -> AsyncIterator[None]:
    def start() -> None:
        from cairn.workspace.jobs.job_runner import JobRunner  # DBOS is slow to load

        running.enter_context(JobRunner(process_context().database))

    running = ExitStack()
    await asyncio.to_thread(start)  # DBOS must not boot on the event loop
    try:
        yield
    finally:
        await asyncio.to_thread(running.close)
