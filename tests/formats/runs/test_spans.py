import json

import pytest

from tests.formats.runs.logs import lines, only, runs, skips, tools

T0 = 1_751_473_879_000_000_000  # past 2**53, where floats lose the last digits


def pairs(attributes):
    return [
        {"key": key, "value": {"stringValue" if isinstance(value, str) else "doubleValue": value}}
        for key, value in attributes.items()
    ]


def span(span_id, start, attributes, trace="ab12", **fields):
    return {
        "traceId": trace,
        "spanId": span_id,
        "parentSpanId": "" if span_id == "root" else "root",
        "name": span_id,
        "startTimeUnixNano": str(T0 + start),
        "attributes": pairs(attributes),
    } | fields


def envelope(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def tool(name):
    return {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}


ASKED = json.dumps([{"role": "user", "parts": [{"type": "text", "content": "Refund 17"}]}])
GEN_AI = [
    span("b", 2, tool("pay") | {"error.type": "timeout"}),
    span("a", 1, tool("look") | {"gen_ai.tool.call.arguments": '{"id": 17}'}, trace="AB12"),
    span("root", 0, {"gen_ai.input.messages": ASKED, "gen_ai.request.model": "small"}),
]
OPEN_INFERENCE = [
    span("pay", 2, {"openinference.span.kind": "TOOL"}, status={"code": 2}),
    span(
        "a", 1, {"openinference.span.kind": "TOOL", "tool.name": "look", "input.value": '{"id":17}'}
    ),
    span(
        "llm",
        0,
        {
            "llm.model_name": "small",
            "llm.input_messages.0.message.role": "system",
            "llm.input_messages.0.message.content": "Be brief.",
            "llm.input_messages.1.message.role": "user",
            "llm.input_messages.1.message.contents.0.message_content.text": "Refund 17",
        },
    ),
]


@pytest.mark.parametrize(
    "content",
    [
        envelope(*GEN_AI),
        envelope(*OPEN_INFERENCE),
        [envelope(each) for each in GEN_AI * 2],
        lines(*map(envelope, GEN_AI)),
        {"batches": [{"instrumentationLibrarySpans": [{"spans": GEN_AI}]}]},
    ],
)
def test_spans_are_gathered_and_ordered_to_the_nanosecond(content):
    run = only(content)
    assert (run.task, tools(run), run.model, run.score) == ("Refund 17", "look pay!", "small", None)
    assert (run.calls[0].arguments, run.time.year) == ({"id": 17}, 2025)


def test_each_trace_is_a_run_and_a_broken_span_costs_its_trace():
    broken = span("x", 0, tool("pay"), "ef56", startTimeUnixNano="soon")
    content = envelope(*GEN_AI, span("root", 0, {}, "cd34"), broken)
    ((where, why),) = skips(content)
    assert (where, "startTimeUnixNano" in why) == ("log, trace ef56", True)
    assert [tools(run) for run in runs(envelope(*GEN_AI, span("root", 0, {}, "cd34")))] == [
        "look pay!",
        "",
    ]


def test_an_evaluation_is_the_outcome_once_it_is_chosen():
    result = {"gen_ai.evaluation.name": "Helpful", "gen_ai.evaluation.score.value": 0.5}
    content = envelope(span("root", 0, {}, events=[{"attributes": pairs(result)}]))
    assert (only(content).score, only(content, columns={"outcome": "helpful"}).score) == (None, 0.5)


def observation(name, second, kind="TOOL", **fields):
    time = f"2025-08-28T07:32:0{second}.000Z"
    return {"id": name, "traceId": "t", "type": kind, "name": name, "startTime": time} | fields


SEEN = [
    observation("pay", 3, level="ERROR", statusMessage="No card"),
    observation("execute_tool look", 2, input='{"id": 17}', output='"shipped"'),
    observation("chat", 1, "GENERATION", input=json.dumps(ASKED), model="small"),
]
TRACE = {
    "id": "t",
    "timestamp": "2025-08-28T07:32:00Z",
    "scores": [{"name": "toxicity", "value": 1}, {"name": "correct", "value": 0}],
    "observations": SEEN,
}


@pytest.mark.parametrize(
    "content",
    [{"trace": TRACE, "observations": SEEN}, TRACE, [TRACE], {"data": SEEN}, lines(*SEEN)],
)
def test_langfuse_exports_give_the_same_run(content):
    run = only(content)
    assert (run.task, tools(run), run.model, run.score) == ("Refund 17", "look pay!", "small", None)
    assert [call.result for call in run.calls] == ["shipped", "No card"]


def test_a_langfuse_score_can_be_chosen_and_bare_ids_are_explained():
    assert only(TRACE, columns={"outcome": "correct"}).score == 0
    ((_, why),) = skips([TRACE, TRACE | {"id": "u", "observations": ["o1"]}])
    assert "only the ids" in why


def flat(prefix, *messages):
    return {f"{prefix}.{n}.{k}": v for n, each in enumerate(messages) for k, v in each.items()}


LOOK = {"role": "assistant", "tool_calls.0.name": "look", "tool_calls.0.arguments": '{"id": 17}'}
PAY = {"role": "assistant", "tool_calls.0.name": "pay", "tool_calls.0.id": "2"}
PROMPT = [
    {"role": "user", "content": "Earlier"},
    {"role": "assistant", "tool_calls.0.name": "of_an_earlier_trace"},
    {"role": "tool", "content": "ok"},
    {"role": "user", "content": "Refund 17"},
    LOOK,
    {"role": "tool", "content": "shipped"},
    PAY,
    {"role": "tool", "content": "Error: no card", "tool_call_id": "2"},
]
CHATS = [
    span(
        f"chat{n}",
        n,
        {"llm.request.type": "chat"}
        | flat("gen_ai.prompt", *PROMPT[:n])
        | flat("gen_ai.completion", *PROMPT[n : n + 1]),
    )
    for n in (4, 6, 8)
]
TRACELOOP = {
    "traceloop.span.kind": "tool",
    "traceloop.entity.name": "look",
    "traceloop.entity.input": '{"args": [], "kwargs": {"id": 17}}',
}


@pytest.mark.parametrize(
    "spans",
    [
        CHATS,
        CHATS[-1:],
        [*CHATS, *(each | {"spanId": f"again{n}"} for n, each in enumerate(CHATS))],
        [*CHATS, span("look.tool", 5, TRACELOOP), span("root", 0, {})],
    ],
    ids=["only model spans", "only the last", "two instrumentations", "one tool has a span"],
)
def test_a_call_that_model_spans_show_is_one_step(spans):
    run = only(envelope(*spans))
    assert (run.task, tools(run)) == ("Refund 17", "look pay!")
    assert (run.calls[0].arguments, run.calls[0].result) == ({"id": 17}, "shipped")


def test_a_call_that_is_made_twice_is_two_steps_and_a_tool_within_a_tool_is_one_more():
    spans = [span(name, n, tool("look")) for n, name in enumerate("ab")]
    spans += [
        span("http", 3, {}, parentSpanId="b"),
        span("c", 4, tool("look"), parentSpanId="http"),
    ]
    assert tools(only(envelope(*spans, span("d", 5, tool("pay"), parentSpanId="c")))) == (
        "look look pay"
    )


def dumped(name, kind, start, **attributes):
    return {
        "name": name,
        "context": {"trace_id": "0xab", "span_id": f"0x{start}"},
        "parent_id": "0x0" if start else None,
        "start_time": f"2025-08-28T07:32:0{start}.000000Z",
        "status": {"status_code": "ERROR" if name == "pay" else "UNSET"},
        "attributes": {"openinference.span.kind": kind} | attributes,
    }


def mlflow(name, kind, start, inputs):
    return {
        "trace_id": "q83v",
        "span_id": str(start),
        "parent_span_id": "0" if start else None,
        "name": name,
        "start_time_unix_nano": T0 + start,
        "status": {"code": "STATUS_CODE_ERROR" if name == "pay" else "STATUS_CODE_OK"},
        "attributes": {"mlflow.spanType": f'"{kind}"', "mlflow.spanInputs": json.dumps(inputs)},
    }


def smith(name, kind, start, inputs):
    error = "Timeout" if name == "pay" else None
    when = f"2025-08-28T07:32:0{start}"
    fields = {"run_type": kind, "start_time": when, "inputs": inputs, "error": error}
    return {"id": name, "name": name} | fields


THREE = [("agent", "AGENT", 0, {"input": "Refund 17"}), ("look", "TOOL", 1, {"id": 17})]
THREE += [("pay", "TOOL", 2, {})]
SDK = [dumped(*each[:3], **{"input.value": json.dumps(each[3])}) for each in THREE]
FEEDBACK = [{"assessment_name": "success", "feedback": {"value": True}}]
DUMPS = {
    "console": "".join(json.dumps(each, indent=4) + "\n" for each in SDK),
    "nested Phoenix": [dumped(*each[:3], input={"value": json.dumps(each[3])}) for each in THREE],
    "Phoenix's CSV": "name,span_kind,parent_id,start_time,status_code,context.span_id,"
    "context.trace_id,attributes.input.value\n"
    "agent,AGENT,,2025-08-28 07:32:00+00:00,OK,a,t,Refund 17\n"
    'look,TOOL,a,2025-08-28 07:32:01+00:00,OK,b,t,"{""id"": 17}"\n'
    "pay,TOOL,a,2025-08-28 07:32:02+00:00,ERROR,c,t,\n",
    "MLflow": {
        "info": {"trace_id": "tr-1", "assessments": FEEDBACK},
        "data": {"spans": [mlflow(*each) for each in THREE]},
    },
    "LangSmith": smith(*THREE[0])
    | {"child_runs": [smith(*each) for each in THREE[1:]]}
    | {"feedback_stats": {"success": {"n": 1, "avg": 1}}},
}


@pytest.mark.parametrize("name", DUMPS)
def test_every_dump_of_spans_gives_the_same_run(name):
    run = only(DUMPS[name])
    assert (run.task, tools(run), run.calls[0].arguments) == ("Refund 17", "look pay!", {"id": 17})
    assert (run.time.year, run.score) == (2025, 1 if name in ("MLflow", "LangSmith") else None)


SCORE = {"traceId": "t", "name": "success", "value": 1, "dataType": "BOOLEAN"}
ROW = {"id": "t", "timestamp": TRACE["timestamp"], "bookmarked": False, "tags": ["a"]}
OBSERVATIONS = (
    "id,traceId,type,name,startTime,level,parentObservationId,success\n"
    "a,t,SPAN,agent,2025-08-28T07:32:00Z,DEFAULT,,[1]\n"
    "b,t,TOOL,look,2025-08-28T07:32:01Z,DEFAULT,a,\n"
    "c,t,TOOL,pay,2025-08-28T07:32:02Z,ERROR,a,[0]\n"
)


@pytest.mark.parametrize(
    "content",
    [
        {"observations": SEEN, "scores": [SCORE]},
        lines(SCORE, *SEEN),
        lines(*SEEN, ROW | {"success": [1], "toxicity": None}),
        OBSERVATIONS,
        OBSERVATIONS.replace("traceId", "TRACEID").replace(",", ";"),
    ],
)
def test_langfuse_scores_are_read_wherever_they_stand(content):
    assert (only(content).id, tools(only(content)), only(content).score) == ("t", "look pay!", 1)


def test_a_plain_span_that_failed_is_the_call_of_its_name():
    reply = {"role": "assistant", "tool_calls": [{"function": {"name": "pay"}}]}
    seen = [observation("chat", 1, "GENERATION", output=reply)]
    assert tools(only([*seen, observation("pay", 2, "SPAN", level="ERROR")])) == "pay!"


def test_an_embedder_is_not_the_agents_model():
    embedding = {"gen_ai.operation.name": "embeddings", "gen_ai.request.model": "embedder"}
    assert only(envelope(span("e", -1, embedding), *GEN_AI)).model == "small"


@pytest.mark.parametrize("title", ["execute_tool pay", "Calling tool: pay", "tool: pay"])
def test_a_title_alone_may_mark_a_tools_span(title):
    spans = [span(title, 1, {}), span("running tools", 2, {}), span("tool registry", 3, {})]
    assert tools(only(envelope(span("root", 0, {}), *spans))) == "pay"
