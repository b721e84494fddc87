"""Anthropic's tool runner leaves the history with the upstream, and sends only what is new."""

import json

import anthropic
import pytest

from cairn.api.proxy.model_request import PREFACE
from tests.api.proxy.provider import TOOLS, Body, obedient
from tests.api.proxy.support import assert_one_advised_run, outlines, user
from tests.model_server import call


def tool(name):
    def does(id: int) -> str:
        return "done"

    return anthropic.beta_tool(does, name=name, description=name)


@pytest.fixture
def runner(server, upstream):
    client = anthropic.Anthropic(base_url=f"{server.url}/api/projects/shop", api_key="key")
    asked = {"model": "m", "max_tokens": 99, "messages": [user("Refund order 17")]}
    return lambda **more: client.beta.messages.tool_runner(
        **asked, tools=[*map(tool, TOOLS)], **more
    )


def reply(stop, *content):
    usage = {"input_tokens": 1, "output_tokens": 1}
    about = {"id": f"msg_{stop}", "type": "message", "role": "assistant", "model": "m"}
    return Body(about | {"content": content, "stop_reason": stop, "usage": usage})


@pytest.mark.parametrize("stream", [False, True])
def test_a_thread_is_one_advised_run(runner, upstream, api, stream):
    runner(stream=stream).until_done()
    assert [len(each["messages"]) for each in upstream.requests] == [1] * 4
    assert_one_advised_run(api)


def test_a_paused_turn_goes_on_with_no_message(runner, upstream, api):
    upstream.answers = [obedient, reply("pause_turn", {"type": "text", "text": "Wait"})]
    upstream.answers += [call("get_order", id=17), obedient]
    runner().until_done()
    assert upstream.requests[2]["messages"] == []
    assert outlines(api) == [["find_user", "Wait", "get_order", "refund", "It is refunded."]]


def test_a_compacted_history_goes_on_with_its_run(runner, upstream, api):
    summary = reply("compaction", {"type": "compaction", "content": "The user was found."})
    upstream.answers = [obedient, summary, call("get_order", id=17), obedient]
    for number, _ in enumerate(running := runner()):
        if number == 0:
            running.compact_before_next_turn()
    assert PREFACE[:9] not in json.dumps(upstream.requests[1]["messages"][-1])
    assert outlines(api) == [[*TOOLS, "It is refunded."]]
