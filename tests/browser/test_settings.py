import pytest
from playwright.sync_api import expect

from cairn.models.choice import Role, Structure
from cairn.workspace.review import proposing
from tests.builders import graph
from tests.model_server import Fault, ModelServer
from tests.servers import wait_until


@pytest.mark.slow
def test_a_model_is_tested_turned_on_and_words_the_advice(visitor, server):
    project, page = server.user_context.create("worded"), visitor.page
    proposing.propose(project, graph("start>verify>end"), "First")
    with ModelServer(Fault(401), "OK", Fault(500), {"total": 5}, "Verify the user.") as model:
        visitor.open("settings", project=project.name, view="Models")
        page.get_by_label("Base URL").fill(model.url)
        page.get_by_label("Model name").fill("small")
        visitor.click("Test connection")
        visitor.sees("refused the key")
        assert project.settings().models == {}

        page.get_by_label("Key", exact=True).fill("sk-typed")
        visitor.click("Test connection")
        visitor.sees("It gives valid JSON")
        visitor.settle()
        expect(page.get_by_label("Key", exact=True)).to_have_value("")
        assert "sk-typed" not in page.content()
        assert project.settings().models[Role.GUIDANCE].structure is Structure.TOOL

        visitor.click("Guidance", "tab")
        page.get_by_text("Let the guidance model word").click()
        visitor.click("Save")
        wait_until(lambda: project.settings().guide.use_model)
        expect(page.get_by_test_id("stToast")).to_be_visible()
        visitor.settle()
        visitor.go("Playground")
        visitor.sees("Verify the user.")
        visitor.sees("tokens to make")
    assert model.headers[-1]["Authorization"] == "Bearer sk-typed"
    visitor.open("settings", project=project.name, view="Models")
    visitor.click("Forget the key")
    visitor.sees("No key is set")


@pytest.mark.slow
def test_project_settings_and_the_ways_to_connect(visitor, server):
    project, page = server.user_context.create("connected"), visitor.page
    visitor.open("settings", project=project.name)
    page.get_by_label("Lowest score").fill("0.8")
    page.get_by_text("Approve passed rounds").click()
    visitor.click("Save")
    wait_until(lambda: project.settings().auto_approve)
    assert project.settings().success_mark == 0.8
    visitor.sees("Saved")
    visitor.settle()

    visitor.click("Connect", "tab")
    visitor.sees(f"cairn.Client('{server.url}').guide('connected')")
    page.get_by_text("Proxy", exact=True).click()
    page.get_by_label("Base URL").fill("http://127.0.0.1:1/v1")
    visitor.click("Save")
    wait_until(lambda: project.settings().models.get(Role.UPSTREAM))
    page.goto(f"{server.url}/api/docs")
    visitor.sees("OpenAI-compatible proxy")
