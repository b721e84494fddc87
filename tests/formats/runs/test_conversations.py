import json

import pytest

from cairn.formats.runs.import_context import ImportContext
from tests.formats.runs.logs import lines, only, runs, tools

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
        {"request_body": json.dumps({"messages": ANTHROPIC}), "response_body": json.dumps(SAID)},
        {"input": {"inputBodyJson": {"messages": ANTHROPIC}}, "output": {"outputBodyJson": SAID}},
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


def lc(kind, **fields):
    return {"lc": 1, "type": "constructor", "id": ["langchain", kind], "kwargs": fields}


def said(role, key, *parts):
    return {"role": role, key: list(parts)}


ID = {"id": 17}
SPELLINGS = {
    "LangChain": [
        lc("HumanMessage", content="Refund 17"),
        lc(
            "AIMessage",
            content=[{"type": "tool_use", "id": "1", "name": "look", "input": ID}],
            tool_calls=[{"id": "1", "name": "look", "args": ID}, {"id": "2", "name": "pay"}],
            additional_kwargs={"tool_calls": [chat_call("1", "look")]},
        ),
        lc("ToolMessage", tool_call_id="2", content="no card", status="error"),
        lc("ToolMessage", tool_call_id="1", content="shipped"),
    ],
    "Gemini": [
        {"parts": [{"text": "Refund 17"}]},
        said(
            "model",
            "parts",
            {"text": "Hm.", "thought": True},
            {"function_call": {"name": "look", "args": ID}, "text": None},
            {"functionCall": {"name": "pay"}},
        ),
        said(
            "user",
            "parts",
            {"functionResponse": {"name": "pay", "response": {"error": "no card"}}},
            {"function_response": {"name": "look", "response": "shipped"}},
        ),
    ],
    "Vercel": [
        ASK,
        said(
            "assistant",
            "content",
            {"type": "tool-call", "toolCallId": "1", "toolName": "look", "input": ID},
            {"type": "tool-call", "toolCallId": "2", "toolName": "pay"},
        ),
        *(
            said("tool", "content", {"type": "tool-result", "toolCallId": n, "output": output})
            for n, output in (
                ("2", {"type": "error-text", "value": "no card"}),
                ("1", {"type": "text", "value": "shipped"}),
            )
        ),
    ],
    "Vercel's UI": [
        ASK,
        said(
            "assistant",
            "parts",
            {"type": "tool-look", "toolCallId": "1", "input": ID, "output": "shipped"},
            {"type": "dynamic-tool", "toolName": "pay", "toolCallId": "2", "errorText": "no card"},
        ),
    ],
    "Pydantic AI": [
        {"kind": "request", "parts": [{"part_kind": "user-prompt", "content": "Refund 17"}]},
        {
            "kind": "response",
            "parts": [
                {"part_kind": "tool-call", "tool_name": name, "args": ID, "tool_call_id": name}
                for name in ("look", "pay")
            ],
        },
        {
            "kind": "request",
            "parts": [
                {"part_kind": "retry-prompt", "tool_name": "pay", "content": "no card"},
                {"part_kind": "tool-return", "tool_name": "look", "content": "shipped"},
            ],
        },
    ],
    "mixed": [*CHAT[:3], ANTHROPIC[2]],
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_same_run(name):
    messages = [*SPELLINGS[name], BYE]
    for content in (messages, {"messages": messages}, lines(*messages)):
        run = only(content)
        look, _, last = run.steps
        assert (run.task, tools(run), last.text) == ("Refund 17", "look pay!", "Sorry.")
        assert (look.arguments, look.result) == (ID, "shipped")


@pytest.mark.parametrize(
    ("reply", "is_noted"),
    [
        ({"content": '<tool_call>{"name": "look"}</tool_call>'}, True),
        ({"content": "Hm", "actions": [{"toolName": "look"}]}, True),
        ({"content": "Hm", "tool_calls": []}, False),
    ],
)
def test_calls_that_cannot_be_read_are_reported(reply, is_noted):
    context, offered = ImportContext(), [{"type": "function", "function": {"name": "look"}}]
    only({"messages": [ASK, {"role": "assistant"} | reply], "tools": offered}, context=context)
    assert ["seems to hold tool calls" in note for note in context.notes] == [True] * is_noted


def requests(user, with_replies=True):
    turns = [{"role": "system", "content": "It is 9:00."}, ASK]
    for n, tool in enumerate(["look", "pay", None]):
        reply = (
            {"role": "assistant", "tool_calls": [chat_call(f"{user}{n}", tool)]} if tool else BYE
        )
        logged = {"response": {"choices": [{"message": reply}]}} if with_replies else {}
        yield {"id": f"{user}{n}", "model": "m", "messages": turns} | logged
        result = {"role": "tool", "tool_call_id": f"{user}{n}", "content": "ok"}
        turns = [{"role": "system", "content": f"It is 9:0{n}."}, *turns[1:], reply, result]


@pytest.mark.parametrize("with_replies", [True, False])
@pytest.mark.parametrize("step", [1, -1])
def test_a_log_of_requests_gives_a_run_for_each_conversation(step, with_replies):
    users = (requests(user, with_replies) for user in "ab")
    found = runs(lines(*[each for pair in zip(*users, strict=True) for each in pair][::step]))
    assert [tools(run) for run in found] == ["look pay"] * 2
    assert {run.id for run in found} == {"a0", "b0"}


def test_a_failed_request_and_a_chain_of_responses_are_in_their_runs():
    first, second, third = requests("a")
    assert tools(only(lines(first, second | {"response": None}, second, third))) == "look pay"
    asked = {"input": "Refund 17", "response": {"id": "r1", "output": RESPONSES[1:4]}}
    then = {"input": RESPONSES[4:], "previous_response_id": "r1", "response": {"output": [SAID]}}
    for log in (lines(asked, then), lines(then, asked)):
        assert (only(log).task, tools(only(log))) == ("Refund 17", "look pay!")


@pytest.mark.parametrize("order", ["021", "102", "20", "0112", "0122", "2110"])
def test_requests_may_be_missing_retried_or_out_of_turn(order):
    logged = [*requests("a")]
    sent = [
        logged[int(n)] | {"id": f"a{n}-{at}" if n == "1" else f"a{n}"} for at, n in enumerate(order)
    ]
    assert [(tools(run), run.id) for run in runs(lines(*sent))] == [("look pay", "a0")]


@pytest.mark.parametrize(("user", "found"), [("a", ["look", "look pay"]), ("a" * 20, ["look pay"])])
def test_only_a_unique_id_tells_a_discarded_reply_from_another_trial(user, found):
    first, second, third = requests(user)
    other = second | {"response": {"choices": [{"message": BYE}]}}
    assert sorted(map(tools, runs(lines(first, other, second, third)))) == found


@pytest.mark.parametrize("flag", [{"status": "ERROR"}, {"isError": True}, {"success": False}])
def test_a_flag_fails_a_call_in_every_protocol(flag):
    used = {"type": "tool_use", "id": "1", "name": "pay"}
    for asked, result in [
        ({"role": "assistant", "tool_calls": [chat_call("1", "pay")]}, {"role": "tool"} | flag),
        ({"type": "function_call", "name": "pay"}, {"type": "function_call_output"} | flag),
        (
            {"role": "assistant", "content": [used]},
            {"role": "user", "content": [{"type": "tool_result"} | flag]},
        ),
    ]:
        assert tools(only([ASK, asked, result])) == "pay!"


def test_results_with_no_id_go_to_the_tool_that_they_name():
    asked = {"role": "assistant", "tool_calls": [chat_call(None, "look"), chat_call(None, "pay")]}
    result = {"role": "tool", "tool_name": "pay", "content": "Error: no card"}
    assert tools(only({"messages": json.dumps([ASK, asked, result])})) == "look pay!"


@pytest.mark.parametrize(
    "block",
    [{"toolUse": {"name": "pay"}}, {"type": "tool_use", "id": "1", "name": "pay", "input": {}}],
)
def test_a_call_that_langchain_gives_twice_is_one_and_an_invalid_one_counts(block):
    reply = {
        "type": "ai",
        "content": [block],
        "invalid_tool_calls": [{"name": "look", "error": "?"}],
    }
    run = only([ASK, reply | {"tool_calls": [{"id": "1", "name": "pay", "args": {"id": 17}}]}])
    assert (tools(run), run.calls[0].arguments) == ("pay look!", {"id": 17})


@pytest.mark.parametrize(
    ("parts", "found"),
    [
        ([{"type": "tool-searchTool", "toolCallId": "1", "state": "output-error"}], "searchTool!"),
        (
            [
                {"executableCode": {"code": "1/0"}},
                {"codeExecutionResult": {"outcome": "OUTCOME_FAILED"}},
            ],
            "code_execution!",
        ),
    ],
)
def test_calls_that_are_named_by_their_parts_type(parts, found):
    assert tools(only([ASK, {"role": "assistant", "parts": parts}])) == found


def test_the_events_of_codex_exec_are_a_run():
    ran = {"id": "1", "type": "command_execution", "command": "ls", "aggregated_output": "No."}
    done = [ran | {"exit_code": 2}, {"type": "mcp_tool_call", "tool": "pay", "result": "Paid"}]
    run = only(
        lines(
            {"type": "thread.started", "thread_id": "t"},
            {"type": "item.started", "item": ran},
            *({"type": "item.completed", "item": item} for item in done),
        )
    )
    assert (run.id, tools(run), [c.result for c in run.calls]) == (
        "t",
        "shell! pay",
        ["No.", "Paid"],
    )


def test_in_a_named_session_a_discarded_reply_is_no_run():
    first, second, third = (each | {"trace_id": "s"} for each in requests("a"))
    discarded = second | {"response": {"choices": [{"message": BYE}]}}
    assert tools(only(lines(first, discarded, second, third))) == "look pay"


def test_whole_conversations_stay_apart_though_one_begins_like_another():
    assert len(runs(lines({"messages": [ASK, BYE]}, {"messages": [ASK, BYE, ASK, BYE]}))) == 2


def test_lines_of_messages_are_grouped_by_their_conversation():
    found = runs(lines(*(each | {"conversation_id": n} for each in (ASK, BYE) for n in "ab")))
    assert [(run.id, len(run.steps)) for run in found] == [("a", 1), ("b", 1)]


def test_a_session_leaves_out_what_the_program_says_and_keeps_a_subagents_calls():
    def line(name, message, **more):
        return {"type": message["role"], "uuid": name, "sessionId": "s", "message": message} | more

    log = [
        {"type": "file-history-snapshot", "snapshot": {}},
        line("0", {"role": "user", "content": "Caveat"}, isMeta=True),
        line("1", {"role": "user", "content": "<command-name>/clear</command-name>"}),
        line("2", ASK),
        line("3", {"role": "user", "content": "Look it up"}, isSidechain=True, agentId="x"),
        *[line("4", ANTHROPIC[1], isSidechain=True)] * 2,
        line("5", ANTHROPIC[2], isSidechain=True),
    ]
    run = only(lines(*log))
    assert (run.id, run.task, tools(run), len(run.steps)) == ("s", "Refund 17", "look pay!", 2)
    assert (only(lines(*log[4:])).id, only(lines(*log[4:])).task) == ("s/x", "Look it up")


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
