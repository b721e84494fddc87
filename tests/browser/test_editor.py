import pytest
from playwright.sync_api import expect

from cairn.graph.gestures import Move, Rename, SetFields
from cairn.graph.groups import groups_of
from cairn.workspace.graphs import drafts
from tests.builders import graph, project_with, shop_runs
from tests.servers import wait_until
from tests.workspace.helpers import propose

AWKWARD = (
    '"a" <img src=x onerror=alert(1)> **b** ![c](http://example.invalid/c.png) :smile: 🙂 退款'
)


@pytest.fixture
def project(visitor, request):
    created = project_with(visitor.server.user_context, shop_runs(), request.node.name[:90])
    propose(created, graph("start>find_user>verify>get_order", "get_order>refund"))
    visitor.open("editor", project=created.name)
    return created


def names(project):
    return sorted(node.name for node in drafts.get(project).graph.nodes)


def view(canvas):
    return canvas.read("[canvas.network.getScale(), canvas.network.getViewPosition()]")


def test_the_keyboard_deletes_undoes_and_redoes_and_the_view_stays(visitor, project):
    canvas, keyboard = visitor.canvas, visitor.page.keyboard
    whole = drafts.get(project).graph
    visitor.click("Zoom out")
    before = view(canvas), canvas.where("refund")
    canvas.click("verify")
    keyboard.down("Control")
    canvas.click("get_order")
    keyboard.up("Control")
    keyboard.press("Delete")
    canvas.saved()
    assert (names(project), len(drafts.get(project).graph.edges)) == (
        ["find_user", "refund", "start"],
        1,
    )
    keyboard.press("Control+z")
    wait_until(lambda: drafts.get(project).graph == whole)
    visitor.click("Redo")
    wait_until(lambda: len(names(project)) == 3)
    canvas.click("refund")
    visitor.click("Undo")
    wait_until(lambda: "verify" in canvas.names())
    assert canvas.read("[...canvas.selection]") == ["refund"]
    visitor.page.reload()
    assert (view(visitor.canvas), visitor.canvas.where("refund")) == before

    keyboard.down("Shift")
    (x1, y1), (x2, y2) = canvas.where("find_user"), canvas.where("verify")
    canvas.drag((x1 - 150, y1 - 25), (x2 + 150, y2 + 25))
    keyboard.up("Shift")
    visitor.sees("Delete these 3")  # the reload kept “refund” selected
    canvas.root.get_by_label("Find a node").fill("REF")
    keyboard.press("Enter")
    expect(visitor.page.get_by_label("Name", exact=True)).to_have_value("refund")


def test_fifty_quick_edits_a_reload_and_a_second_tab_lose_and_double_nothing(visitor, project):
    first, second = visitor.page, visitor.context.new_page()
    second.goto(first.url)
    second.locator(".cairn-canvas[data-nodes]").wait_for()
    for number in range(50):
        page = second if number % 5 == 0 else first
        page.locator(".cairn-stage").press("n")
        page.keyboard.insert_text(f"Quick {number:02}")
        page.keyboard.press("Enter")
        if number == 27:
            first.reload()
            first.locator(".cairn-canvas[data-nodes]").wait_for()
    for page in (first, second):
        expect(page.locator(".cairn-status")).to_have_text("Saved")
    assert [name for name in names(project) if "Quick" in name] == [
        f"Quick {n:02}" for n in range(50)
    ]


def test_edits_made_while_the_server_is_down_arrive_when_it_is_back(visitor, project):
    canvas = visitor.canvas
    canvas.add("Before", 0.15, 0.3)
    canvas.saved()
    box = visitor.page.get_by_label("What to do here")
    box.wait_for()
    visitor.server.stop(kill=True)
    try:
        box.fill("Typed in the dark")
        canvas.add("During", 0.15, 0.6)
        canvas.connect("Before", "During")
        expect(canvas.root.get_by_role("status")).to_contain_text("kept in this browser")
    finally:
        visitor.server.start()
    wait_until(lambda: len(drafts.get(project).state.edits) == 3)
    visitor.canvas.saved()
    assert len(drafts.get(project).state.undo) == 4
    assert drafts.get(project).graph.nodes[-2].description == "Typed in the dark"


def test_no_name_can_be_typed_before_the_canvas_can_keep_it(visitor, project):
    box = visitor.page.get_by_label("Name of the step")
    expect(box).to_be_enabled()
    visitor.page.route("**/vis-network.min.js", lambda route: None)  # it never arrives
    visitor.page.reload(wait_until="domcontentloaded")
    expect(box).to_be_disabled()


def test_forms_and_the_panel_need_no_canvas_and_text_stays_text(visitor, project):
    page = visitor.page
    page.get_by_label("Name of the step").fill(AWKWARD)
    page.reload()
    expect(page.get_by_label("Name of the step")).to_have_value(AWKWARD)
    page.get_by_label("Name of the step").press("Enter")
    finding = page.get_by_role("button", name="No path leads")
    expect(finding).to_be_visible()
    assert AWKWARD in finding.inner_text().replace("\u2060", "")
    finding.click()
    expect(page.get_by_label("Name", exact=True)).to_have_value(AWKWARD)
    page.get_by_label("Name", exact=True).fill("Cancel it")
    page.keyboard.press("Enter")
    wait_until(lambda: "Cancel it" in visitor.canvas.names())
    visitor.settle()
    page.get_by_role("combobox", name="Tools").click()
    page.get_by_role("option", name="calls)").first.click()
    page.keyboard.press("Escape")
    page.get_by_text("High risk").click()
    wait_until(lambda: drafts.get(project).graph.nodes[-1].high_risk)
    assert drafts.get(project).graph.nodes[-1].tools == ("cancel",)

    visitor.click("Done")
    visitor.click("Connect", "tab")
    visitor.choose("From", "get_order")
    visitor.choose("To", "Cancel it")
    visitor.click("Connect")
    page.get_by_label("Pitfalls").fill("Not once it has shipped")
    visitor.click("Evidence and advice", "tab")
    visitor.sees("Watch out: Not once it has shipped")
    visitor.sees("training runs came this way")
    visitor.sees("All checks pass")


def test_a_move_that_runs_make_is_adopted_with_one_click(visitor, project):
    visitor.page.get_by_text("Missing moves").click()
    wait_until(lambda: visitor.canvas.read("canvas.edges.some((edge) => edge.offer)"))
    visitor.canvas.click(("find_user", "get_order"), "badgeAt")
    (edit,) = wait_until(lambda: drafts.get(project).state.edits)
    assert (edit.after.source, edit.after.target) == ("find_user", "get_order")
    visitor.page.get_by_text("Traffic").click()
    wait_until(lambda: visitor.canvas.read("canvas.nodes.get('find_user').badge") == "60")
    visitor.page.get_by_role("slider").press("End")
    wait_until(lambda: visitor.canvas.read("canvas.edges.length") < 5)


def test_a_graph_of_five_thousand_nodes_is_edited_by_neighbourhood(visitor):
    project = visitor.server.user_context.create("huge")
    propose(
        project, graph(*(f"step{(n - 1) // 3}>step{n}" for n in range(1, 5_000)), "start>step0")
    )
    visitor.open("editor", project="huge")
    visitor.sees("more nodes are out of view")
    visitor.choose("Node or edge", "step4321")
    wait_until(lambda: "step4321" in visitor.canvas.names())
    visitor.canvas.rename("step4321", "Found it")
    wait_until(lambda: "Found it" in names(project))


def test_text_being_typed_survives_a_reload_and_a_change_from_elsewhere(visitor, project):
    page = visitor.page
    visitor.canvas.click("verify")
    box = page.get_by_label("What to do here")
    box.press_sequentially("Ask for ")
    drafts.make(project, [Rename(element="verify", name="Verify them")])
    expect(page.get_by_label("Name", exact=True)).to_have_value("Verify them")
    page.keyboard.type("the postcode")
    page.reload()
    expect(box).to_have_value("Ask for the postcode")
    page.get_by_label("Group", exact=True).press_sequentially("Checks")
    expect(page.locator(".cairn-status")).not_to_have_text("Saved")
    page.reload()
    wait_until(lambda: drafts.get(project).graph.node_by_id["verify"].group == "Checks")

    page.get_by_label("Name", exact=True).fill("")
    box.fill("Ask twice")
    visitor.click("Send to review")
    visitor.canvas.saved()
    node = drafts.get(project).graph.node_by_id["verify"]
    assert (node.name, node.description) == ("Verify them", "Ask twice")
    visitor.sees("Hand in your draft")
    canvas = visitor.canvas
    drafts.make(project, [Rename(element="refund", name="Pay back")])
    canvas.read("canvas.onSelect()")  # as when the person comes back from another window
    wait_until(lambda: "Pay back" in canvas.names())
    visitor.settle()
    visitor.click("Propose")
    visitor.sees("Ask twice")


def test_a_click_selects_what_it_is_on_among_steps_placed_by_hand(visitor):
    project = visitor.server.user_context.create("placed by hand")
    drawn = graph("start>a>b>c>d", "d needs start", "d>far")
    propose(project, drawn)
    column = {node.id: (0, 80 * n) for n, node in enumerate(drawn.nodes)}
    drafts.make(project, [Move(to=column | {"far": (0, 2_500)})])
    visitor.open("editor", project=project.name)
    canvas = visitor.canvas
    for ends, part, relation in (
        (("a", "b"), "middle", "LEADS_TO"),
        (("d", "start"), "labelAt", "DEPENDS_ON"),
        (("b", "c"), "middle", "LEADS_TO"),
    ):
        canvas.click(ends, part)
        assert canvas.read("[...canvas.selection]") == [f'["{ends[0]}","{relation}","{ends[1]}",0]']
    visitor.click("Fit")
    for name in "abc":
        for part in ("middle", "foot"):
            canvas.read("canvas.select([], false)")
            visitor.page.mouse.move(*canvas.where(name))
            canvas.click(name, part)
            assert canvas.read("[...canvas.selection]") == [name]
            visitor.page.keyboard.press("Escape")


def test_a_big_grouped_graph_opens_folded_and_groups_are_edited_on_the_canvas(visitor):
    project = visitor.server.user_context.create("grouped")
    drawn = graph(*(">".join(["start", *(f"{x}{n}" for n in range(20))]) for x in "ab"))
    propose(project, drawn)
    grouping = [SetFields(element=n.id, fields={"group": n.id[0].upper()}) for n in drawn.nodes[1:]]
    drafts.make(project, grouping)
    visitor.open("editor", project=project.name)
    canvas, page = visitor.canvas, visitor.page
    assert (canvas.names(), view(canvas)[0]) == ({"start", "A", "B"}, 1)
    page.mouse.dblclick(*canvas.where("A"))
    assert {"a0", "a19", "B"} <= canvas.names() and view(canvas)[0] >= 0.55
    wait_until(lambda: not canvas.read("canvas.hasJustToggled"))

    before = drafts.get(project).state.layout.centres["a1"]
    x, y = canvas.where("a1")
    canvas.drag((x, y), (x - 100, y))
    canvas.saved()
    after = drafts.get(project).state.layout.centres["a1"]
    assert after[1] == before[1] and -130 < after[0] - before[0] < -60

    visitor.open("editor", project=project.name, node="b7")
    expect(page.get_by_label("Name", exact=True)).to_have_value("b7")
    page.keyboard.down("Control")
    canvas.click("b8")
    page.keyboard.press("g")
    page.keyboard.up("Control")
    canvas.type("Pair")
    page.get_by_label("Name of the group").fill("Two")
    page.keyboard.press("Enter")
    wait_until(lambda: len(groups_of(drafts.get(project).graph).get("Two", [])) == 2)
    visitor.click("Ungroup")
    wait_until(lambda: groups_of(drafts.get(project).graph).keys() == {"A", "B"})
