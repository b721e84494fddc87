"""One trace is one run, however its spans are split among files and requests."""

import json
import random

import pytest
from sqlmodel import select

from cairn.formats.files import File
from cairn.formats.runs import otlp
from cairn.formats.runs.import_context import ImportOptions
from cairn.formats.runs.spans import Traces
from cairn.store.run_search import RunFilter
from cairn.store.traces import TraceRow
from cairn.workspace.runs import deletion, run_records
from cairn.workspace.runs.importing import import_runs
from cairn.workspace.runs.streamed_spans import store_spans
from tests.builders import jsonl, run
from tests.formats.runs.logs import only, tools
from tests.formats.runs.test_spans import CHATS, PROMPT, TRACELOOP, envelope, flat, span, tool
from tests.workspace.runs.test_second_import import counts, stored, take

ID = "ab" * 16
FOUND = {"gen_ai.tool.call.result": '{"email": "Ann@x.org"}'}
ASKED = {"input.value": "I am ann@x.org", "output.value": "Done, ann%40x.org", "score": 1.0}
TOOLS = [
    span("root", 0, ASKED),
    span("a", 1, tool("find")),
    span("http", 2, {}, parentSpanId="a"),
    span("mcp", 3, tool("find") | FOUND, parentSpanId="http"),
    span("b", 4, tool("pay"), status={"code": 2}),
    span("c", 5, tool("pay")),
]
MIXED = [*CHATS, span("look.tool", 5, TRACELOOP), span("root", 0, {})]
# As with `previous_response_id`, a request holds only what is new.
CHAINED = [
    span(
        f"chat{n}",
        n,
        {"llm.request.type": "chat"}
        | flat("gen_ai.prompt", *PROMPT[n - 1 : n])
        | flat("gen_ai.completion", *PROMPT[n : n + 1]),
    )
    for n in (4, 6, 8)
]


def named(spans):
    return envelope(*(each | {"traceId": ID} for each in spans))


def send(project, *spans):
    otlp.gather("", named(spans), traces := Traces())
    assert not store_spans(project, traces)


def content(run):
    return run.id, run.task, run.steps, run.score, run.time, run.task_key


def outlines(project):
    with project.read() as session:
        return list(session.exec(select(TraceRow.outline)))


@pytest.mark.parametrize(
    "spans", [TOOLS, CHATS, MIXED, CHAINED], ids=["tools", "models", "both", "chained"]
)
def test_spans_that_come_late_twice_and_out_of_order_give_the_same_run(user_context, spans):
    for seed in range(4):
        project = user_context.create(f"shop {seed}")
        for each in random.Random(seed).sample(spans * 2, 2 * len(spans)):
            send(project, each)
        assert [*map(content, run_records.page(project, 0, 9))] == [content(only(named(spans)))]
        assert sum(run_records.seen_tools(project).values()) == len(only(named(spans)).calls)


def test_a_result_waits_in_the_run_for_its_call(user_context):
    project, whole = user_context.create("shop"), only(named(CHAINED))
    send(project, CHAINED[2])
    (early,) = stored(user_context)
    assert (early.calls, early.steps[0].result) == ([], whole.calls[-1].result)
    for each in CHAINED[1::-1]:
        send(project, each)
    assert [*map(content, stored(user_context))] == [content(whole)]
    assert all(call.result for call in whole.calls)


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("trace_id", [ID, "t1"])
def test_a_trace_over_two_files_is_one_run(user_context, together, trace_id):
    spans = [each | {"traceId": trace_id} for each in TOOLS]
    first, second = (json.dumps(envelope(*half)) for half in (spans[3:], spans[:3]))
    if together:
        assert take(user_context, first, second).steps == 3
    else:
        assert [counts(take(user_context, half)) for half in (first, second)] == [
            (1, 0, 0),
            (0, 1, 0),
        ]
    for again in ([first], [second], [first, second]):
        assert counts(take(user_context, *again)) == (0, 0, 1)
    assert [*map(content, stored(user_context))] == [content(only(envelope(*spans)))]


def test_two_logs_that_both_number_their_traces_keep_both(user_context):
    for name, start in (("look", 0), ("pay", 9)):
        take(user_context, json.dumps(envelope(span("a", start, tool(name), trace="1"))))
    assert [*map(tools, stored(user_context))] == ["look", "pay"]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("dropped", [["email"], ["email", "task", "id"]])
def test_a_dropped_value_is_blanked_in_spans_before_and_after_its_own(user_context, step, dropped):
    seed = [File.of("log", jsonl([run("a")]))]
    import_runs(user_context, "shop", seed, choices=ImportOptions(drop=dropped))
    project = user_context.open("shop")
    for each in TOOLS[::step]:
        send(project, each)
    _, found = stored(user_context)
    assert "x.org" not in found.model_dump_json() + str(outlines(project))
    assert (found.id, tools(found), found.steps[-1].text) == (
        ID,
        "find pay! pay",
        "Done, [dropped]",
    )
    assert found.task_key == only(named(TOOLS)).task_key


@pytest.mark.parametrize("which", [[1], RunFilter(text="ann@x.org")])
def test_a_deleted_run_leaves_nothing_and_does_not_come_back(user_context, which):
    project = user_context.create("shop")
    send(project, *TOOLS[:4])
    assert not deletion.delete(deletion.plan(project, which)).warnings
    send(project, *TOOLS)
    assert (stored(user_context), outlines(project)) == ([], [""])
    is_searched = which != [1]
    assert take(user_context, json.dumps(named(TOOLS[4:]))).deleted == is_searched


def test_a_trace_with_no_agent_in_it_is_no_run(user_context):
    send(user_context.create("shop"), span("root", 0, {"http.route": "/health"}))
    assert stored(user_context) == []
