from playwright.sync_api import expect

from cairn.formats.files import File
from cairn.formats.graphs.catalog import read_graph
from cairn.workspace.graphs import drafts
from tests.builders import project_with, shop_runs
from tests.ui.test_binding_pages import DRAWING, tools


def test_good_matches_are_accepted_less_one_that_is_unticked(visitor, server):
    project = project_with(server.user_context, shop_runs(), "binding")
    drafts.take_graph(project, read_graph(File.of("shop.mmd", DRAWING)).graph)
    visitor.open("editor", project=project.name)
    visitor.click("Bind tools")
    dialog = visitor.page.get_by_role("dialog")
    table = dialog.get_by_test_id("stDataFrame").first
    first_tick = table.get_by_test_id("glide-cell-0-0")
    expect(first_tick).to_have_text("true")
    visitor.settle()
    table.click(position={"x": 68, "y": 50})  # the table is one picture
    visitor.page.wait_for_timeout(1_000)  # it hands on an edit after a pause, and gives no sign
    dialog.get_by_role("button", name="Accept all").dblclick()
    visitor.sees("bound in your draft")
    assert tools(project) == {"c": ("get_order",), "e": ("refund",)}
