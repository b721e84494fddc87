import secrets
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

import httpx2
import pytest
from playwright.sync_api import expect

from cairn.paths import app_folder
from cairn.records.team import TeamRole
from cairn.workspace.graphs import drafts
from cairn.workspace.project import configure
from cairn.workspace.team import audit, members
from tests.browser.driver import Visitor
from tests.browser.provider import Provider
from tests.servers import CAIRN, Server, free_port
from tests.workspace.helpers import SKELETON, SOUND, propose


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    server = Server(folder / "cairn.db", env={"CAIRN_ADMINS": "admin@example.com"}, cwd=folder)
    with Provider() as provider:
        (folder / ".streamlit").mkdir()
        (folder / ".streamlit" / "secrets.toml").write_text(f"""
            [auth]
            redirect_uri = "{server.url}/oauth2callback"
            cookie_secret = "{secrets.token_hex()}"
            client_id = "cairn"
            client_secret = "any"
            server_metadata_url = "{provider.url}/.well-known/openid-configuration"
        """)
        with server:
            yield server


@contextmanager
def signed_in(browser, server, who, path="", verified=True, **query):
    with Visitor(browser, server) as visitor:
        visitor.open(path, **query)
        assert visitor.page.locator(".cairn-canvas").count() == 0
        visitor.click("Sign in")
        visitor.page.get_by_label("Email").fill(who)
        visitor.page.get_by_label("Verified").set_checked(verified)
        visitor.click("Authorize")
        visitor.page.locator("h1.cairn-heading").wait_for()
        visitor.settle()
        yield visitor
        visitor.check_nothing_went_wrong()


def test_a_team_signs_in_and_each_can_do_what_their_role_allows(browser, server):
    project = server.user_context.create("Refunds")
    propose(project, SKELETON)
    configure(project, project.settings().model_copy(update={"second_person": True}))
    members.set_role(project, "viewer@example.com", TeamRole.VIEWER)
    number = propose(replace(project, person="admin@example.com"), SOUND)
    deep_link = {"path": "proposal", "project": "Refunds", "proposal": number}

    with signed_in(browser, server, "admin@example.com", **deep_link) as admin:
        admin.sees("needs another person to approve it")
        expect(admin.page.get_by_role("button", name="Approve")).to_be_disabled()
        admin.open("settings", project="Refunds", view="Team")
        admin.page.get_by_label("Email address").fill("Reviewer@example.com")
        admin.page.get_by_role("combobox").nth(1).click()
        admin.click("Reviewer: also", "option")
        admin.click("Give role")
        admin.sees("reviewer@example.com")
        admin.settle()
        admin.page.get_by_label("Token name").fill("Support agent")
        admin.page.get_by_role("button", name="Issue token").dblclick(delay=40)
        admin.settle()
        token = admin.page.get_by_test_id("stCode").inner_text().strip()
        assert len(members.tokens(project)) == 1
        live = f"{server.url}/api/projects/Refunds/live"
        assert httpx2.get(live).status_code == 401
        assert httpx2.get(live, headers={"Authorization": f"Bearer {token}"}).status_code == 200

    with signed_in(browser, server, "viewer@example.com", **deep_link) as viewer:
        expect(viewer.page.get_by_role("button", name="Reject")).to_be_disabled()
        for title in ("Evolution", "Runs", "Playground", "Goals", "Settings", "Editor"):
            viewer.go(title)
            assert viewer.page.get_by_test_id("stAlertContentError").count() == 0
        viewer.sees("This is the live graph")

    with signed_in(browser, server, "reviewer@example.com") as reviewer:
        reviewer.click("1 proposal to review", "link")
        reviewer.click(f"Proposal {number}", "link")
        reviewer.page.get_by_label("Reason (needed").fill("Matches the policy")
        reviewer.page.get_by_role("button", name="Approve", exact=True).click()
        reviewer.sees("Approved by reviewer@example.com")
        reviewer.open("review", project="Refunds", view="History")
        with reviewer.page.expect_download() as started:
            reviewer.click("Export all")
        assert started.value.path().read_bytes() == audit.as_csv(project).encode()
        for cookies in ({}, {"_streamlit_user": "made.up.value"}):
            assert httpx2.get(started.value.url, cookies=cookies).status_code == 401


def test_a_sign_out_holds_in_other_tabs_and_for_the_old_cookie(browser, server):
    project = server.user_context.create("Tabs")
    propose(project, SKELETON)
    with signed_in(browser, server, "admin@example.com", "editor", project="Tabs") as admin:
        editor, canvas, cookies = admin.page, admin.canvas, admin.context.cookies()
        admin.page = admin.context.new_page()
        admin.open("review", project="Tabs", view="History")
        with admin.page.expect_download() as started:
            admin.click("Export all")
        jar = {cookie["name"]: cookie["value"] for cookie in cookies}
        admin.click("· admin")
        admin.click("Sign out")
        expect(admin.page.get_by_role("button", name="Sign in")).to_be_visible()
        assert httpx2.get(started.value.url, cookies=jar).status_code == 401

        admin.page = editor
        editor.mouse.dblclick(*canvas.spot(0.15, 0.5))
        admin.sees("You have signed out")
        draft = drafts.get(replace(project, person="admin@example.com"))
        assert len(draft.graph.nodes) == len(SKELETON.nodes)

        admin.context.add_cookies(cookies)
        admin.open("editor", project="Tabs")
        admin.click("Sign in")
        admin.page.get_by_label("Email").fill("admin@example.com")
        admin.click("Authorize")
        expect(admin.page.locator("h1.cairn-heading")).to_have_text("Editor")


def test_a_failed_sign_in_says_so(browser, server):
    with Visitor(browser, server) as visitor:
        visitor.open()
        visitor.click("Sign in")
        visitor.click("Cancel")
        visitor.sees("it was cancelled")
        visitor.open("oauth2callback", code="old", state="old")
        visitor.sees("the attempt expired")
        visitor.open("oauth2callback")
        assert visitor.page.get_by_test_id("stAlertContentError").count() == 0


@pytest.mark.parametrize(
    ("who", "verified", "told"),
    [
        ("stranger@example.org", True, "Ask an admin to add"),
        ("admin@example.com", False, "no verified email address"),
    ],
)
def test_an_outsider_who_signs_in_sees_no_project(browser, server, who, verified, told):
    server.user_context.create(name := f"Secret {len(who)}")
    with signed_in(browser, server, who, "runs", verified, project=name) as outsider:
        outsider.sees(told)
        assert "Secret" not in outsider.page.inner_text("body")


@pytest.mark.parametrize(
    "command",
    [
        (*CAIRN, "serve", "--host", "127.0.0.2", "--port"),
        (
            sys.executable,
            "-m",
            "streamlit",
            "run",
            "app.py",
            "--server.address=127.0.0.2",
            "--server.port",
        ),
    ],
    ids=["cairn", "streamlit"],
)
def test_with_no_sign_in_it_will_not_start_on_another_address(command):
    """This address counts as another, and yet a failure here would open nothing to the network."""
    done = subprocess.run(
        [*command, str(free_port())], cwd=app_folder(), capture_output=True, text=True, timeout=120
    )
    assert "No sign-in is set up" in done.stderr
    assert done.returncode
