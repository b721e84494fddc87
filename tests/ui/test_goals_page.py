"""The Goals page's logic, with no browser."""

from datetime import UTC, date, datetime, time, timedelta

import pytest
from streamlit.runtime.context import ContextProxy
from streamlit.testing.v1 import AppTest

from cairn.errors import OutageError
from cairn.goals.model import GoalStatus, LinkType
from cairn.records.team import TeamRole
from cairn.ui.goals import page
from cairn.ui.goals import state as tab_state
from cairn.ui.goals.scene import goal_scene
from cairn.ui.goals.state import GoalsTabState
from cairn.workspace.goals import agent_goals, editing, examples, sleeping, state
from cairn.workspace.team import members
from tests.builders import project_with, run
from tests.goals.support import editor_with, link, slept


@pytest.fixture(autouse=True)
def in_berlin_in_winter(monkeypatch):
    monkeypatch.setattr(ContextProxy, "timezone", "Europe/Berlin")
    monkeypatch.setattr(ContextProxy, "timezone_offset", -60)
    monkeypatch.setattr(page, "show_canvas", lambda *_given, **_options: None)


@pytest.fixture
def project(user_context):
    editing.write(project := user_context.create("shop"), "ship", description="Ship")
    return project


def script(project):
    from cairn.ui.goals.page import goals_page

    goals_page(project)


class Page:
    def __init__(self, project, panel="Ranking"):
        self.app = AppTest.from_function(script, args=[project], default_timeout=120).run()
        self.set("Panel", panel)

    def widget(self, label):
        assert not self.app.exception
        return next(each for each in self.app if getattr(each, "label", "").startswith(label))

    def set(self, label, value):
        self.widget(label).set_value(value).run()
        assert not self.app.exception

    def click(self, label):
        self.set(label, True)

    @property
    def text(self):
        bodies = (getattr(getattr(each, "proto", None), "body", "") for each in self.app)
        return " ".join(bodies).replace("\\", "")


def ship(project):
    return state.stored(project).graph.by_id["ship"]


def test_the_ranking_shows_deadlines_nearest_first(project):
    for name, hours in (("Far", 43 * 24), ("Soon", 22), ("Late", -3)):
        due = datetime.now(UTC) + timedelta(hours=hours)
        editing.write(project, name, description=name, deadline=due)
    text = Page(project).text
    order = ["1. Late", "Overdue by 3 hours", "2. Soon", "in 22 hours", "3. Far", "in 43 days"]
    assert sorted(order, key=text.index) == order


def test_a_date_alone_is_saved_as_the_end_of_that_day_in_its_own_season(project):
    details = Page(project, "Details")
    details.set("Deadline", date(2040, 7, 15))
    assert ship(project).deadline == datetime(2040, 7, 15, 21, 59, tzinfo=UTC)
    details.set("Time (CEST)", time(17))
    assert ship(project).deadline == datetime(2040, 7, 15, 15, tzinfo=UTC)
    assert "15 Jul 2040, 17:00" in Page(project).text
    details.set("Deadline", date(2041, 1, 15))
    assert ship(project).deadline == datetime(2041, 1, 15, 16, tzinfo=UTC)
    details.click("No deadline")
    assert ship(project).deadline is None


def test_a_horizon_can_be_chosen_and_given_back(project):
    details = Page(project, "Details")
    for chosen, stored in (("medium", "medium"), ("", None)):
        details.set("Horizon", chosen)
        assert ship(project).horizon == stored


def test_a_preview_offers_nothing_that_saves(project):
    shown = Page(project)
    shown.set("Preview a future day", datetime.now(UTC).date() + timedelta(days=40))
    assert [toggle.disabled for toggle in shown.app.toggle] == [True, True]
    for panel in ("Ranking", "Details", "Suggestions", "Sleep", "Recall"):
        shown.set("Panel", panel)
        assert [button.label for button in shown.app.button] == ["Back to today"]
    shown.click("Back to today")
    assert ship(project).status == "active"


def test_an_empty_page_says_what_to_do_and_offers_examples(user_context):
    shown = Page(user_context.create("empty"))
    assert "Double-click the canvas to add a goal" in shown.text
    assert {"Product", "Game"} < {button.label for button in shown.app.button}
    for panel in ("Details", "Affect", "Trade-offs"):
        shown.set("Panel", panel)
        assert "There are no goals yet" in shown.text


def test_each_field_is_saved_and_a_refused_one_is_explained(project):
    details = Page(project, "Details")
    details.set("Description", "<b>Ship</b> it")
    details.set("Feasibility", 0.9)
    details.set("Description", " ")
    assert "The goal was not saved" in details.app.error[0].value
    assert (ship(project).description, ship(project).feasibility) == ("<b>Ship</b> it", 0.9)
    assert "&lt;b&gt;Ship&lt;/b&gt; it" in Page(project).text


def test_a_posted_status_is_locked_until_it_is_no_longer_followed(project):
    editing.post_statuses(project, {"ship": GoalStatus.BLOCKED})
    details = Page(project, "Details")
    assert details.widget("Status").disabled
    details.click("Stop following")
    details.click("Complete")
    assert ship(project).status == "completed"


def test_a_viewer_can_change_nothing(user_context, project):
    members.set_role(project, "viewer@example.com", TeamRole.VIEWER)
    shown = Page(user_context.for_member("viewer@example.com").open("shop"), "Sleep")
    assert all(each.disabled for each in (shown.widget("Sleep now"), *shown.app.toggle))
    shown.set("Panel", "Details")
    shown.click("Complete")
    assert (len(shown.app.error), ship(project).status) == (1, "active")


def test_sleep_reports_a_merge_which_can_be_undone(user_context):
    shown = Page(game := examples.create(user_context, "game"))
    shown.click("Sleep now")
    assert "Merged into “Find the blacksmith shop”" in shown.text
    shown.set("Panel", "Details")
    shown.set("Goal", "smith-shop")
    shown.click("Undo the merge")
    assert "smith-store" in state.stored(game).graph.by_id


@pytest.mark.parametrize(("button", "derived"), [("Keep it", [False]), ("Dismiss", [])])
def test_a_recognized_goal_is_shown_with_its_evidence_and_decided(user_context, button, derived):
    sleeping.sleep(assistant := examples.create(user_context, "assistant"))
    shown = Page(assistant, "Suggestions")
    assert "Can I cook salmon from frozen?" in shown.text
    shown.click(button)
    assert "Nothing to decide" in shown.text
    assert [goal.derived for goal in state.stored(assistant).graph.goals[4:]] == derived


def test_blocks_and_trade_offs_name_the_goal_to_work_on(user_context):
    shown = Page(examples.create(user_context, "product"), "Blocked")
    assert "Waits for “Hire a backend engineer”, which is active" in shown.text
    shown.set("Panel", "Trade-offs")
    shown.set("What would it cost", "ship")
    assert "the work goes into “Hire a backend engineer”" in shown.text
    shown.set("Panel", "Affect")
    assert "It is blocked, and brings **frustration**" in shown.text


def test_recall_takes_a_note_once_and_marks_what_agents_do_not_see(user_context, project):
    project_with(user_context, [run("pack", task="Ship order 7", split="train")])
    shown = Page(project, "Recall")
    assert "not shown to agents" in shown.text
    shown.widget("What happened?").set_value("Ship the samples first")
    shown.click("Add it")
    shown.click("Add it")
    assert [each.text for each in agent_goals.recall(project, "", None, 5)] == [
        "Ship the samples first"
    ]


def test_a_gesture_counts_once_and_one_that_the_database_missed_waits(project, monkeypatch):
    def unreachable(*_given):
        raise OutageError("The database does not answer.")

    tab = GoalsTabState(project)
    add = {"kind": "add", "id": "g", "node": "hire", "name": "Hire", "after": "ship"}
    with monkeypatch.context() as outage:
        outage.setattr(tab_state, "edit", unreachable)
        tab.receive({"id": "m", "gestures": [add]})
    assert tab.for_canvas()["acknowledged"]["gestures"] == []
    for _ in range(2):
        tab.receive({"id": "m", "gestures": [add]})
    assert state.stored(project).graph.links == (link("ship decomposes-into hire"),)
    tab.receive({"id": "n", "gestures": [{"kind": "undo", "id": "u"}]})
    assert list(state.stored(project).graph.by_id) == ["ship"]


def test_a_refused_cycle_is_drawn_but_not_stored(project):
    tab = GoalsTabState(project, link_type=LinkType.REQUIRES)
    add = {"kind": "add", "id": "1", "node": "hire", "name": "Hire", "after": "ship"}
    back = {"kind": "connect", "id": "2", "source": "hire", "target": "ship"}
    tab.receive({"id": "m", "gestures": [add, back]})
    assert "That would make a cycle" in tab.refusal
    editor = slept(editor_with("ship requires hire"))
    scene, links = goal_scene(tab, editor.graph(), editor)
    assert "✕ requires" in [mark.badge for mark in scene.marks.values()]
    assert (*links.values(),) == state.stored(project).graph.links == (link("ship requires hire"),)


def test_a_shared_sub_goal_is_folded_away_only_with_its_last_parent(project):
    editor = slept(editor_with("a decomposes-into c", "b decomposes-into c"))
    for folded, shown in (({"a"}, "abc"), ({"a", "b"}, "ab")):
        scene, _ = goal_scene(GoalsTabState(project, folded=folded), editor.graph(), editor)
        assert {node.id for node in scene.graph.nodes} == set(shown)
