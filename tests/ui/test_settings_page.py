import pytest

from cairn.models.choice import Role, Structure
from cairn.records.conversations import Delivery
from cairn.workspace.runs import conversations
from cairn.workspace.team import members
from tests.builders import graph
from tests.model_server import Fault, ModelServer
from tests.workspace.helpers import propose


@pytest.fixture
def project(user_context):
    return user_context.create("shop")


def test_the_projects_settings_are_saved(visit, project):
    page = visit("settings")
    page.fill("Lowest score", 0.8)
    page.fill("Approve passed rounds", True)
    page.click("Save")
    page.sees("Saved.")
    assert (project.settings().success_mark, project.settings().auto_approve) == (0.8, True)


def test_saving_the_guidance_form_changes_only_what_was_changed(visit, project):
    before = project.settings().guide
    page = visit("settings", view="Guidance")
    page.fill("Most characters of advice", 700)
    page.click("Save")
    assert project.settings().guide == before.model_copy(update={"budget": 700})


def test_a_model_is_tested_turned_on_and_words_the_advice(visit, project):
    propose(project, graph("start>verify>end"))
    with ModelServer(Fault(401), "OK", Fault(500), {"total": 5}, "Verify the user.") as model:
        page = visit("settings", view="Models")
        page.fill("Base URL", model.url)
        page.fill("Model name", "small")
        page.click("Test connection")
        assert "refused the key" in page.errors
        assert project.settings().models == {}

        page.fill("Key", "sk-typed")
        page.click("Test connection")
        page.sees("It gives valid JSON")
        assert page.widget("Key").value == ""
        assert "sk-typed" not in page.text + project.settings().model_dump_json()
        assert project.settings().models[Role.GUIDANCE].structure is Structure.TOOL

        page = visit("settings", view="Guidance")
        page.fill("Let the guidance model word", True)
        page.click("Save")
        visit("playground").sees("Verify the user.", "tokens to make")
    assert model.headers[-1]["Authorization"] == "Bearer sk-typed"
    page = visit("settings", view="Models")
    page.click("Forget the key")
    page.sees("No key is set")
    page.click("Remove")
    assert project.settings().models == {}


def test_a_base_url_that_is_none_saves_nothing(visit, project):
    page = visit("settings", view="Models")
    page.fill("Base URL", "my server")
    page.click("Save")
    assert "Nothing was saved" in page.errors
    assert project.settings().models == {}


def test_the_ways_to_connect_name_the_project_and_the_proxy_gets_its_server(visit, project):
    page = visit("settings", view="Connect")
    page.sees(".guide('shop')")
    for way in ("LangChain", "OpenAI Agents SDK", "JSON API", "MCP", "Proxy"):
        page.set("Connect your agent by", way)
        assert "shop" in page.app.code[0].value
    with ModelServer() as upstream:
        page.fill("Base URL", upstream.url)
        page.click("Save")
    assert project.settings().models[Role.UPSTREAM].url == upstream.url


def test_a_member_is_given_a_role_and_removed(visit, project):
    page = visit("settings", view="Team")
    page.fill("Email address", "reviewer@example.com")
    page.fill("Role", "reviewer")
    page.click("Give role")
    assert [(each.address, each.role) for each in members.members(project)] == [
        ("reviewer@example.com", "reviewer")
    ]
    page.click("Remove now")
    assert not members.members(project)


def test_a_token_is_issued_once_shown_once_and_revoked(visit, project):
    page = visit("settings", view="Team")
    page.fill("Token name", "Support agent")
    page.click("Issue token")
    page.click("Issue token")
    assert [token.name for token in members.tokens(project)] == ["Support agent"]
    secret = page.app.code[0].value
    page = visit("settings", view="Team")
    assert secret not in page.text
    page.click("Revoke for good")
    assert members.tokens(project)[0].revoked_at


def test_the_proxy_says_how_many_requests_carried_advice(visit, project):
    counts = {Delivery.ADVISED: 1_200, Delivery.REFUSED: 2, Delivery.CONTROL: 130}
    conversations.save(project, [], counts)
    page = visit("settings", view="Connect")
    page.set("Connect your agent by", "Proxy")
    page.sees("1,200 of 1,202 requests carried advice", "2 did not", "Not counted: 130 requests")
