"""Where advice goes, and that it stays there."""

import json
from pathlib import Path

import pytest

from cairn.api.proxy.dialects import Chat, Messages, Responses
from cairn.api.proxy.model_request import PREFACE, ModelRequest
from cairn.graph.model import Graph
from cairn.graph.rules import Rule, Source
from cairn.guidance.advice import Advice
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.assignment import Draw
from cairn.records.conversations import Delivery
from cairn.workspace.experiments import control_group, experiments
from cairn.workspace.graphs import live
from cairn.workspace.project import configure
from cairn.workspace.review import proposing, reviewing
from cairn.workspace.runs import conversations
from tests.api.proxy.provider import Body, Events, obedient
from tests.api.proxy.support import (
    TASK,
    assert_each_extends_the_last,
    assert_one_advised_run,
    converse,
    stored,
    turn,
    user,
)
from tests.builders import graph
from tests.model_server import Fault, call
from tests.workspace.helpers import propose, reworded

CASES = sorted((Path(__file__).parent / "cases").glob("*.json"))


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_strict_templates_and_odd_streams_give_one_advised_run(api, upstream, path):
    case = json.loads(path.read_text())
    messages = [user(case["task"])]
    for each in case["turns"]:
        streamed = [{"choices": [choice]} for choice in each.get("stream", ())]
        whole = {"choices": [{"message": each["reply"]}]}
        upstream.answers = [Events([*streamed, "[DONE]"]) if streamed else Body(whole)]
        api.post("/v1/chat/completions", json={"messages": messages}).raise_for_status()
        sent = upstream.requests[-1]["messages"]
        assert [message["role"] for message in sent] == [message["role"] for message in messages]
        assert PREFACE in sent[-1]["content"]
        messages += [each["reply"], *each.get("then", ())]
    assert len(upstream.requests) == len(case["turns"])
    assert_each_extends_the_last(upstream.requests)
    (run,) = stored(api)
    calls = [made["function"] for message in messages for made in message.get("tool_calls", ())]
    results = [message["content"] for message in messages if message["role"] == "tool"]
    assert [(step.tool, step.arguments, step.result) for step in run.calls] == [
        (made["name"], json.loads(made["arguments"]), result)
        for made, result in zip(calls, results, strict=True)
    ]
    assert sum(bool(step.advice) for step in run.steps) == len(case["turns"])


def test_a_request_extends_the_last_on_any_server_whatever_has_changed(
    client, other, upstream, api, shop, monkeypatch
):
    said = iter(range(99))  # as a model that words advice never says the same twice
    advise = AdviceSession.advise
    monkeypatch.setattr(
        AdviceSession, "advise", lambda own: Advice(f"{advise(own).text} {next(said)}", None, (), 1)
    )
    turn(client, messages := list(TASK))
    reviewing.approve(
        shop, proposing.propose(shop, graph("start>refund>end"), "N").proposal_id, "Ok"
    )
    for each in (other, client, other):
        turn(each, messages)
    assert_each_extends_the_last(upstream.requests)
    assert_one_advised_run(api)


@pytest.mark.parametrize("dropped", ["advice", "email"])
def test_dropped_fields_stay_out_of_the_run_and_in_the_requests(
    client, other, upstream, api, shop, dropped
):
    configure(shop, shop.settings().model_copy(update={"dropped_fields": (dropped,)}))
    turn(client, messages := list(TASK))
    messages[-1]["content"] = '{"email": "ann@example.com"}'
    for each in (other, client, other):
        turn(each, messages)
        messages[-1]["content"] = "Told ann@example.com"
    assert_each_extends_the_last(upstream.requests)
    (run,) = stored(api)
    assert ("ann@" in run.model_dump_json(), bool(run.steps[0].advice)) == (
        dropped == "advice",
        dropped != "advice",
    )


def test_an_upstream_that_takes_no_advice_is_asked_twice_only_twice(client, upstream, api, shop):
    script = iter(["find_user", "get_order", "refund", "Finish"])

    def too_small(body):
        if PREFACE[:9] in json.dumps(body):
            return Fault(400, "context too long")
        return obedient({"messages": [f"1. {next(script)}"]})

    upstream.answers = [too_small]
    converse(client)
    assert (len(upstream.requests), len(stored(api)[0].steps)) == (6, 4)
    assert conversations.request_counts(shop) == {Delivery.REFUSED: 4}


def advised(dialect, *items):
    request = ModelRequest(dialect, json.dumps({dialect.field: items}).encode())
    if not request.takes_advice:
        return None
    body = request.advised({request.last.last_item: "Go"}).decode()
    return json.loads(body.replace(json.dumps(PREFACE)[1:-1], ""))[dialect.field]


def text(words, kind="text", **more):
    return {"type": kind, "text": words, **more}


def test_advice_stays_within_a_caches_breakpoint_and_before_a_reminder():
    marked, picture = {"cache_control": {"type": "ephemeral"}}, {"type": "image_url"}
    reminder = {"role": "system", "content": "It is noon."}
    assert advised(Chat(), user([text("Hi", **marked)]), reminder) == [
        user([text("Hi\n\nGo", **marked)]),
        reminder,
    ]
    assert advised(Chat(), user([picture])) == [user([picture, text("Go")])]
    assert advised(Responses(), user([text("Hi", "input_text")])) == [
        user([text("Hi\n\nGo", "input_text")])
    ]


def test_a_result_with_no_room_for_text_gets_it_beside():
    screen = {"type": "computer_call_output", "call_id": "c", "output": {"type": "screenshot"}}
    assert advised(Responses(), screen) == [screen, {"role": "developer", "content": "Go"}]
    found = {"type": "tool_result", "tool_use_id": "c", "content": [{"type": "search_result"}]}
    assert advised(Messages(), user([found])) == [user([found, text("Go")])]


def test_a_result_that_goes_to_the_models_code_is_left_alone():
    made = {"type": "tool_use", "id": "c", "name": "f", "caller": {"type": "code_execution"}}
    result = user([{"type": "tool_result", "tool_use_id": "c", "content": "{}"}])
    assert advised(Messages(), {"role": "assistant", "content": [made]}, result) is None
    output = {"type": "function_call_output", "call_id": "c", "output": "{}"}
    assert advised(Responses(), output | {"caller": {"type": "program"}}) is None


def test_a_call_that_broke_a_rule_is_warned_of_once(client, other, upstream, api, shop):
    rule = Rule(id="r", tools=("refund",), check=Source(argument="id", origin="task"))
    chain = graph("start>find_user>get_order>refund>end")
    ruled = Graph(nodes=chain.nodes, edges=chain.edges, rules=[rule])
    reviewing.approve(shop, proposing.propose(shop, ruled, "A rule").proposal_id, "Ok")
    configure(shop, shop.settings().model_copy(update={"dropped_fields": ("advice",)}))
    upstream.answers = [call("get_order"), call("refund", id="Z-9901"), call("find_user"), "Done"]
    messages = list(TASK)
    for each in (client, client, client, other):
        turn(each, messages)
    told = [request["messages"][-1]["content"] for request in upstream.requests]
    assert ["Warning about your last call" in each for each in told] == [False, False, True, False]
    assert "Z-9901" in told[2]
    assert_each_extends_the_last(upstream.requests)


@pytest.mark.parametrize("is_control", [True, False])
def test_neither_a_fork_nor_a_side_call_is_drawn_an_arm(
    client, other, upstream, api, shop, monkeypatch, is_control
):
    control_group.set_share(shop, 0.1)
    drawn = {}  # the first run gets one arm, and any other would get the opposite
    monkeypatch.setattr(
        Draw, "picks", lambda _draw, name: drawn.setdefault(name, is_control != bool(drawn))
    )
    upstream.answers = [call("find_user"), call("get_order"), call("refund"), "Done"]
    messages = converse(client)
    upstream.answers = ["Bye"]
    converse(other, messages[:4])
    converse(client, [user("Write a short title for this conversation: Refund order 17")])
    assert [bool(run.steps[-1].advice) for run in stored(api)] == [not is_control] * 2
    assert len(drawn) == 1


def test_a_run_keeps_its_candidate_on_another_server(client, other, upstream, shop, monkeypatch):
    candidate = reworded(live.version(shop).graph, edge=1, guidance="Read it twice")
    experiments.start(shop, propose(shop, candidate), 0.5)
    monkeypatch.setattr(Draw, "picks", lambda _draw, _run_id: True)
    turn(client, messages := list(TASK))
    monkeypatch.setattr(Draw, "picks", lambda _draw, _run_id: False)
    turn(other, messages)
    assert "Read it twice" in upstream.requests[-1]["messages"][-1]["content"]


def test_the_control_group_gets_no_advice_and_is_counted_apart(
    client, other, upstream, api, shop, monkeypatch
):
    control_group.set_share(shop, 0.1)
    monkeypatch.setattr(Draw, "picks", lambda _draw, _run_id: True)
    upstream.answers = [call("refund"), "Done"]
    turn(client, messages := list(TASK))
    turn(other, messages)
    assert upstream.requests[-1]["messages"] == messages[:-1]
    assert (len(stored(api)), conversations.request_counts(shop)) == (1, {Delivery.CONTROL: 2})
