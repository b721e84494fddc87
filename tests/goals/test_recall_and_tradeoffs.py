import pytest
from pytest import approx

from cairn.goals import editing
from cairn.goals.linking import link_experiences
from cairn.goals.recall import recall, worth_exploring
from cairn.goals.suggestions import answer, suggestions
from cairn.goals.tradeoffs import opportunity_cost
from tests.goals.support import editor_with, happened, slept

DORMANT = {"status": "dormant"}


def test_weights_fall_with_distance_and_are_equal_with_no_active_goal():
    links = ["a enables b", "c enables b", "c enables d"]
    memories = [happened(each, goals=[each]) for each in "abcd"] + [happened("loose")]
    found = recall(slept(editor_with(*links, **dict.fromkeys("bcd", DORMANT))), memories)
    assert {m.experience.id: m.weight for m in found} == {
        "a": 1,
        "b": 0.7,
        "c": 0.4,
        "d": 0,
        "loose": 0,
    }
    asleep = slept(editor_with(*links, **dict.fromkeys("abcd", DORMANT)))
    assert [m.score for m in recall(asleep, memories)] == [1] * 5


def test_arousal_and_the_chosen_goal_change_what_is_recalled_first():
    state = slept(editor_with(calm={}, tense={"urgency": 1}))
    memories = [happened(f"key {each}", goals=[each]) for each in ("tense", "calm")]
    assert [m.score for m in recall(state, memories)] == approx([1.2, 1])
    assert recall(state, memories, "keys", ["calm"])[0].experience.id == "key calm"
    assert recall(state, memories, "weather") == []


def test_a_text_links_to_the_goal_whose_words_it_has():
    names = {"a": "Pay invoice 1041", "b": "Pay invoice 1042", "c": "Renew the passport"}
    state = editor_with(**{key: {"description": name} for key, name in names.items()})
    texts = ["Please pay invoice 1042", "Pay invoice 7", "Renewing my passport", "A passport photo"]
    linked = link_experiences(state, map(happened, texts))
    assert {goal: [e.id for e in found] for goal, found in linked.items()} == {
        "b": [texts[0]],
        "c": [texts[2]],
    }


def test_curiosity_prefers_the_arousing_and_the_unknown():
    events = [happened(each, goals=["known"]) for each in "xy"]
    state = slept(editor_with(known={"urgency": 0.5}, calm={}, keen={"urgency": 0.5}), 0, events)
    assert [goal.id for goal, _ in worth_exploring(state, events)] == ["keen", "calm", "known"]


HARD = {"urgency": 0.8, "feasibility": 0.3}


def test_an_avoided_goal_is_flagged_and_its_memories_do_not_fade():
    events = [happened("failed", -10, outcome=0, goals=["a"]), happened("other", -10, goals=["b"])]
    state = slept(editor_with("b enables a", a=HARD), 0, events)
    recency = {m.experience.id: m.recency for m in recall(state, events)}
    assert recency["other"] < recency["failed"] == 1
    [warning] = suggestions(state)
    answer(state, warning.key, accept=True)
    assert len(state.parts("a")) == 1
    assert suggestions(slept(state, 1, events)) == []


@pytest.mark.parametrize(
    ("link", "goal", "days", "outcome"),
    [
        ("a enables b", HARD, -10, 0),
        ("b enables a", HARD | {"feasibility": 0.8}, -10, 0),
        ("b enables a", HARD | {"urgency": 0.2}, -10, 0),
        ("b enables a", HARD, -1, 0),
        ("b enables a", HARD, -10, 1),
    ],
)
def test_avoidance_needs_every_sign(link, goal, days, outcome):
    events = [happened("tried", days, outcome=outcome, goals=["a"])]
    assert not slept(editor_with(link, a=goal), 0, events).goals["a"].avoided


def test_a_completion_makes_goals_possible_unless_they_still_wait():
    state = editor_with("a enables b", "a blocks c", "a enables d", "d requires e", b=DORMANT)
    assert suggestions(state) == []
    editing.write(state, "a", status="completed")
    offers = suggestions(state := slept(state))
    assert [offer.goals[0] for offer in offers] == ["b", "c"]
    assert suggestions(slept(state, 15)) == []
    answer(state, offers[0].key, accept=True)
    answer(state, offers[1].key, accept=False)
    assert (state.goals["b"].status, suggestions(state)) == ("active", [])


def test_pursuing_a_goal_displaces_the_least_of_those_that_fit():
    urgencies = {"a": 0.9, "b": 0.6, "c": 0.3, "d": 0.1}
    goals = {key: {"urgency": urgency} for key, urgency in urgencies.items()}
    state = slept(editor_with("w requires b", "x requires c", "x requires d", **goals))

    def cost(goal, capacity):
        found = opportunity_cost(state, state.graph().ranking, goal, capacity)
        return [g.id for g in found.displaces], [g.id for g in found.delays], approx(found.cost)

    assert cost("d", 2) == (["b"], ["w"], 0.15)
    assert cost("a", 2) == (["c"], ["x"], -0.18)
    assert cost("x", 2) == (["a", "b"], ["w"], 0.33)
    assert cost("d", 4)[0] == []
