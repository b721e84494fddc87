from playwright.sync_api import expect

from cairn.formats.graphs.catalog import WRITERS
from cairn.graph.checks import CONFIRM
from cairn.graph.edits import diff
from cairn.models.choice import Role
from cairn.workspace.graphs import drafts
from cairn.workspace.team import models
from tests.formats.graphs.support import AWKWARD, arrows, awkward_graph, read
from tests.formats.graphs.test_combining import SIGNAL
from tests.model_server import Fault, ModelServer


def open_dialog(visitor, project, title):
    visitor.open("editor", project=project.name)
    visitor.click(title)
    return visitor.page.get_by_role("dialog")


def upload(dialog, name, text):
    file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    dialog.locator("input[type=file]").set_input_files(file)


def test_a_paste_is_previewed_and_becomes_the_draft(visitor, server):
    project = server.user_context.create("pasting")
    dialog = open_dialog(visitor, project, "Import")
    visitor.click("Paste", "tab")
    field = dialog.get_by_role("textbox")
    field.fill("sequenceDiagram\nA->>B: hi")
    visitor.click("Preview")
    visitor.sees("is a Mermaid sequence diagram")
    expect(field).to_have_value("sequenceDiagram\nA->>B: hi")
    field.fill(
        'graph TD\nsubgraph s ["**Desk** #lt;img src=x#gt;"]\nPay --> Ship\nend\nclick Pay x'
    )
    visitor.click("Preview")
    visitor.sees("the click actions of: “Pay”")
    expect(dialog.locator(".cairn-canvas")).to_have_attribute("data-nodes", "3")
    visitor.click("Use as my draft")
    expect(dialog).to_have_count(0)
    graph = drafts.get(project).graph
    assert arrows(graph) == {"Start -> Pay", "Pay -> Ship"}
    assert graph.node_by_id["Pay"].group == "**Desk** <img src=x>"


def test_a_second_file_is_added_joined_and_confirmed(visitor, server):
    project = server.user_context.create("adding")
    drafts.take_graph(project, before := read(SIGNAL).graph)
    dialog = open_dialog(visitor, project, "Import")
    upload(dialog, "data.txt", "1. Run Path 1 first\n2. Wait until **<b>noon</b>**\n3. Skip step 2")
    visitor.sees("“Run Path 1 first” in “Data” leads to “Path 1: No signal”")
    visitor.sees("“Wait until <b>noon</b>”")
    visitor.settle()
    dialog.get_by_text("That is right").first.click()
    visitor.settle()
    dialog.get_by_role("button", name="Add to my draft").dblclick()
    expect(dialog).to_have_count(0)
    graph = drafts.get(project).graph
    assert "remove" not in {edit.action for edit in diff(before, graph)}
    assert {node.group for node in graph.nodes} == {"", "Data", "Path 1: No signal"}
    assert "Run Path 1 first -> Path 1: No signal" in arrows(graph)
    assert [node.name for node in graph.nodes if CONFIRM in node.metadata] == ["Skip step 2"]


def test_a_document_is_drafted_by_its_outline_until_the_model_answers(visitor, server):
    project = server.user_context.create("drafting")
    chart = {"steps": [{"name": "Count coins", "kind": "action", "passage": 2}], "links": []}
    with ModelServer(Fault(429), chart) as model:
        models.choose(project, Role.REFINER, model.choice())
        dialog = open_dialog(visitor, project, "Import")
        upload(dialog, "till.md", "## Cash\n- Count the coins\n\n## Card\n- Check the slip\n")
        visitor.sees("over its rate limit")
        visitor.sees("5 nodes and 4 edges")
        visitor.settle()
        visitor.click("Ask the model again")
        visitor.sees("2 nodes and 1 edge")
        visitor.settle()
        dialog.get_by_text("Where each part comes from").click()
        visitor.sees("till.md, line 2 gives the step “Count coins”: “Count the coins”")
        visitor.click("Use as my draft")
        expect(dialog).to_have_count(0)
    assert len(model.requests) == 2
    assert arrows(drafts.get(project).graph) == {"Start -> Count coins"}


def test_every_export_downloads_and_the_html_works_alone(visitor, server, tmp_path):
    project, page = server.user_context.create("exporting"), visitor.page
    drafts.take_graph(project, awkward_graph())
    dialog = open_dialog(visitor, project, "Export")
    for writer in WRITERS.values():
        with page.expect_download() as download:
            dialog.get_by_role("button", name=writer.title).click()
        download.value.save_as(tmp_path / download.value.suggested_filename)
    assert read((tmp_path / "exporting.mmd").read_bytes()).graph == awkward_graph()
    requests = []
    page.goto("about:blank")
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "exporting.html").as_uri())
    assert page.locator("option").all_text_contents()[1:] == AWKWARD
    page.get_by_label("Go to a step").select_option("2")
    expect(page.locator("#facts dd").first).to_have_text(AWKWARD[2])
    above = page.evaluate("network.canvasToDOM(network.getPosition(1))")
    page.mouse.click(above["x"], above["y"])
    expect(page.locator("#facts dd").first).to_have_text(AWKWARD[1])
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
