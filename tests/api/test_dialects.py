from cairn.api.dialects import Chat, Responses
from cairn.formats.runs import openai_chat


def steps(*messages):
    return openai_chat.read({"messages": list(messages)}).steps


def test_a_streamed_call_of_the_older_kind_is_kept():
    chat = Chat()
    for piece in (
        {"name": "refund", "arguments": ""},
        {"arguments": '{"id"'},
        {"arguments": ":7}"},
    ):
        assert chat.streamed({"choices": [{"delta": {"function_call": piece}}]}) is None
    reply = chat.streamed({"choices": [{"delta": {}, "finish_reason": "function_call"}]})
    assert [(step.tool, step.arguments) for step in steps(reply)] == [("refund", {"id": 7})]


def test_a_refusal_is_what_the_model_said():
    parts = [{"type": "refusal", "refusal": "I cannot."}]
    body = {"output": [{"type": "message", "role": "assistant", "content": parts}]}
    assert [step.text for step in steps(Responses().reply(body))] == ["I cannot."]


def test_an_output_needs_no_call_id():
    items = [
        {"type": "function_call", "call_id": "a", "name": "refund", "arguments": "{}"},
        {"type": "function_call_output", "output": "done"},
    ]
    assert [step.result for step in steps(*Responses().messages(items))] == ["done"]
