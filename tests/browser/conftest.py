import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driver import PATIENCE, Visitor
from tests.servers import Server

# The headless shell draws pages as Chromium does, without the cost of a window around them.
PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="session")
def chromium():
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, PROGRAMS)), None)
    if not path:
        message = "Browser tests need Chromium: install it, or set CHROMIUM to its path"
        pytest.fail(message) if os.environ.get("CI") else pytest.skip(message)
    return path


@pytest.fixture(scope="module")
def browser(chromium):
    """Playwright keeps an event loop running, beside which a later test could not start DBOS."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture(scope="session")
def server(chromium, tmp_path_factory):
    """Shared by all browser tests, so each works in a project of its own."""
    with Server(tmp_path_factory.mktemp("server") / "cairn.db") as running:
        yield running


@pytest.fixture
def visitor(browser, server):
    """Fails the test on any error in the page, or a request to another host."""
    with Visitor(browser, server) as someone:
        yield someone
        someone.check_nothing_went_wrong()
