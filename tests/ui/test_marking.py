"""The Outcomes tab."""

import pytest
from streamlit.testing.v1 import AppTest

from cairn.ui.runs import marking
from cairn.workspace.runs import outcomes, run_records
from tests.builders import project_with, run


class Tab:
    def __init__(self, project, monkeypatch):
        def page(project):
            from cairn.ui.runs import marking

            marking.show(project)

        self.project, self.now = project, 1.0
        monkeypatch.setattr(marking, "monotonic", lambda: self.now)
        self.app = AppTest.from_function(page, args=(project,), default_timeout=120).run()

    def press(self, label, after=5.0):
        self.now += after
        next(each for each in self.app.button if each.label == label).click().run()
        assert not self.app.exception

    @property
    def shown(self):
        return next(each.value for each in self.app.caption if "split" in each.value).split(",")[0]

    @property
    def scores(self):
        return [each.score for each in run_records.page(self.project, 0, 9)]


@pytest.fixture
def tab(user_context, monkeypatch):
    logged = [run("a", None, task=f"Task {n}", split="train") for n in range(3)]
    return Tab(project_with(user_context, logged), monkeypatch)


def test_a_double_click_scores_only_the_run_that_was_shown(tab):
    tab.press("Succeeded")
    for _ in range(5):  # or a key that is held down
        tab.press("Succeeded", after=0.2)
    assert (tab.scores, tab.shown) == ([None, None, 1], "Run 2")
    tab.press("Succeeded", after=1)
    assert tab.scores == [None, 1, 1]


def test_undo_after_a_skip_takes_back_the_skip(tab):
    for label in ("Succeeded", "Skip", "Undo"):
        tab.press(label)
    assert (tab.scores, tab.shown) == ([None, None, 1], "Run 2")
    tab.press("Undo")
    assert (tab.scores, tab.shown) == ([None, None, None], "Run 3")


def test_neither_an_answer_nor_its_undo_overwrites_someone_elses(tab):
    outcomes.mark(tab.project, 3, 0.25)
    tab.press("Succeeded")
    tab.press("Failed")
    outcomes.mark(tab.project, 2, 0.5, 0)
    tab.press("Undo")
    assert tab.scores == [None, 0.5, 0.25]


def test_replacing_known_outcomes_asks_first_and_can_be_undone(tab):
    tab.press("Failed")

    def rule():
        tab.app.session_state["rule"] = True  # AppTest does not keep an expander open
        return tab.app

    rule().run()
    rule().selectbox[0].select("a").run()
    rule().run().checkbox[1].check()
    tab.press("Apply the rule")
    assert tab.scores == [None, None, 0]
    rule()
    tab.press("Replace 1 known outcome")
    assert tab.scores == [1, 1, 1]
    tab.press("Undo that change")
    assert tab.scores == [None, None, 0]
