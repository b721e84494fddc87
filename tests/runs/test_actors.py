import pytest

from cairn.runs.model import Step


@pytest.mark.parametrize(
    ("written", "actor"),
    [("Agent", "agent"), ("ASSISTANT ", "agent"), ("Customer", "user"), ("Planner", "Planner")],
)
def test_the_two_sides_have_one_spelling(written, actor):
    assert Step(text="Done", actor=written).actor == actor
