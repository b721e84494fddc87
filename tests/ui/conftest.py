import json
import shutil
from functools import partial

import pytest
import streamlit as st
from streamlit.runtime.context import ContextProxy
from streamlit.runtime.pages_manager import PagesManager

from cairn.paths import app_folder
from cairn.ui.canvas import component
from cairn.workspace.workspace import process_context
from tests.builders import project_with, shop_runs
from tests.ui.driver import CANVAS, Page

# AppTest cannot run an st.App, so this stands in for `main` in app.py.
SCRIPT = """
import streamlit as st
from cairn.ui.frame import run_page

names = "home editor review evolution runs playground goals settings".split()
run_page([st.Page(f"pages/{name}.py") for name in names])
"""


@pytest.fixture
def visit(user_context, tmp_path, monkeypatch):
    """visit("review", view="History") opens that address, in a new session."""

    def mount(name, data=None, **_options):
        if name == "canvas":
            st.session_state[CANVAS] = json.loads(data["text"])
        return {}

    shutil.copytree(app_folder() / "pages", tmp_path / "pages")
    (script := tmp_path / "main.py").write_text(SCRIPT)
    # Or Streamlit would run the pages by themselves, without the script.
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    monkeypatch.setattr(component, "_component", lambda name, sheet: partial(mount, name))
    monkeypatch.setattr(ContextProxy, "cookies", {})
    process_context.cache_clear()
    yield partial(Page, script)
    process_context().database.close()
    process_context.cache_clear()


@pytest.fixture
def shop(user_context):
    """A project with runs and no graph."""
    return project_with(user_context, shop_runs())
