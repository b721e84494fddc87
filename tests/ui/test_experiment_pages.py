import pytest

from cairn.workspace.experiments import autopilot, control_group, experiments
from cairn.workspace.graphs import live
from cairn.workspace.review import proposing
from tests.experimenting import BASE, guide_of, play, reworded_proposal

pytestmark = pytest.mark.usefixtures("seeded_arms")


@pytest.fixture
def shop(user_context):
    project = user_context.create("shop")
    proposing.propose(project, BASE, "First")
    return project


def test_a_reviewer_follows_an_experiment_to_its_approval(visit, shop):
    proposal = reworded_proposal(shop)
    page = visit("proposal", proposal=proposal)
    page.click("Try on real traffic")
    page.sees("A gain of 10 points typically shows after", "cannot say how many days")

    number = experiments.start(shop, proposal)
    page = visit()
    page.follow(f"Experiment {number} is running")
    page.sees("No verdict yet")
    page.click("Approve for all runs")
    assert "needs a reason" in page.errors
    page.set("Share of runs", 0.5)
    page.click("Change the share")
    play(guide_of(shop), 60, live=0, candidate=1)
    page.run()
    page.sees("Better: runs that got it", "(production,", "Failed calls a run")
    assert "Stop" not in page.buttons
    page.click("Approve for all runs")
    assert live.version(shop).number == 2
    visit("proposal", proposal=proposal).sees("Its verdict comes from an experiment")
    visit("review", view="History").sees("Its share goes from 10% to 50%", "Better, after")


def test_a_stopped_experiment_says_who_stopped_it(visit, shop):
    page = visit("experiment", experiment=experiments.start(shop, reworded_proposal(shop)))
    page.click("Stop")
    page.sees("Stopped by Local user before a verdict")
    assert "has no experiment 9" in visit("experiment", experiment=9).errors


def test_the_control_group_leads_home_and_autopilot_has_a_switch(visit, shop):
    page = visit("review")
    page.open_tab("view", "Experiments")
    page.set("Runs with no advice", 0.2)
    page.click("Save")
    assert control_group.get(shop).share == 0.2
    page.fill("Most cycles", 2)
    page.click("Turn on")
    page.sees("Autopilot is on", "waits for 200 more runs")
    page.click("Turn off")
    assert (autopilot.status(shop).is_on, autopilot.status(shop).settings.cycles) == (False, 2)
    play(guide_of(shop), 120, live=1, control=0)
    visit().sees("With Cairn, and without", "Advice helps: +100.0 points, 90% interval")
