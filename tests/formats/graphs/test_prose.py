"""A written step keeps its meaning, or is kept whole and marked."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cairn.graph.checks import check, require_sound
from cairn.text import words
from tests.formats.graphs.support import arrows, offered, read


def between(sentence):
    return read(f"1. Ask\n2. {sentence}\n3. Assess\n4. Pay")


@pytest.mark.parametrize(
    "ending",
    [
        " and stop.",
        ", then stop",
        ". Stop.",
        "; stop here",
        " and end the process",
        " (end)",
        ". The process ends here.",
        ". No further action is needed.",
    ],
)
@pytest.mark.parametrize(
    "form", ["2. If it has lapsed, {}\n3.", "2. Is it active?\n  - No: {}\n3."]
)
def test_nothing_follows_a_stop(form, ending):
    result = read(f"1. Ask\n{form.format(f'tell them{ending}')} Assess\n4. Pay")
    assert offered(result.graph, "Tell them") == [None]
    assert (offered(result.graph, "Ask"), result.doubts) == (["Tell them", "Assess"], ())


@pytest.mark.parametrize(
    "sentence", ["If lapsed, stop.", "Stop if lapsed", "If lapsed, do not proceed"]
)
def test_a_bare_stop_keeps_its_condition(sentence):
    assert "Lapsed? -lapsed-> End" in arrows(between(sentence).graph)


@pytest.mark.parametrize(
    "action",
    [
        "Reject the claim",
        "Stop and call Bob",
        "Escalate to Bob",
        "Hand it to a manager",
        "Tell them and close the ticket",
    ],
)
def test_a_refusal_is_read_as_an_end_and_marked(action):
    result = between(f"If lapsed, {action}")
    assert offered(result.graph, action) == [None]
    assert [doubt.reading for doubt in result.doubts] == ["Read as an end: no step follows it."]


@pytest.mark.parametrize("jump", ["If {}, go to step {}.", "\n  - {} → step {}"])
def test_one_answers_step_does_not_run_into_the_others_unmarked(jump):
    asked = f"1. Ask\n2. Is it covered? {jump.format('no', 3)} {jump.format('yes', 4)}\n"
    result = read(f"{asked}3. Reject the claim\n4. Pay")
    assert offered(result.graph, "Ask") == ["Reject the claim", "Pay"]
    assert offered(result.graph, "Reject the claim") == [None]
    assert [doubt.passage for doubt in result.doubts] == ["Reject the claim"]
    assert [d.passage for d in read(f"{asked}3. Pay\n4. Reject it").doubts] == ["Pay"]


@pytest.mark.parametrize("action", ["Cancel the order", "Send a voucher instead"])
def test_a_branch_that_may_be_an_end_goes_on_and_is_marked(action):
    result = between(f"If lapsed, {action}")
    assert offered(result.graph, action) == ["Assess"]
    assert [d.reading for d in result.doubts] == ["The procedure is read as going on after this."]


@pytest.mark.parametrize(
    "text", ["Lapsed? Reject and stop.", "Paid? Go to step 4.", "Reject it if it has lapsed. Stop."]
)
def test_a_move_that_may_hang_on_the_sentence_before_cuts_nothing_off(text):
    result = between(text)
    assert len(result.graph.edges) == 3 and offered(result.graph, "Assess") == ["Pay"]
    assert [(doubt.passage, doubt.reading[:10]) for doubt in result.doubts] == [
        (text, "Kept whole")
    ]


@pytest.mark.parametrize(
    "sentence",
    [
        "Do not go to step 4 until the photos are in",
        "Never skip to step 4",
        "Before you go to step 4, wait",
        "Only go to step 4 when it is signed",
        "You may skip to step 4",
        "Sign it and go to step 4 if it is small",
        "Go to step 3 or step 4",
        "Skip step 3 for members",
        "Reject the claim if it has lapsed",
        "When the photos arrive, look at them",
        "If it has lapsed reject the claim and stop",
        "If it is damage, return shipping or theft, call Bob",
        "If it is fire, flood or theft call Bob",
        "Call them until they answer",
        "Skip the remaining steps for members",
    ],
)
def test_an_unclear_sentence_is_kept_whole_and_marked(sentence):
    result = between(sentence)
    assert arrows(result.graph) == {f"Ask -> {sentence}", f"{sentence} -> Assess", "Assess -> Pay"}
    ((_, where, passage, _),) = (dict(doubt).values() for doubt in result.doubts)
    assert (where, passage) == ("line 2", sentence)
    assert "The import was unsure of" in check(result.completed)[0].message


@pytest.mark.parametrize(
    "condition",
    [
        "it is fire, flood, or theft",
        "it is a refund, return or swap",
        "it is over 1,000 (or, say, odd)",
    ],
)
@pytest.mark.parametrize("joint", [", ", ", then ", ": ", " then ", ", you should "])
def test_a_condition_keeps_its_commas(condition, joint):
    result = between(f"If {condition}{joint}call the assessor")
    assert f"Ask -{condition}-> Call the assessor" in arrows(result.graph)


@pytest.mark.parametrize("steps", ["2-3", "2 and 3", "2 to 3", "2–3", "2 through 3"])
@pytest.mark.parametrize("test", ["", " until all are in", " for each page", " as needed"])
def test_repeating_is_a_loop_with_a_way_out(steps, test):
    result = read(f"1. Ask\n2. Scan\n3. File\n4. Repeat steps {steps}{test}.\n5. Pay")
    assert set(offered(result.graph, "File")) == {"Scan", "Pay"}
    assert bool(result.doubts) == (not test)


@pytest.mark.parametrize(
    ("text", "after", "expected"),
    [
        (
            "1. Ask|2. If late, apologize|3. If torn, mend it|4. Log",
            "Apologize",
            {"Mend it", "Log"},
        ),
        ("1. If paid, ship it|2. Otherwise, bill them|3. Log", "Ship it", {"Log"}),
        ("1. Ask|2. If paid, ship it. Otherwise, bill them.|3. Log", "Ship it", {"Log"}),
        (
            "1. Ask|2. If paid, ship it. Otherwise, bill them.|3. Log",
            "Ask",
            {"Ship it", "Bill them"},
        ),
        (
            "1. Check it|  - Yes: ship it|  - No: bill them|2. Log",
            "Check it",
            {"Ship it", "Bill them"},
        ),
        (
            "1. Ask|2. If late, apologize|3. Test. If bad, go to 2.",
            "Test",
            {"Apologize", "Test", None},
        ),
        ("1. Ask|2. Go to step 4 if it is paid|3. Bill|4. Ship", "Ask", {"Bill", "Ship"}),
        ("1. Ask|2. If it is paid, go to step 3|3. Ship", "Ask", {"Ship", None}),
        ("1. Ask|1. If paid, go to step 4|1. Bill|1. Ship", "Ask", {"Bill", "Ship"}),
        (
            "1. Note the start and end.|2. Wait at the bus stop|3. Pay",
            "Wait at the bus stop",
            {"Pay"},
        ),
    ],
)
def test_each_condition_is_asked_where_the_text_asks_it(text, after, expected):
    assert set(offered(read(text.replace("|", "\n")).graph, after)) == expected


_FORMS = [
    "Weigh {}",
    "If {} is wet, dry {}",
    "If {}, {} or {}, wrap {} and stop. Otherwise, seal {}.",
    "Pack {}. If {} tears, go back to step 1 to fetch {}.",
    "Repeat steps 1-2 until {} fits",
    "Do not go to step 1 without {}",
    "Is {} full?\n   - Yes: continue\n   - No: fill {}. Stop.\n   - Beware of {}",
    "Otherwise, go to step 9 for {}",
    "If {} leaks:\n   - If {} is near, call {}\n   - Stop if {} refuses",
]


@given(st.lists(st.sampled_from(_FORMS), min_size=1, max_size=6))
def test_no_word_of_substance_is_lost(forms):
    text = "".join(f"{n}. {form}\n" for n, form in enumerate(["Begin here", *forms], 1))
    things = [f"zz{chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(text.count("{}"))]
    result = read(text.format(*things))
    require_sound(result.graph)
    assert set(things) <= set(words(result.model_dump_json(include={"graph", "warnings"})))
