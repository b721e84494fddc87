"""Deleting from the Runs page."""

from streamlit.testing.v1 import AppTest

from cairn.workspace.graphs import live
from tests.builders import project_with, run
from tests.workspace.helpers import SOUND, reworded


def page(project):
    from cairn.ui.runs import deleting
    from cairn.workspace.runs.run_search import RunFilter

    deleting.delete_button(project, "Delete", RunFilter(text="ann@example.com"))


def test_it_shows_what_goes_and_what_stays_before_it_asks(user_context):
    project = project_with(
        user_context, [run("a", task=f"I am {n}@example.com") for n in ("ann", "joann")]
    )
    live.publish_first(project, reworded(SOUND, guidance="Be kind to ann@example.com"), "First")
    app = AppTest.from_function(page, args=(project,), default_timeout=120).run()
    app.button[0].click().run()
    (listed,) = (each.proto.body for each in app.get("html"))
    assert ("Run 1: I am ann@example.com" in listed, "joann" in listed) == (True, False)
    assert app.caption[0].value.startswith("This keeps 1 run")
    assert app.checkbox[0].label == "Also blank the text in version 1"
    assert [each.label for each in app.button] == ["Delete", "Delete 1 run for good"]
