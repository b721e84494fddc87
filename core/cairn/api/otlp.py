"""The OTLP/HTTP route, to which an OpenTelemetry exporter sends an agent's spans."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute
from google.protobuf.json_format import MessageToJson
from google.protobuf.message import Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from pydantic_core import from_json
from starlette.exceptions import HTTPException

from cairn.api.backends import PROJECT, Reporting
from cairn.api.packing import ENCODINGS, unpack
from cairn.errors import CairnError
from cairn.formats.containers import MAX_UNPACKED_MEGABYTES
from cairn.formats.runs import otlp_request
from cairn.workspace.runs.streamed_spans import store_spans

_PROTOBUF, _JSON = "application/x-protobuf", "application/json"
_READERS = {_PROTOBUF: otlp_request.read_protobuf, _JSON: otlp_request.read_json}
_BODY = {
    "requestBody": {
        "required": True,
        "content": {
            _PROTOBUF: {"schema": {"type": "string", "format": "binary"}},
            _JSON: {"schema": {"type": "object"}},
        },
    }
}


class _OtlpRoute(APIRoute):
    """OTLP wants a refusal as a `Status`, in the request's encoding."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handled(request: Request) -> Response:
            try:
                return await handle(request)
            except (CairnError, HTTPException) as error:
                usual = await request.app.exception_handlers[CairnError](request, error)
                status = Status(message=from_json(usual.body)["error"]["message"])
                headers = {k: v for k, v in usual.headers.items() if not k.startswith("content-")}
                return _reply(request, status, usual.status_code, headers)

        return handled


router = APIRouter(prefix=PROJECT, tags=["Runs"], route_class=_OtlpRoute)


async def _body(request: Request) -> bytes:
    return await request.body()


@router.post("/v1/traces", openapi_extra=_BODY)
def export_spans(
    project: Reporting, request: Request, body: Annotated[bytes, Depends(_body)]
) -> Response:
    """Takes spans by OTLP/HTTP. Each trace of an agent becomes one run, with the trace's id."""
    if (read := _READERS.get(_media_type(request))) is None:
        raise HTTPException(415, f"Send the header Content-Type: {_PROTOBUF} or {_JSON}.")
    export = read(_unpacked(body, request.headers.get("content-encoding", "").strip().lower()))
    rejected = export.rejected + store_spans(project, export.traces)
    reply = ExportTraceServiceResponse()
    if rejected:
        reply.partial_success.rejected_spans = rejected.total()
        reply.partial_success.error_message = "; ".join([*rejected][:3])
    return _reply(request, reply)


def _media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def _unpacked(body: bytes, encoding: str) -> bytes:
    if encoding in ("", "identity"):
        return body
    if encoding not in ENCODINGS:
        raise HTTPException(415, "Compress the body with gzip, or not at all.")
    return unpack(body, encoding, MAX_UNPACKED_MEGABYTES, "Lower OTEL_BSP_MAX_EXPORT_BATCH_SIZE.")


def _reply(
    request: Request, message: Message, status: int = 200, headers: dict[str, str] | None = None
) -> Response:
    if _media_type(request) == _PROTOBUF:
        return Response(message.SerializeToString(), status, headers, _PROTOBUF)
    return Response(MessageToJson(message, indent=None), status, headers, _JSON)
