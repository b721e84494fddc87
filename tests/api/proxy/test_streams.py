import json

import pytest

from cairn.api.proxy.dialects import Chat, Messages, Responses
from cairn.api.proxy.history import steps_of
from cairn.api.proxy.streams import EventReader


def read(dialect, events, size=10_000, end="\n\n"):
    """The steps of each choice, as of the last time that the reply seemed whole."""
    text = "".join(f"data: {e if isinstance(e, str) else json.dumps(e)}{end}" for e in events)
    reader, data = EventReader(dialect.assembler()), text.encode()
    bodies = [reader.read(data[at : at + size]) for at in range(0, len(data), size)]
    body = next(filter(None, reversed(bodies)), None)
    return body and [
        [(step.tool, step.arguments) if step.tool else step.text for step in steps_of(said)]
        for said, _ in dialect.replies({}, body)
    ]


def chunk(finish=None, index=0, **delta):
    return {"choices": [{"index": index, "delta": delta, "finish_reason": finish}]}


def piece(index=None, id=None, name=None, arguments=None, finish=None):
    part = {"index": index, "id": id, "function": {"name": name, "arguments": arguments}}
    return chunk(finish, tool_calls=[part])


A, B = '{"n": 1}', '{"n": 2}'
TWO_CALLS = {
    "interleaved": [piece(0, "x", "f", A[:3]), piece(1, "y", "f", B), piece(0, arguments=A[3:])],
    "one index": [piece(0, "x", "f", A), piece(0, "y", "f", B[:3]), piece(0, arguments=B[3:])],
    "no index": [piece(None, "x", "f", ""), piece(arguments=A), piece(None, "y", "f", B)],
    "no index, by id": [
        piece(id="x", name="f"),
        piece(None, "y", "f", B),
        piece(id="x", arguments=A),
    ],
    "no id": [piece(0, "", "f", A), piece(0, "", "f", B)],
    "one id": [piece(0, "x", "f", A), piece(1, "x", "f", B)],
    "one id and index": [piece(0, "x", "f", A), piece(0, "x", "f", B)],
    "repeated name": [piece(0, "x", "f", A[:3]), piece(0, "x", "f", A[3:]), piece(1, "y", "f", B)],
    "an id a piece": [piece(0, "x", "f", A[:3]), piece(0, "z", None, A[3:]), piece(1, "y", "f", B)],
    "an index a piece": [piece(0, "x", "f"), piece(1, arguments=A), piece(2, "y", "f", B)],
    "said twice": [piece(0, "x", "f", A), piece(0, "x", "f", A), piece(1, "y", "f", B)],
    "objects": [piece(0, "x", "f", {"n": 1}), piece(1, "y", "f", {"n": 2})],
    "two ends": [piece(0, "x", "f", A, "tool_calls"), piece(0, "y", "f", B, "tool_calls")],
}


@pytest.mark.parametrize("ending", [[chunk("stop")], ["[DONE]"], [chunk("stop"), {"choices": []}]])
@pytest.mark.parametrize("events", TWO_CALLS.values(), ids=TWO_CALLS)
def test_parallel_calls_are_told_apart_however_they_are_streamed(events, ending):
    for size, end in ((7, "\r\n\r\n"), (10_000, "\n")):
        assert read(Chat(), [*events, *ending], size, end) == [[("f", {"n": 1}), ("f", {"n": 2})]]


def test_choices_stay_apart_and_a_character_may_be_cut():
    events = [chunk(index=1, content="Yes"), chunk(content="No \ud83d"), chunk("stop", 1)]
    assert read(Chat(), events) is None
    assert read(Chat(), [*events, chunk("stop", content="\ude00")]) == [["No 😀"], ["Yes"]]


def test_a_stream_that_ends_in_an_error_has_no_reply():
    assert read(Chat(), [chunk(content="It is"), {"error": {"message": "down"}}, "[DONE]"]) is None
    start = {"type": "message_start", "message": {"content": []}}
    assert read(Messages(), [start, {"type": "error"}]) is None
    assert read(Responses(), [{"type": "response.failed", "response": {}}]) is None


def test_a_streamed_call_of_the_older_kind_is_kept():
    pieces = [{"name": "refund", "arguments": ""}, {"arguments": '{"id"'}, {"arguments": ":7}"}]
    events = [*(chunk(function_call=each) for each in pieces), chunk("function_call")]
    assert read(Chat(), events) == [[("refund", {"id": 7})]]


def test_a_response_that_does_not_repeat_its_items_at_the_end_has_them():
    item = {"role": "assistant", "content": [{"type": "refusal", "refusal": "I cannot."}]}
    events = [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"output": []}},
    ]
    assert read(Responses(), events) == [["I cannot."]]
