"""From an unbound drawing to seeing where runs depart from it."""

import json

import pytest
from typer.testing import CliRunner

from cairn.cli import binding as bind_command
from cairn.cli import conformance, main
from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.formats.graphs.catalog import read_graph
from cairn.workspace.graphs import binding, drafts
from cairn.workspace.graphs.binding import Choice

DRAWING = """flowchart TD
Start --> a[Look up the user] --> b[Verify] --> c[Check the order] --> d[Apologise]
d --> e[Refund the order] --> Finish
"""


@pytest.fixture
def drawn(shop):
    drafts.take_graph(shop, read_graph(File.of("shop.mmd", DRAWING)).graph)
    return shop


def tools(project):
    return {node.id: node.tools for node in drafts.get(project).graph.nodes if node.tools}


def test_binding_then_conformance(visit, drawn):
    page = visit("editor")
    page.click("Bind tools")
    page.sees("Cairn follows a run by its calls")
    assert [tab.label for tab in page.app.tabs if "(" in tab.label] == [
        "Good matches (3)",
        "Other unbound steps (1)",
        "Tools with no step (2)",
    ]
    shown = binding.bindings(drawn, drafts.get(drawn).graph)
    assert [tool.name for tool in shown.spare_tools] == ["cancel", "set_address"]
    for _double_click in range(2):
        binding.bind_draft(drawn, shown, shown.preselected)
    assert tools(drawn) == {"a": ("find_user",), "c": ("get_order",), "e": ("refund",)}

    visit("runs", view="Conformance").sees("Once the project has a live graph")
    drafts.submit(drawn, "", "")
    page = visit("runs", view="Conformance")
    page.sees("Runs that follow the procedure", "1 step (“Apologise”)")
    options = " ".join(page.widget("Departures").options)
    assert "Skips “Verify”" in options
    assert "Calls cancel" in options


def test_a_step_that_matched_by_name_keeps_that_tool(drawn):
    shown = binding.bindings(drawn, drafts.get(drawn).graph)
    binding.bind_draft(drawn, shown, [Choice("b", "cancel")])
    assert tools(drawn) == {"b": ("verify", "cancel")}


def test_the_commands(drawn, user_context, monkeypatch):
    for module in (bind_command, conformance):
        monkeypatch.setattr(module, "user_context", lambda: user_context)

    def cairn(*arguments):
        done = CliRunner().invoke(main.app, [*arguments, "--json"])
        return done.exception if isinstance(done.exception, CairnError) else json.loads(done.stdout)

    assert "no live graph" in str(cairn("runs", "conformance", "shop"))
    drafts.submit(drawn, "", "")
    listed = cairn("graph", "bind", "shop")
    assert [step["match"] for step in listed["steps"]] == ["good", "good", "none", "good"]
    assert "No run calls" in str(cairn("graph", "bind", "shop", "--set", "d=nothing"))
    assert cairn("graph", "bind", "shop", "--accept", "--set", "Apologise=cancel")["proposal"]
    report = cairn("runs", "conformance", "shop")
    assert report["following"] == 0
    assert report["departures"][0]["sentence"] == "Calls find_user, which no step has."
