import json

import pytest

from cairn.formats.runs.import_context import ImportContext
from tests.formats.runs.logs import lines, only, runs, skips, tools

ASK, BYE = {"role": "user", "content": "Refund 17"}, {"role": "assistant", "content": "Sorry."}


def chat_call(call_id, name, arguments='{"id": 17}'):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


CHAT = [
    {"role": "system", "content": "Be brief."},
    ASK,
    {"role": "assistant", "tool_calls": [chat_call("1", "look"), chat_call("2", "pay")]},
    {"role": "tool", "tool_call_id": "2", "content": "Error: no card"},
    {"role": "tool", "tool_call_id": "1", "content": [{"type": "text", "text": "shipped"}]},
]
ANTHROPIC = [
    {"role": "user", "content": [{"type": "text", "text": "Refund 17"}]},
    {
        "role": "assistant",
        "content": [
            {"type": "thinking", "thinking": "Hm."},
            {"type": "tool_use", "id": "1", "name": "look", "input": {"id": 17}},
            {"type": "tool_use", "id": "2", "name": "pay", "input": {"id": 17}},
        ],
    },
    {
        "role": "user",
        "content": [
            {"type": "tool_result", "tool_use_id": "2", "content": "no card", "is_error": True},
            {
                "type": "tool_result",
                "tool_use_id": "1",
                "content": [{"type": "text", "text": "shipped"}],
            },
        ],
    },
]
RESPONSES = [
    {"role": "user", "content": [{"type": "input_text", "text": "Refund 17"}]},
    {"type": "reasoning", "id": "rs_1", "summary": []},
    {"type": "function_call", "id": "fc", "call_id": "1", "name": "look", "arguments": '{"id":17}'},
    {"type": "custom_tool_call", "call_id": "2", "name": "pay", "input": "17"},
    {"type": "custom_tool_call_output", "call_id": "2", "output": '{"error": "no card"}'},
    {"type": "function_call_output", "call_id": "1", "output": "shipped"},
]
SAID = {"type": "message", "role": "assistant", "content": [{"type": "text", "text": "Sorry."}]}


@pytest.mark.parametrize(
    "record",
    [
        *([*messages, BYE] for messages in (CHAT, ANTHROPIC, RESPONSES)),
        *({"messages": [*messages, BYE]} for messages in (CHAT, ANTHROPIC, RESPONSES)),
        {"task_id": 3, "reward": 0.5, "traj": [*CHAT, BYE]},
        {"request": {"messages": CHAT}, "response": {"choices": [{"message": BYE}]}},
        {"request": {"messages": ANTHROPIC}, "response": SAID},
        {"custom_id": "a", "params": {"messages": [*ANTHROPIC, BYE]}},
        {"input": RESPONSES, "output": [SAID]},
        {
            "responses_create_params": {"input": "Refund 17"},
            "response": {"output": [*RESPONSES[1:], SAID]},
        },
    ],
)
def test_every_protocol_and_wrapper_gives_the_same_run(record):
    for content in (record, lines(record)):
        run = only(content)
        look, _, last = run.steps
        assert (run.task, tools(run), last.text) == ("Refund 17", "look pay!", "Sorry.")
        assert (look.arguments, look.result) == ({"id": 17}, "shipped")


def test_tools_that_the_provider_runs_are_steps():
    search = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}}
    error = {"type": "web_search_tool_result_error", "error_code": "unavailable"}
    result = {"type": "web_search_tool_result", "tool_use_id": "s", "content": error}
    assert tools(only([ASK, {"role": "assistant", "content": [search, result]}])) == "web_search!"
    built_in = [
        {"type": "web_search_call", "id": "w", "status": "completed", "action": {"query": "x"}},
        {"type": "mcp_call", "id": "m", "name": "pay", "arguments": "{}", "error": "refused"},
    ]
    assert tools(only({"input": [ASK, *built_in]})) == "web_search pay!"


@pytest.mark.parametrize(
    "messages",
    [
        [*CHAT, *ANTHROPIC],
        [ASK, {"role": "assistant", "content": [{"toolUse": {"name": "look"}}]}],
        [ASK, {"role": "assistant", "content": [{"type": "tool-call", "toolName": "look"}]}],
        [{"role": "model", "parts": [{"functionCall": {"name": "look"}}]}],
    ],
)
def test_another_protocol_is_skipped_rather_than_read_without_its_calls(messages):
    ((where, why),) = skips(lines({"messages": CHAT}, {"messages": messages}))
    assert (where, "Anthropic" in why) == ("log, line 2", True)


def test_repeated_ids_legacy_calls_and_broken_arguments():
    deep = "[" * 195 + "]" * 195  # as a value, it could not be read back once stored
    messages = [
        ASK,
        {"role": "assistant", "tool_calls": [chat_call("1", "unanswered", '{"id": ')]},
        {"role": "user", "content": "Hello?"},
        {"role": "assistant", "tool_calls": [chat_call("1", "look", deep)]},
        {"role": "tool", "tool_call_id": "1", "content": "shipped"},
        {"role": "assistant", "function_call": {"name": "old", "arguments": "{}"}},
        {"role": "function", "name": "old", "content": "fine"},
    ]
    run = only({"task_id": 3, "reward": 0.5, "traj": messages})
    assert (run.task_id, run.score) == ("3", 0.5)
    assert [(c.arguments, c.result) for c in run.calls] == [
        ('{"id": ', ""),
        (deep, "shipped"),
        ({}, "fine"),
    ]


def test_in_tau2_the_user_calls_tools_and_the_agent_never_sees_the_criteria():
    messages = [
        {"role": "user", "tool_calls": [{"id": "1", "name": "restart", "arguments": {}}]},
        {"role": "tool", "id": "1", "content": "No power", "error": True},
    ]
    (run,) = runs(
        {
            "info": {"agent_info": {"llm": "small"}},
            "tasks": [{"id": "t", "ticket": "No signal", "evaluation_criteria": "secret"}],
            "simulations": [{"task_id": "t", "reward_info": {"reward": 1}, "messages": messages}],
        }
    )
    assert (run.task, run.model, run.score) == ("No signal", "small", 1)
    assert (tools(run), run.calls[0].actor) == ("restart!", "user")


def test_a_refusal_is_what_the_agent_said():
    refusal = {"role": "assistant", "content": None, "refusal": "I cannot."}
    run = only({"messages": [{"role": "user", "content": "Help"}, refusal]})
    assert [step.text for step in run.steps] == ["I cannot."]


def test_other_names_for_the_roles_are_read_and_unknown_ones_reported():
    said = [("Human ", "Help"), ("critic", "Hm"), ("ai", "Yes")]
    context = ImportContext()
    run = only({"messages": [{"role": r, "content": c} for r, c in said]}, context=context)
    assert (run.task, [step.text for step in run.steps]) == ("Help", ["Yes"])
    assert ["“critic”" in note for note in context.notes] == [True]


def test_an_outcome_is_found_under_a_usual_name_and_other_fields_are_offered():
    messages, context = [{"role": "user", "content": "Help"}], ImportContext()
    assert only({"messages": messages, "Resolved": False}).score == 0
    assert only({"messages": messages, "id": 1, "verdict": "pass"}, context=context).score is None
    assert list(context.outcome_names) == ["verdict"]


def test_a_tool_message_that_is_flagged_failed_and_arguments_encoded_twice():
    call = {"id": "c", "function": {"name": "find", "arguments": json.dumps('{"id": 41}')}}
    answer = {"role": "tool", "tool_call_id": "c", "content": "No such parcel", "status": "error"}
    (step,) = only([{"role": "assistant", "tool_calls": [call]}, answer]).steps
    assert (step.ok, step.arguments) == (False, {"id": 41})
