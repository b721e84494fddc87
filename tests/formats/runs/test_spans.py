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
