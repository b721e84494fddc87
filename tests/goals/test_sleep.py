import pytest
from pytest import approx

from cairn.goals import editing
from cairn.goals.editor import ForbiddenCycleError
from cairn.goals.merging import unmerge
from cairn.goals.model import GoalStatus
from cairn.goals.sleep import consolidate
from cairn.goals.sources import PostedStatuses, Sources, WrittenDecompositions
from cairn.goals.suggestions import answer, suggestions
from tests.goals.support import NOW, day, editor_with, happened, link, slept

DERIVED = {"derived": True}
FAR = {"horizon": "aspirational", "resolution": "high"}


def affect(goal):
    return approx((goal.pleasure, goal.arousal, goal.dominance))


@pytest.mark.parametrize(
    "links",
    [
        ["a requires b", "b requires c", "c requires a"],
        ["a blocks b", "b blocks a"],
        ["a requires b", "a blocks b"],
        ["a decomposes-into b", "b decomposes-into a"],
        ["a requires a"],
    ],
)
def test_a_forbidden_cycle_is_refused_with_its_links(links):
    with pytest.raises(ForbiddenCycleError, match="“Goal a”") as refusal:
        editor_with(*links)
    assert set(refusal.value.links) == set(map(link, links))


@pytest.mark.parametrize(
    "links",
    [
        ["a requires b", "b blocks a"],
        ["a enables b", "b enables a"],
        ["a contributes-to b", "b contributes-to a"],
    ],
)
def test_other_loops_are_allowed(links):
    assert list(editor_with(*links).links) == list(map(link, links))


@pytest.mark.parametrize(
    ("horizon", "days_left", "floor", "urgency"),
    [
        ("immediate", 1 / 24, 0, 0.75),
        ("short", 0.5, 0, 0.5),
        ("medium", 3.5, 0.8, 0.8),
        ("long", 3, 0, 0.9),
        ("aspirational", 73, 0, 0.8),
        ("short", 9, 0, 0),
        ("short", -9, 0, 1),
        (None, 7, 0, 0.5),
        (None, 22 / 24, 0, 0.884211),
        (None, 43, 0, 0.14),
        (None, 43, 0.3, 0.3),
        (None, -1, 0, 1),
    ],
)
def test_urgency_follows_the_deadline(horizon, days_left, floor, urgency):
    start = editor_with(a={"horizon": horizon, "deadline": day(days_left), "urgency": floor})
    assert slept(start).goals["a"].pressure == approx(urgency)


@pytest.mark.parametrize("days_later", [0, 0.5, 6, 29])
def test_with_no_horizon_the_nearer_deadline_ranks_first(days_later):
    days = [4000, 400, 366, 364, 43, 31, 29, 8, 6, 1.1, 22 / 24, 0.2, 0.1, -1, -2]
    start = slept(editor_with(**{str(left): {"deadline": day(left)} for left in days}))
    ranking = slept(start, days_later).graph().ranking
    assert [goal.id for goal in ranking] == [str(left) for left in reversed(days)]
    assert {goal.horizon for goal in ranking} == {None}


def test_a_deadline_set_after_a_sleep_is_on_the_same_curve():
    state = slept(editor_with(a={}))
    editing.write(state, "a", deadline=day(7))
    assert slept(state).goals["a"].pressure == 0.5


def test_with_no_horizon_a_deadline_within_a_year_keeps_a_goal_awake():
    later = slept(editor_with(a={"deadline": day(300)}, b={"deadline": day(500)}), 31)
    assert [goal.status for goal in later] == ["active", "dormant"]
    assert slept(later, 140).goals["b"].status == "active"


def test_priority_is_the_sum_of_four_terms():
    assert slept(editor_with(a={"urgency": 0.9, "feasibility": 0.7})).goals["a"].priority == 0.535
    goals = slept(editor_with("c enables a", "d contributes-to a", "d contributes-to b")).goals
    assert [goals[each].importance for each in "abc"] == [1, 0.5, 0]
    assert goals["a"].priority == approx(0.1 + 0.125 + 0.3)


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        ("active", (0.2, 0.4, 0.3)),
        ("blocked", (-0.6, 0.55, -0.3)),
        ("completed", (0.6, 0.2, 0.5)),
        ("dormant", (0, -0.3, 0)),
        ("abandoned", (-0.2, -0.2, -0.1)),
    ],
)
def test_resting_affect(status, expected):
    assert affect(slept(editor_with(a={"status": status, "urgency": 0.5})).goals["a"]) == expected


def test_frustration_deepens_with_importance_and_satisfaction_fades():
    start = editor_with("x blocks a", "x blocks b", "x contributes-to b", c={"status": "completed"})
    goals = slept(start, 3).goals
    assert (goals["a"].pleasure, goals["b"].pleasure, goals["c"].pleasure) == (-0.4, -0.5, 0.3)


def test_outcomes_tell_active_goals_apart():
    events = [happened("won", outcome=1, goals=["a"]), happened("lost", outcome=0, goals=["c"])]
    ranking = slept(editor_with(c={}, b={}, a={}), 0, events).graph().ranking
    assert [goal.id for goal in ranking] == ["a", "b", "c"]
    assert ranking[2].pleasure < 0.2 < ranking[0].pleasure
    assert ranking[2].dominance < 0.3 < ranking[0].dominance


def test_pruning_spares_what_is_written_completed_needed_or_visited():
    parts = ["stale", "mine", "done", "awaited", "helper", "visited", "holder", "shared"]
    start = editor_with(
        *(f"far decomposes-into {part}" for part in parts),
        *("stale decomposes-into deep", "holder decomposes-into written"),
        *("other requires awaited", "helper enables other", "other decomposes-into shared"),
        far=FAR,
        **dict.fromkeys([*parts, "deep"], DERIVED)
        | {"mine": {}, "done": {"status": "completed"} | DERIVED},
    )
    visit = [happened("looked", 20, goals=["visited"])]
    assert slept(start, 29, visit).goals.keys() == start.goals.keys()
    after = slept(start, 31, visit)
    assert start.goals.keys() - after.goals.keys() == {"stale", "deep"}
    assert after.goals["far"].resolution == "medium"


@pytest.mark.parametrize("parent", [FAR | {"urgency": 0.71}, {"horizon": "medium"}])
def test_urgent_or_near_goals_keep_their_detail(parent):
    assert "b" in slept(editor_with("a decomposes-into b", a=parent, b=DERIVED), 99).goals


def test_only_an_open_urgent_coarse_goal_expands_and_only_once():
    kinds = {
        "a": {"urgency": 0.71},
        "b": {"urgency": 0.7},
        "c": {"urgency": 1, "status": "completed"},
        "d": {"urgency": 1, "resolution": "high"},
    }
    library = WrittenDecompositions({f"Goal {each}": ["One", "Two", "one"] for each in kinds})
    after = slept(editor_with(**kinds), sources=Sources(library))
    assert after.goals.keys() - kinds.keys() == after.parts("a").keys() == {"a.one", "a.two"}
    assert slept(editor_with(**kinds)).goals.keys() == kinds.keys()


def twins(first, second, *links, derived=True):
    return editor_with(
        "p decomposes-into x",
        "q decomposes-into y",
        *links,
        x={"description": first, "derived": derived},
        y={"description": second, "derived": True, "deadline": day(40)},
    )


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Find the blacksmith shop", "find the blacksmith store"),
        ("Write the unit tests", "Write the unit test."),
    ],
)
def test_derived_twins_merge_and_can_be_parted_for_good(first, second):
    start = twins(first, second, "y requires z")
    merged = slept(start)
    assert "y" not in merged.goals
    assert merged.goals["x"].deadline == day(40)
    assert {*map(link, ["x contributes-to p", "x contributes-to q", "x requires z"])} < {
        *merged.links
    }
    unmerge(merged, "y")
    parted = slept(merged)
    assert parted.links.keys() == start.links.keys()
    assert (parted.goals["x"].deadline, parted.goals["x"].status) == (None, "active")
    assert suggestions(parted) == []


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Book a flight to Paris", "Book a flight to Prague"),
        ("book a flight to paris", "book a flight to prague"),
        ("Pay invoice 1041", "Pay invoice 1042"),
        ("Pay the invoice", "Pay the invoice 1042"),
        ("Enable nightly backups", "Disable nightly backups"),
        ("Turn the nightly backups on", "Turn the nightly backups off"),
        ("Do restart the server", "Do not restart the server"),
        ("Fly from Rome to Riga", "Fly from Riga to Rome"),
        ("Port it to C++", "Port it to C#"),
        ("Test plan A today", "Test plan today"),
    ],
)
def test_look_alikes_are_neither_merged_nor_suggested(first, second):
    after = slept(twins(first, second))
    assert len(after.goals) == 4
    assert suggestions(after) == []


def test_a_merge_that_would_make_a_cycle_is_left_out():
    assert "y" in slept(twins("Buy rope", "Buy rope", "x requires z", "z requires y")).goals


@pytest.mark.parametrize(
    ("first", "derived"), [("Find the blacksmith shop", False), ("Find the blacksmith", True)]
)
def test_a_persons_goal_or_a_doubtful_pair_is_only_offered(first, derived):
    after = slept(twins(first, "find the blacksmith store", derived=derived))
    [offer] = suggestions(after)
    answer(after, offer.key, accept=True)
    assert (after.goals["x"].derived, after.goals["x"].aliases) == (derived, ("y",))


@pytest.mark.parametrize("ending", ["completed", "abandoned"])
def test_a_goal_is_blocked_until_all_that_it_waits_for_has_ended(ending):
    state = slept(editor_with("a requires b", "c blocks a"))
    for blocker, expected in (("b", "blocked"), ("c", "active")):
        editing.write(state, blocker, status=ending)
        state = slept(state)
        assert state.goals["a"].status == expected


def test_a_neglected_goal_sleeps_until_work_or_its_deadline_wakes_it():
    start = editor_with(a={}, b={"urgency": 0.1}, c={"deadline": day(60), "horizon": "medium"})
    later = slept(start, 31)
    assert [goal.status for goal in later] == ["dormant", "active", "dormant"]
    woken = slept(later, 55, [happened("back at it", 54, goals=["a"])])
    assert [goal.status for goal in woken] == ["active"] * 3


def test_the_outside_source_has_the_last_word_and_frees_what_waits_in_the_same_pass():
    posted = PostedStatuses(
        {"b": GoalStatus.COMPLETED, "c": GoalStatus.ACTIVE, "gone": GoalStatus.ACTIVE}
    )
    start = slept(editor_with("a requires b", "c requires d"))
    result = consolidate(start.graph(), [], NOW, Sources(status=posted))
    statuses = [(c.step, c.goal, c.what) for c in result.changes if c.step in ("sync", "revise")]
    assert statuses == [
        ("sync", "b", "Active → completed"),
        ("sync", "c", "Blocked → active"),
        ("revise", "a", "Blocked → active"),
    ]


COOKING = ["How do I cook rice?", "Cooking oil for high heat?", "Can I cook frozen fish?"]


def test_a_recurring_topic_is_recognized_once_and_not_again_when_dismissed():
    events = [happened(text) for text in COOKING]
    after = slept(editor_with(), 0, events)
    [goal] = after
    assert (goal.description, goal.origin, goal.horizon) == (
        "Help with cooking",
        "experience",
        "medium",
    )
    events += [happened(f"{text} Again!", 1) for text in COOKING * 2]
    assert len(slept(after, 1, events).goals) == 1
    answer(after, suggestions(after)[0].key, accept=False)
    assert slept(after, 1, events).goals == {}


@pytest.mark.parametrize(
    "events",
    [
        [happened(text) for text in [*COOKING[:2], "Thanks!", "Thanks a lot", "Thanks, bye"]],
        [happened(COOKING[0], id=str(n)) for n in range(5)],
        [happened(text, -15) for text in COOKING],
        [happened(text, private=True) for text in COOKING],
        [happened(text) for text in [*COOKING, *(f"topic{n}" for n in range(60))]],
    ],
)
def test_chatter_repeats_and_old_private_or_rare_topics_are_no_goal(events):
    assert slept(editor_with(), 0, events).goals == {}


@pytest.mark.parametrize("who", ["Kowalski", "Mrs. Kowalski", "kowalski@mail.org", "ann_kowalski"])
def test_a_customer_who_keeps_writing_is_no_goal(who):
    texts = [f"Refund {who}", f"This is {who} again", f"Cancel it for {who}"]
    events = [happened(text, is_run=True) for text in [*texts, *COOKING]]
    assert [goal.description for goal in slept(editor_with(), 0, events)] == ["Help with cooking"]
