from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.formats.graphs.support import arrows, kinds, offered, read


@given(
    st.lists(st.sampled_from(["Pay", "Ship 2.5 kg", "退款", "Say <hi>", "=1+1"]), min_size=2),
    st.sampled_from(["{}. ", "{}) ", "({}) ", "Step {}: ", "STEP {} - ", "1. ", " {}.\t", "{}、"]),
    st.sampled_from(["\n", "\n\n", ".\r\n"]),
    st.sampled_from(["", "Refunds\n\n", "# Refunds\n", "Do this:\n"]),
)
def test_a_list_is_a_chain_however_it_is_typed(steps, mark, ending, title):
    text = "".join(f"{mark.format(n)}{step}{ending}" for n, step in enumerate(steps, 1))
    graph = read(title + text).graph
    assert [node.name for node in graph.nodes] == steps
    assert [(e.source, e.target) for e in graph.edges] == list(pairwise(graph.node_by_id))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "1. Ask\n2. Check it. If it fails, go back to step 1.\n3. Ship",
            {"Ask -> Check it", "Check it -it fails-> Ask", "Check it -otherwise-> Ship"},
        ),
        (
            "1. Ask\n2. If it is late, apologize\n3. Ship",
            {"Ask -it is late-> Apologize", "Apologize -> Ship", "Ask -otherwise-> Ship"},
        ),
        (
            "1. Ask\n2. If paid, go to step 4\n3. Bill\n4. Ship",
            {"Ask -> Paid?", "Paid? -paid-> Ship", "Paid? -otherwise-> Bill", "Bill -> Ship"},
        ),
        (
            "1. Paid?\n   - Yes: go to 3\n   - No: send a bill and go to step 1\n2. Wait\n3. Ship",
            {
                "Paid? -Yes-> Ship",
                "Paid? -No-> Send a bill",
                "Send a bill -> Paid?",
                "Wait -> Ship",
            },
        ),
        (
            "1. Ask. If paid, ship it; otherwise, stop.\n2. Log",
            {"Ask -paid-> Ship it", "Ask -otherwise-> End", "Ship it -> Log"},
        ),
        (
            "1. Pack\n  a. Wrap\n  b. Seal\n2. Ship\n2.1 Weigh",
            {"Pack -> Wrap", "Wrap -> Seal", "Seal -> Ship", "Ship -> Weigh"},
        ),
        ("1. Verify\nAsk for the email.\n2. Pay", {"Verify -> Pay"}),
        ("1. Go to 5 shops\n2. Pay", {"Go to 5 shops -> Pay"}),
    ],
)
def test_words_make_branches_and_jumps(text, expected):
    assert arrows(read(text).graph) == expected


def test_details_stay_with_their_step_and_the_rest_is_listed():
    result = read(
        "For shop staff\n\n1. Find the order. Be quick\n   about it.\n   - Old ones are archived\n"
        "2. Is it paid?\n   - If not, go to step 9\n"
    )
    assert kinds(result.graph) == {
        "Find the order": "action",
        "Is it paid?": "reasoning",
        "Go to step 9": "action",
        "End": "state",
    }
    assert result.graph.nodes[0].description == (
        "Find the order. Be quick about it.\nOld ones are archived"
    )
    assert result.warnings == ("Left out, as they belong to no step: “For shop staff” (line 1).",)
    assert [(doubt.where, doubt.reading) for doubt in result.doubts] == [
        ("line 7", "Kept as a step, as this text has no step 9.")
    ]
    assert (result.completed.start.name, offered(result.completed)) == ("Start", ["Find the order"])
