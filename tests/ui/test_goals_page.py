"""The Goals page's logic, with no browser."""

from datetime import UTC, date, datetime, time, timedelta

import pytest
from streamlit.runtime.context import ContextProxy
from streamlit.testing.v1 import AppTest

from cairn.ui.goals import page
from cairn.workspace.goals import editing, state


@pytest.fixture(autouse=True)
def in_berlin_in_winter(monkeypatch):
    monkeypatch.setattr(ContextProxy, "timezone", "Europe/Berlin")
    monkeypatch.setattr(ContextProxy, "timezone_offset", -60)
    monkeypatch.setattr(page, "show_canvas", lambda *_given, **_options: None)


@pytest.fixture
def project(desk):
    editing.write(project := desk.create("shop"), "ship", description="Ship")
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
