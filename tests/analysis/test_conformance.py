import random

import pytest

from cairn.analysis.conformance.departures import conformance
from cairn.graph.edits import apply, update
from cairn.graph.model import Graph
from cairn.guidance.routes import Routes
from cairn.runs.model import Run
from tests.builders import graph, run
from tests.guidance.test_sections import joined


def bound(*paths, talk=()):
    """A node `test_2` has the tool `test`."""
    drawn = graph(*paths)
    steps = [node for node in drawn.nodes if node.is_step and node.id not in talk]
    return apply(drawn, [update(node, tools=(node.id.split("_")[0],)) for node in steps])


LINE = bound("start>find>verify>pay>close>end")


def departures(drawn, tools):
    return [each.sentence for each in conformance(drawn, [run(tools)], 1).departures]


@pytest.mark.parametrize(
    ("tools", "expected"),
    [
        ("find verify pay close", []),
        ("find find verify! verify pay close", []),
        ("find pay close", ["Skips “verify”."]),
        ("find verify! pay close", ["Skips “verify”."]),
        ("find verify peek pay close", ["Calls peek, which no step has."]),
        ("find pay close verify", ["Does “verify” out of order."]),
        ("find verify pay find close", ["Calls find where the procedure does not ask for it."]),
        ("find verify", ["Stops after “verify”, where the procedure goes on to “pay”."]),
        ("", ["Ends without a step on any of the procedure's paths."]),
    ],
)
def test_each_departure_is_told_once(tools, expected):
    assert departures(LINE, tools) == expected


def test_steps_that_share_a_tool_are_told_apart_by_what_follows():
    drawn = bound("start>test_1>mend>end", "start>test_2>swap>end")
    assert departures(drawn, "test swap") == departures(drawn, "test mend") == []


def test_a_joined_section_leads_back_only_to_its_caller():
    assert departures(joined(), "try_mail ping reconnect retry_mail") == []
    assert departures(joined(), "ping reconnect") == []
    assert departures(joined(), "try_mail ping reconnect retry_print")


def test_a_step_that_no_log_can_show_is_not_counted_as_skipped():
    drawn = bound("start>find>greet>pay>thank>end", talk=["greet", "thank"])
    found = conformance(drawn, [run("find pay")], 1)
    assert (found.following.hits, [n.id for n in found.unseen]) == (1, ["greet", "thank"])


def test_the_users_steps_count_only_where_logs_have_the_users_calls():
    drawn = apply(LINE, [update(LINE.node_by_id["verify"], actor="user")])
    assert departures(drawn, "find pay close") == []
    whole = run("find verify pay close")
    seen = Run(steps=[s.model_copy(update={"actor": "user"}) for s in whole.steps])
    assert conformance(drawn, [seen, run("find pay close")], 1).following.hits == 1


def test_a_prerequisite_may_be_done_off_the_path_but_must_come_first():
    drawn = bound("start>find>pay>end", "pay needs verify")
    assert departures(drawn, "verify find pay") == departures(drawn, "find verify pay") == []
    assert departures(drawn, "find pay verify") == ["Does “pay” without “verify” before it."]


def test_it_counts_runs_and_how_they_ended():
    runs = [run("find verify pay close")] * 5 + [run("find peek verify pay close")]
    runs += [run("find pay close", score) for score in (0, 0, 1, None)]
    found = conformance(LINE, runs, 1)
    skip, _ = found.departures
    assert (str(found.following), found.following_known_tools.hits) == ("5 of 10 (50%)", 6)
    assert (str(skip.success), str(skip.otherwise)) == ("1 of 3 (33%)", "6 of 6 (100%)")
    assert [at for _, at in skip.examples] == [1] * 4
    assert (found.in_place.hits, found.in_place.of) == (36, 37)


@pytest.mark.parametrize("seed", range(20))
def test_every_walk_through_a_graph_follows_it(seed):
    chance = random.Random(seed)
    names = [f"{chance.choice('abc')}_{n}" for n in range(12)]
    drawn: Graph = bound(*(">".join(["start", *chance.sample(names, 5), "end"]) for _ in range(5)))
    routes, at, tools = Routes(drawn), "start", []
    while at := chance.choice([*routes.options(at)]):
        tools.append(at[0])
    assert departures(drawn, " ".join(tools)) == []
    assert departures(drawn, " ".join([*tools, "z"])) == ["Calls z, which no step has."]
