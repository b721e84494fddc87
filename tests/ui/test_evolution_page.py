import pytest

from cairn.formats.files import File
from cairn.formats.graphs.catalog import read_graph
from cairn.paths import app_folder
from cairn.workspace import examples
from cairn.workspace.evolution import agents, comparing, evolutions
from cairn.workspace.graphs import drafts
from cairn.workspace.jobs.job_runner import JobRunner
from cairn.workspace.review import reviewing
from tests.servers import wait_until
from tests.workspace.helpers import SKELETON, SOUND, evolve, live_graph, propose

TASKS = app_folder() / "data" / "refund-desk" / "tasks.csv"


def desk_graph(name):
    return read_graph(examples.file_of("refund-desk", f"{name}.json")).graph


@pytest.fixture
def desk(user_context):
    """A project with an agent and tasks, and no graph."""
    project = user_context.create("desk")
    agents.import_tasks(user_context, "desk", File.of("tasks.csv", TASKS.read_bytes()))
    agents.set_up(project, agent="refund-desk", runs_a_batch=240)
    return project


def test_with_no_runs_and_no_agent_it_says_what_is_missing(visit, user_context):
    user_context.create("empty")
    page = visit("evolution")
    page.sees("Or give it an agent to run")
    assert "Start evolution" not in page.buttons
    page.open_tab("view", "Compare")
    page.sees("A comparison needs a graph, an agent and its tasks")


def test_an_evolution_is_started_past_a_draft_and_cancelled(visit, shop):
    propose(shop, SKELETON)
    drafts.take_graph(shop, SOUND)
    page = visit("evolution")
    page.sees("Evolution starts from the live version")
    page.set("Rounds, at most", 3)
    page.click("Start evolution")
    assert [each.most_rounds for each in evolutions.every(shop)] == [3]
    assert len(page.app.progress) == 1
    page.click("Cancel")
    page.sees("Cancelled by Local user")
    assert not evolutions.get(shop, 1).is_running


def test_a_finished_evolution_lists_its_rounds_which_lead_to_their_proposals(visit, shop):
    propose(shop, SKELETON)
    evolution = evolve(shop, 1)
    page = visit("evolution")
    page.sees("Review 1 proposal", evolution.effect_on_test, "the test tasks once")
    assert "Validation score (replay)" in page.app.get("plotly_chart")[0].proto.spec
    page.follow("Round 1")
    assert page.title == "Proposal 1"
    page.sees("Round 1 of evolution 1")


def test_tasks_are_imported_and_an_agent_is_chosen(visit, user_context):
    project = user_context.create("desk")
    page = visit("evolution")
    page.open_tab("view", "Agent and tasks")
    page.fill("JSON Lines", ("tasks.csv", TASKS.read_bytes(), "text/csv"))
    page.click("Import tasks")
    page.sees("1,000 tasks: 600 train, 200 validation and 200 test")
    page.fill("What runs the tasks", "refund-desk")
    page.fill("Training runs a batch", 240)
    page.click("Save")
    assert (agents.setup(project).agent, agents.setup(project).runs_a_batch) == ("refund-desk", 240)


def test_a_budget_that_is_too_small_is_refused_before_anything_is_spent(visit, desk):
    propose(desk, desk_graph("flawed"))
    page = visit("evolution")
    page.set("Budget in runs", 10)
    assert "Start evolution" not in page.buttons
    assert "budget" in page.app.warning[0].value
    page.set("Budget in runs", None)
    assert "Start evolution" in page.buttons


def test_an_agent_is_evolved_within_its_budget_and_a_passed_round_goes_live(visit, desk):
    propose(desk, desk_graph("flawed"))
    page = visit("evolution")
    page.set("Rounds, at most", 1)
    page.set("Budget in runs", 800)
    page.sees("It costs at most 800 runs")
    page.click("Make passed rounds live")
    page.click("Start evolution")
    with JobRunner(desk.database):
        wait_until(lambda: not evolutions.get(desk, 1).is_running)
    page.run()
    spent = evolutions.get(desk, 1).spent.runs
    assert 0 < spent <= 800
    page.sees(f"Spent {spent} runs", "Passed the gate")
    assert "verify_identity" in live_graph(desk).node_by_id


def test_a_must_pass_task_stops_an_approval(visit, desk):
    agents.set_up(desk, agent="")  # so that the gate does not see the proposal first
    propose(desk, sound := desk_graph("sound"))
    waiting = propose(desk, desk_graph("flawed"))
    agents.set_up(desk, agent="refund-desk")
    page = visit("evolution")
    page.open_tab("view", "Agent and tasks")
    page.fill("Must-pass tasks", [t.key for t in agents.tasks(desk) if t.name.startswith("r1:")])
    page.click("Save must-pass tasks")

    page = visit("proposal", proposal=waiting)
    page.sees("Approving first runs the agent on 1 must-pass task")
    page.fill("Reason", "It is quicker")
    page.click("Approve")
    assert "breaks the must-pass task “r1: A customer" in page.errors
    page.sees("Validating runs the agent. It costs at most")
    page.click("Validate")
    page.sees("Breaks a must-pass task", "Rejected by the gate")
    assert live_graph(desk) == sound


def test_a_rejection_is_remembered_until_it_is_lifted(visit, shop):
    propose(shop, SKELETON)
    reviewing.reject(shop, propose(shop, SOUND), "Too much at once")
    page = visit("evolution")
    page.open_tab("view", "Rejection memory")
    page.sees("Rejections in force 1", "By Local user: Too much at once", "Add the step")
    page.click("Lift")
    page.sees("Rejections in force 0", "Lifted")


def test_a_comparison_says_its_cost_and_then_shows_the_measured_gain(visit, desk):
    propose(desk, desk_graph("sound"))
    page = visit("evolution")
    page.open_tab("view", "Compare")
    page.set("Tasks, at most", 20)
    page.sees("It costs at most 40 runs", "Nothing has been compared yet")
    page.click("Compare")
    none, advised = comparing.every(desk)[0].results
    page.sees(f"{advised.name}: +{100 * (advised.score.mean - none.score.mean):.1f} points")
    assert "simulated, 20 tasks" in page.app.get("plotly_chart")[0].proto.spec
