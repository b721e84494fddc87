"""Puts the pages, the API and the job runner on one port: `streamlit run app.py`."""

import streamlit as st
from starlette.routing import Mount

from cairn.api.app import create_api
from cairn.ui.frame import run_page
from cairn.ui.server import run_jobs, static_routes

PAGES = ("Home", "Editor", "Review", "Evolution", "Runs")


def main() -> None:
    # No icons: Streamlit would make one the favicon, and fetch it from another host.
    run_page([st.Page(f"pages/{title.lower()}.py", title=title) for title in PAGES])


# Streamlit looks for this very assignment. Given a callable, it cannot run a page without `main`.
app = st.App(main, lifespan=run_jobs, routes=[Mount("/api", create_api()), *static_routes()])
