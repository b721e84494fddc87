"""A conversation is one whole run, whatever the agent and the network do to it."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import openai
import pytest

from cairn.records.conversations import Delivery
from cairn.store.run_search import RunFilter
from cairn.workspace.graphs.local_backend import LocalBackend
from cairn.workspace.runs import conversations, deletion, outcomes, run_records
from tests import servers
from tests.api.proxy.provider import TOOLS, Body, obedient
from tests.api.proxy.support import (
    OFFERED,
    TASK,
    assert_each_extends_the_last,
    assert_one_advised_run,
    converse,
    outlines,
    stored,
    turn,
    user,
)
from tests.model_server import HANG, Fault, call

WHOLE = [*TOOLS, "It is refunded."]


@pytest.fixture
def started(monkeypatch):
    """The ids of the runs that were begun."""
    ids, start = [], LocalBackend.start
    monkeypatch.setattr(LocalBackend, "start", lambda own, id: ids.append(id) or start(own, id))
    return ids


@pytest.mark.parametrize(
    ("at", "fault", "retrier"),
    [
        (0, HANG, "sdk"),
        (1, HANG, "sdk"),
        (0, HANG, "own code"),
        (1, HANG, "elsewhere"),
        (0, Fault(500), "elsewhere"),
    ],
)
def test_a_request_that_is_tried_again_is_one_step(
    client, other, upstream, api, started, at, fault, retrier
):
    messages = list(TASK)
    upstream.answers = [obedient] * at + [fault, obedient]
    for _ in range(at):
        turn(client, messages)
    if retrier == "sdk":
        turn(client.with_options(timeout=1, max_retries=3), messages)
    else:
        with pytest.raises(openai.APIError):
            turn(client.with_options(timeout=1), messages)
        time.sleep(0.2)
    converse(other if retrier == "elsewhere" else client, messages)
    assert [assert_one_advised_run(api).id] == started
    assert_each_extends_the_last(upstream.requests)


@pytest.mark.parametrize("at", [0, 2])
def test_a_reply_that_was_lost_or_comes_late_is_replaced(client, other, upstream, api, shop, at):
    messages, again = list(TASK), {"x-stainless-retry-count": "1"}

    def late(_body):
        turn(other, messages, extra_headers=again)
        turn(other, messages)
        return call("never_made")

    for _ in range(at):
        turn(client, messages)
    upstream.answers = [call("never_made"), late, obedient]
    turn(client, list(messages))
    turn(client, list(messages), extra_headers=again)
    if at == 0:
        converse(client, messages)
    assert_one_advised_run(api)
    assert run_records.seen_tools(shop) == dict.fromkeys(TOOLS, 1)


@pytest.mark.parametrize("choice", [0, 1])
def test_the_choice_that_the_agent_takes_is_recorded(client, other, upstream, api, choice):
    def choices(body):
        made = [vars(obedient(body)), vars(call("never_made"))][:: -1 if choice else 1]
        calls = [[{"id": upstream.call_id(), "type": "function", "function": f}] for f in made]
        return Body(
            {"choices": [{"message": {"role": "assistant", "tool_calls": c}} for c in calls]}
        )

    messages, upstream.answers = list(TASK), [choices, choices, obedient]
    for each in (client, other):
        turn(each, messages, choice=choice, n=2)
    converse(client, messages)
    assert_one_advised_run(api)
    assert_each_extends_the_last(upstream.requests)


TRIMS = {
    "none": lambda messages: messages,
    "task and last exchange": lambda messages: [*messages[:2], *messages[2:][-2:]],
    "last exchange": lambda messages: messages[-2:],
    "summary": lambda messages: [user(f"So far: {len(messages)} messages"), *messages[-2:]],
    "cleared results": lambda messages: [
        *(m | {"content": "[cleared]"} if m["role"] == "tool" else m for m in messages[:-1]),
        messages[-1],
    ],
}


@pytest.mark.parametrize("ids", ["unique", "counted", "all alike"])
def test_a_trimmed_history_goes_on_with_its_run(client, other, upstream, api, ids):
    if ids != "unique":
        numbers = count(step=int(ids == "counted"))
        upstream.call_id = lambda: f"call_{next(numbers)}"
    for trim in TRIMS.values():
        turn(client, messages := list(TASK))
        for each in (client, other, client):
            before = len(sent := list(trim(messages)))
            turn(each, sent)
            messages += sent[before:]
    assert outlines(api) == [WHOLE] * len(TRIMS)
    assert {step.result for run in stored(api) for step in run.calls} == {"done"}


def test_chats_that_end_alike_stay_apart_in_a_window(client, upstream, api):
    upstream.answers = ["Noted."]
    chats = [[user("Hi")], [user("Hi")]]
    for number in range(4):
        for name, chat in zip("AB", chats, strict=True):
            turn(client, sent := chat[-3:])
            chat += [sent[-1], user(f"{name}{number}")]
    said = sorted([step.text for step in run.steps if step.actor == "user"] for run in stored(api))
    assert said == [["A0", "A1", "A2"], ["B0", "B1", "B2"]]


def test_a_reply_that_the_agent_rewrites_or_reorders_is_known(client, upstream, api):
    upstream.answers = [
        call("find_user"),
        [call("get_order"), call("refund")],
        "<think/>Done",
        "Bye",
    ]
    turn(client, messages := list(TASK))
    messages[-2]["tool_calls"][0]["id"] = messages[-1]["tool_call_id"] = "abcdefghi"
    turn(client, messages)
    both, *results = messages[-3:]
    messages[-3:] = [
        message
        for made, result in zip(both["tool_calls"], results, strict=True)
        for message in (both | {"tool_calls": [made]}, result)
    ]
    turn(client, messages)
    turn(client, [*messages[:-1], {"role": "assistant", "content": "Done"}, user("Thanks")])
    assert outlines(api) == [[*TOOLS, "Done", "Thanks", "Bye"]]
    assert [step.result for step in stored(api)[0].calls] == ["done"] * 3


def test_a_reply_that_is_continued_is_one_turn(client, upstream, api):
    upstream.answers = ["It is", " refunded.", "Bye"]
    turn(client, messages := list(TASK))
    turn(client, messages)
    turn(client, [*TASK, {"role": "assistant", "content": "It is refunded."}, user("Thanks")])
    assert outlines(api) == [["It is", " refunded.", "Thanks", "Bye"]]
    assert_each_extends_the_last(upstream.requests[:2])


def test_agents_that_open_with_the_same_fixed_exchange_have_a_run_each(client, api):
    for _ in range(3):
        converse(client, [{"role": "assistant", "content": "Hi! How can I help?"}, TASK[1]])
    assert outlines(api) == [["Hi! How can I help?", *WHOLE]] * 3


def test_going_back_replaces_the_last_request_or_else_begins_a_run(client, upstream, api):
    messages = converse(client)
    upstream.answers = ["Bye"]
    for said in ("Thanx", "Thanks"):
        converse(client, [*messages, user(said)])
    assert outlines(api) == [[*WHOLE, "Thanks", "Bye"]]
    converse(client, messages[:4])
    assert outlines(api) == [[*WHOLE, "Thanks", "Bye"], ["find_user", "Bye"]]


def test_twins_on_two_servers_never_share_a_run(client, other, upstream, api):
    upstream.answers = ["Which order?"]

    def chat(number):
        chance, messages = random.Random(number), list(TASK)
        for said in ("That one", f"Order {number}", "Bye"):
            turn(chance.choice([client, other]), messages)
            messages.append(user(said))

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(chat, range(24)))
    assert sorted(each[3] for each in outlines(api)) == sorted(f"Order {n}" for n in range(24))


@pytest.mark.parametrize("style", ["whole", "references", "chain", "conversation"])
def test_responses_are_one_run_however_they_name_their_history(client, other, api, style):
    items, more = [TASK[1]], {"conversation": "conv_1"} if style == "conversation" else {}
    for each, stream in ((client, False), (other, True), (client, True), (other, False)):
        reply = each.responses.create(model="m", stream=stream, input=items, **more)
        reply = [*reply][-1].response if stream else reply
        results = [
            {"type": "function_call_output", "call_id": item.call_id, "output": "done"}
            for item in reply.output
            if item.type == "function_call"
        ]
        named = [{"type": "item_reference", "id": item.id} for item in reply.output]
        items = {"whole": [*items, *reply.output], "references": [*items, *named]}.get(style, [])
        items += results
        more = {"previous_response_id": reply.id} if style == "chain" else more
    assert_one_advised_run(api)


@pytest.mark.parametrize("is_sent_back", [True, False])
def test_a_hosted_call_is_a_step(api, upstream, is_sent_back):
    search = {"type": "web_search_call", "id": "ws", "status": "completed", "action": {"q": "x"}}
    made = {"type": "function_call", "call_id": "c1", "name": "refund", "arguments": "{}"}
    upstream.answers = [Body({"id": "r", "output": [search, made]}), "Done"]
    result = {"type": "function_call_output", "call_id": "c1", "output": "done"}
    for items in ([TASK[1]], [TASK[1], *[search] * is_sent_back, made, result]):
        api.post("/v1/responses", json={"input": items}).raise_for_status()
    assert outlines(api) == [["web_search", "refund", "Done"]]
    assert [step.result for step in stored(api)[0].calls] == ["", "done"]


SIDE_CALLS = {
    "title": lambda _: [{"role": "system", "content": "Write a short title."}, TASK[1]],
    "title in German": lambda _: [{"role": "system", "content": "Finde einen Titel."}, TASK[1]],
    "classifier": lambda _: [user("Is this abuse? Refund order 17")],
    "summary": lambda messages: [*messages, user("Summarize this conversation.")],
    "suggestions": lambda messages: [
        {"role": "system", "content": "Guess the next question."},
        *messages[1:],
        user("Go"),
    ],
}


@pytest.mark.parametrize("named", [{}, {"X-Cairn-Run": "mine"}], ids=["unnamed", "named"])
def test_a_side_call_is_no_run_and_gets_no_advice(client, upstream, api, shop, started, named):
    messages, goes_on = list(TASK), True
    while goes_on:
        goes_on = turn(client, messages, tools=OFFERED, extra_headers=named)
        for side_call in SIDE_CALLS.values():
            turn(client, list(aside := side_call(messages)), extra_headers=named)
            assert upstream.requests[-1]["messages"] == aside
    assert [assert_one_advised_run(api).id] == started
    assert conversations.request_counts(shop) == {Delivery.ADVISED: 4, Delivery.SIDE_CALL: 20}


def test_an_agent_with_no_tools_or_no_steps_left_makes_no_side_call(client, upstream, api):
    turn(client, SIDE_CALLS["title"](None))
    turn(client, messages := list(TASK), tools=OFFERED)
    upstream.answers = ["Sorry"]
    turn(client, [*messages, user("You are out of steps. Answer now.")])
    turn(client, [user("Give the title of book 17")])
    assert outlines(api) == [["find_user", "You are out of steps. Answer now.", "Sorry"], ["Sorry"]]


def test_a_rule_fails_no_conversation_that_goes_on(client, upstream, api, shop):
    turn(client, working := list(TASK))
    upstream.answers = ["Which order?", "Tell me the order.", "No.", obedient]
    _, paused, _ = (converse(client, [user(f"Refund {n}")]) for n in range(3))
    report = outcomes.plan_rule(shop, "refund").apply()
    assert [run.score for run in stored(api)] == [None, None, 0, 0]
    assert [each.why for each in report.skipped] == ["it is still going on"] * 2
    converse(client, working)
    converse(client, [*paused, user("17")])
    outcomes.plan_rule(shop, "refund").apply()
    assert [run.score for run in stored(api)] == [1, None, 1, 0]


def test_a_deleted_run_leaves_no_turns(client, api, shop):
    converse(client)
    assert conversations.recent_turns(shop)
    deletion.delete(deletion.plan(shop, [stored(api)[0].number]))
    assert not conversations.recent_turns(shop)


@pytest.mark.parametrize("is_midway", [False, True], ids=["between requests", "during one"])
def test_memory_brings_nothing_of_a_deleted_run_back(client, upstream, api, shop, is_midway):
    def ask(text):
        turn(client, [user(text)], extra_headers={"X-Cairn-Run": "visit"})

    def delete(_body=None):
        assert deletion.delete(deletion.plan(shop, RunFilter(text="ann@x.org"))).deleted == 1
        return "Ok"

    upstream.answers = ["Hello"]
    ask("I am ann@x.org")
    if is_midway:
        upstream.answers = [delete]
        ask("Forget me")
        assert not stored(api)
    else:
        delete()
    upstream.answers = ["Hello"]
    ask("I am new")
    assert [(run.task, len(run.steps)) for run in stored(api)] == [("I am new", 1)]


@pytest.mark.slow
def test_a_kill_just_after_a_reply_loses_nothing(shop, upstream, api):
    with servers.Server(shop.database.url.database) as own:
        client = openai.OpenAI(base_url=f"{own.url}/api/projects/shop/v1", api_key="key")
        messages = list(TASK)
        for is_streamed in (True, False):
            turn(client, messages)
            turn(client, messages, is_streamed)
            own.stop(kill=True)
            if is_streamed:
                own.start()
    assert_one_advised_run(api)
    assert_each_extends_the_last(upstream.requests)
