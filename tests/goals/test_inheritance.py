import pytest

from cairn.goals import editing
from cairn.goals.merging import unmerge
from cairn.goals.model import GoalStatus
from cairn.goals.sources import PostedStatuses, Sources, WrittenDecompositions
from tests.goals.support import day, editor_with, link, slept

LIBRARY = Sources(WrittenDecompositions({"Goal a": ["One", "Two"], "Goal b": ["One"]}))


def expanded(**others):
    return slept(editor_with(a={"deadline": day(1)}, **others), sources=LIBRARY)


def after(state, goal_id, **fields):
    editing.write(state, goal_id, **fields)
    return slept(state)


def statuses(state):
    return [state.goals[each].status for each in ("a.one", "a.two")]


def test_a_derived_sub_goal_is_postponed_with_its_parent():
    state = after(expanded(), "a", deadline=day(63), urgency=0.05)
    assert {(goal.deadline, goal.urgency, goal.pressure) for goal in state} == {
        (day(63), 0.05, 0.1)
    }


def test_what_a_person_set_on_a_sub_goal_stays():
    state = after(expanded(), "a.one", deadline=day(5))
    for days in (5, 9):
        state = after(state, "a", deadline=day(days), horizon="long")
    assert (state.goals["a.one"].deadline, state.goals["a.one"].horizon) == (day(5), "long")
    assert statuses(after(state, "a", status="dormant")) == ["active", "dormant"]


@pytest.mark.parametrize(
    ("parent", "part"),
    [("completed", "abandoned"), ("abandoned", "abandoned"), ("dormant", "dormant")],
)
def test_it_stops_with_its_parent_and_returns_with_it(parent, part):
    state = after(after(expanded(), "a.two", status="completed"), "a", status=parent)
    assert (statuses(state), state.graph().ranking) == ([part, "completed"], [])
    state = after(state, "a", status="active")
    assert (statuses(state), state.goals["a.one"].deadline) == (["active", "completed"], day(1))


def test_it_follows_a_posted_status_in_the_same_pass_unless_it_has_its_own():
    posted = PostedStatuses({"a": GoalStatus.COMPLETED, "a.two": GoalStatus.ACTIVE})
    assert statuses(slept(expanded(), sources=Sources(status=posted))) == ["abandoned", "active"]


def test_one_that_another_goal_waits_for_goes_on_without_the_deadline():
    state = expanded(c={})
    state.link(link("c requires a.one"))
    state = after(state, "a", status="completed")
    assert (statuses(state), state.goals["c"].status) == (["active", "abandoned"], "blocked")
    assert state.goals["a.one"].deadline is None


def test_siblings_that_wait_for_each_other_stop_together():
    state = expanded()
    state.link(link("a.two requires a.one"))
    state = after(slept(state), "a", status="completed")
    assert statuses(state) == ["abandoned", "abandoned"]
    assert statuses(after(state, "a", status="active")) == ["active", "blocked"]


def test_a_shared_one_follows_the_parent_that_is_left():
    state = expanded(b={"deadline": day(2)})
    assert (state.goals["a.one"].aliases, state.goals["a.one"].deadline) == (("b.one",), day(1))
    state = after(state, "a", status="completed")
    assert (statuses(state), state.goals["a.one"].deadline) == (["active", "abandoned"], day(2))
    unmerge(state, "b.one")
    assert [goal.id for goal in slept(state).graph().ranking] == ["b", "b.one"]


def test_one_that_a_person_reopens_or_wrote_goes_on():
    state = after(expanded(), "a.two", derived=False)
    state = after(after(state, "a", status="completed"), "a.one", status="active")
    assert (statuses(state), state.goals["a.one"].derived) == (["active", "active"], False)


def test_deleting_a_goal_abandons_what_was_derived_for_it():
    editing.delete(state := expanded(), "a")
    assert statuses(slept(state)) == ["abandoned", "abandoned"]
