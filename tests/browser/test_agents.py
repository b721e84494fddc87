from playwright.sync_api import expect

from cairn.formats.graphs.catalog import read_graph
from cairn.graph.edits import update
from cairn.paths import app_folder
from cairn.workspace import examples
from cairn.workspace.evolution import agents, comparing, evolutions
from cairn.workspace.graphs import drafts, live
from cairn.workspace.review import proposing
from tests.servers import wait_until

SHIPPED_TASKS = app_folder() / "data" / "refund-desk" / "tasks.csv"
FLAWED, SOUND = (
    read_graph(examples.file_of("refund-desk", f"{name}.json")).graph
    for name in ("flawed", "sound")
)


def desk_project(visitor, name, graph):
    project = visitor.server.user_context.create(name)
    proposing.propose(project, graph, "Start")
    return project


def type_in(visitor, label, number):
    field = visitor.page.get_by_label(label).locator("visible=true").first
    field.fill(str(number))
    field.press("Tab")
    visitor.settle()


def open_tab(visitor, name):
    visitor.click(name, "tab")
    expect(visitor.page.get_by_role("tab", name=name)).to_have_attribute("aria-selected", "true")
    visitor.settle()


def test_an_agent_is_set_up_evolved_within_a_budget_and_compared(visitor):
    page, project = visitor.page, desk_project(visitor, "desk", FLAWED)
    drafts.change(project, lambda draft: draft.edit([update(FLAWED.nodes[1], label="Mine")]))
    visitor.open("evolution", project="desk")
    visitor.sees("Or give it an agent to run")

    open_tab(visitor, "Agent and tasks")
    upload = {"name": "tasks.csv", "mimeType": "text/csv", "buffer": SHIPPED_TASKS.read_bytes()}
    page.locator("input[type=file]").set_input_files(upload)
    visitor.sees("tasks.csv")
    visitor.click("Import tasks")
    visitor.sees("1,000 tasks: 600 train, 200 validation and 200 test")
    visitor.settle()
    visitor.choose("What runs the tasks", "The environment “refund-desk”")
    type_in(visitor, "Training runs a batch", 240)
    page.get_by_role("button", name="Save", exact=True).click()
    wait_until(lambda: agents.setup(project).agent == "refund-desk")
    visitor.settle()

    open_tab(visitor, "Evolutions")
    visitor.sees("Your draft has 1 unpublished edit. Evolution starts from the live version")
    type_in(visitor, "Rounds, at most", 1)
    visitor.sees("It costs at most 1,520 runs and 0 model calls")
    type_in(visitor, "Budget in runs", 400)
    visitor.sees("It costs at most 400 runs")
    page.get_by_text("Make passed rounds live").click()
    visitor.settle()
    visitor.click("Start evolution")
    (started,) = wait_until(lambda: evolutions.every(project))
    wait_until(lambda: not evolutions.get(project, started.id).is_running)
    for text in ("Spent 400 runs", "Validation score (simulated)", "Passed the gate"):
        visitor.sees(text)
    assert "verify_identity" in live.version(project).graph.node_by_id

    open_tab(visitor, "Compare")
    type_in(visitor, "Tasks, at most", 20)
    visitor.sees("It costs at most 40 runs")
    page.get_by_role("button", name="Compare").click()
    for text in ("Score (simulated, 20 tasks, 90% interval)", "Steps a run", "Tokens a run"):
        visitor.sees(text)
    none, advised = comparing.every(project)[0].results
    visitor.sees(f"{advised.name}: +{100 * (advised.score.mean - none.score.mean):.1f} points")
