import gzip
import json
import os
import subprocess
import sys

import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor, SpanExportResult
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from cairn.records.team import TeamRole
from cairn.ui.settings import snippets
from cairn.workspace.runs import run_records
from cairn.workspace.team import members
from tests.formats.runs.logs import tools
from tests.formats.runs.test_spans import envelope, span, tool
from tests.servers import Server

JSON, PROTOBUF = {"Content-Type": "application/json"}, {"Content-Type": "application/x-protobuf"}
AGENT = """
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
tracer = provider.get_tracer("agent")
with tracer.start_as_current_span("agent", attributes={"input.value": "Refund 17", "score": 1}):
    tracer.start_span("look", attributes={"gen_ai.tool.name": "look"}).end()
"""


@pytest.fixture
def spans():
    """As the SDK ends them: the root last."""
    provider, memory = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(memory))
    start = provider.get_tracer("agent").start_as_current_span
    with start("agent", attributes={"input.value": "Refund 17", "output.value": "Sorry."}):
        with start("look", attributes=tool("look") | {"gen_ai.tool.call.arguments": '{"id": 17}'}):
            pass
        with pytest.raises(TimeoutError), start("pay", attributes=tool("pay")):
            raise TimeoutError("The bank is slow")
    return memory.get_finished_spans()


def export(url, spans, **options):
    exporter = OTLPSpanExporter(f"{url}/api/projects/shop/v1/traces", **options)
    assert exporter.export(spans) is SpanExportResult.SUCCESS
    exporter.shutdown()


def assert_whole(project):
    (run,) = run_records.page(project, 0, 9)
    look, pay, answer = run.steps
    assert (run.task, tools(run), answer.text) == ("Refund 17", "look pay!", "Sorry.")
    assert (look.arguments, pay.result) == ({"id": 17}, "The bank is slow")
    return run


@pytest.mark.parametrize("compression", list(Compression))
def test_the_sdk_streams_a_run_whose_outcome_outlasts_late_spans(
    server, api, shop, spans, compression
):
    look, pay, root = spans
    export(server.url, [pay, root], compression=compression)
    outcome = {"run_id": f"{root.context.trace_id:032x}", "score": 0.5}
    assert api.post("outcomes", json=outcome).status_code == 200
    export(server.url, [look, pay], compression=compression)
    assert assert_whole(shop).score == 0.5


@pytest.mark.slow
def test_a_trace_outlasts_a_kill_of_the_server(tmp_path, spans):
    with Server(tmp_path / "cairn.db") as server:
        project = server.user_context.create("shop")
        export(server.url, spans[1:2])
        server.stop(kill=True)
        server.start()
        export(server.url, spans[::2])
        assert_whole(project)


def test_the_snippet_in_settings_is_all_that_an_exporter_needs(server, shop):
    server.has_sign_in = True
    token = members.issue_token(shop, "agent", TeamRole.AGENT)[1]
    script = f'{snippets.opentelemetry("shop", server.url, True)}\n"$0" -c "$1"'
    env = os.environ | {"CAIRN_TOKEN": token}
    subprocess.run(["sh", "-c", script, sys.executable, AGENT], env=env, check=True)
    (run,) = run_records.page(shop, 0, 9)
    assert (run.task, tools(run), run.score) == ("Refund 17", "look", 1)


def test_json_is_answered_in_json_and_a_bad_span_costs_only_itself(api, shop):
    good = span("AB" * 8, 0, tool("look"), "CD" * 16, parentSpanId="")
    bad = [good | {"traceId": "0" * 32}, good | {"startTimeUnixNano": "soon"}]
    body = gzip.compress(json.dumps(envelope(good, *bad)).encode())
    reply = api.post("v1/traces", content=body, headers=JSON | {"Content-Encoding": "gzip"})
    assert (reply.status_code, reply.json()["partialSuccess"]["rejectedSpans"]) == (200, "2")
    assert [(run.id, tools(run)) for run in run_records.page(shop, 0, 9)] == [("cd" * 16, "look")]
    assert [api.post("v1/traces", json=each).json() for each in (envelope(good), {})] == [{}, {}]


@pytest.mark.parametrize(
    ("body", "headers", "status", "cause"),
    [
        (b"\xff", PROTOBUF, 400, "not an ExportTraceServiceRequest"),
        (b"[]", JSON, 400, "not OTLP JSON"),
        (b"{}", JSON | {"Content-Encoding": "gzip"}, 400, "not valid gzip"),
        (b"{}", JSON | {"Content-Encoding": "br"}, 415, "gzip"),
        (b"{}", {"Content-Type": "text/plain"}, 415, "Content-Type"),
        (b"", PROTOBUF | {"Authorization": "Bearer cairn_wrong"}, 401, "token"),
        (gzip.compress(b" " * 51_000_000, 1), JSON | {"Content-Encoding": "gzip"}, 413, "50 MB"),
    ],
    ids=range(7),
)
def test_a_refusal_is_a_status_in_the_requests_encoding(api, body, headers, status, cause):
    reply = api.post("v1/traces", content=body, headers=headers)
    is_binary = headers["Content-Type"] == PROTOBUF["Content-Type"]
    message = Status.FromString(reply.content).message if is_binary else reply.json()["message"]
    assert (reply.status_code, cause in message) == (status, True)
