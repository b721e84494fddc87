"""The scripted model server, with Anthropic's Messages API and streams as servers really send."""

import json
from dataclasses import dataclass
from uuid import uuid4

from tests import model_server
from tests.model_server import HANG, Call, Fault, ModelServer, call

TOOLS = ["find_user", "get_order", "refund"]


@dataclass
class Body:
    content: dict


@dataclass
class Events:
    events: list


def items_of(body):
    items = body.get("messages", body.get("input"))
    return [{"role": "user", "content": items}] if isinstance(items, str) else items


def obedient(body):
    """Calls the tool that the latest advice ranks first."""
    said = json.dumps(items_of(body)[-1])
    return next((call(tool, id=17) for tool in TOOLS if f"1. {tool}" in said), "It is refunded.")


class Provider(ModelServer):
    def __init__(self, *answers):
        super().__init__(*answers)
        self.RequestHandlerClass = _Handler
        self.paths = []
        self.call_id = lambda: f"call_{uuid4().hex}"


class _Handler(model_server._Handler):
    def do_POST(self):  # noqa: N802
        self.server.paths.append(self.path)
        if "/embeddings" in self.path:
            return super().do_POST()
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        _, answer = self.server.take(body, self.headers)
        if answer is HANG:
            self.close_connection = True
            return self.rfile.read(1)  # until the client leaves
        if isinstance(answer, Fault):
            return self._send(answer.status, json.dumps({"error": {"message": answer.message}}))
        if not isinstance(answer, Body | Events):
            calls = [answer] if isinstance(answer, Call) else answer if type(answer) is list else []
            build = _message if "/messages" in self.path else _completion
            build = _response if "/responses" in self.path else build
            whole, events = build(
                "" if calls else answer, [(self.server.call_id(), c) for c in calls]
            )
            answer = Events(events) if body.get("stream") else Body(whole)
        if isinstance(answer, Body):
            return self._send(200, json.dumps(answer.content))
        return self._send(200, "".join(map(_event, answer.events)), "text/event-stream")


def _event(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    return f"event: {event.get('type')}\n" * ("type" in event) + f"data: {json.dumps(event)}\n\n"


def _completion(text, calls):
    made = [{"id": id_, "type": "function", "function": vars(each)} for id_, each in calls]
    whole = model_server._completion(0, {"model": "m", "messages": []}, text)
    whole["choices"][0]["message"] |= {"content": None, "tool_calls": made} if made else {}
    return whole, [*model_server._chunks(whole), "[DONE]"]


def _response(text, calls):
    said = {"type": "message", "role": "assistant", "status": "completed"}
    output = [{"type": "function_call", "call_id": id_, **vars(each)} for id_, each in calls]
    output = output or [
        said | {"content": [{"type": "output_text", "text": text, "annotations": []}]}
    ]
    output = [{"type": "reasoning", "summary": []}, *output]
    output = [item | {"id": f"item_{uuid4().hex}"} for item in output]
    whole = {"id": f"resp_{uuid4().hex}", "object": "response", "status": "completed"}
    whole["output"] = output
    return whole, [{"type": "response.completed", "sequence_number": 0, "response": whole}]


def _message(text, calls):
    """Each block, as it is at the end, as it starts, and its deltas."""
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}
    blocks = [(thinking, thinking, [])]
    if text:
        deltas = [{"type": "text_delta", "text": piece} for piece in (text[:3], text[3:])]
        blocks.append(({"type": "text", "text": text}, {"type": "text", "text": ""}, deltas))
    for id_, each in calls:
        start = {"type": "tool_use", "id": id_, "name": each.name, "input": {}}
        pieces = ("", each.arguments[:3], each.arguments[3:])
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        blocks.append((start | {"input": json.loads(each.arguments)}, start, deltas))
    usage, stop = {"input_tokens": 1, "output_tokens": 1}, "tool_use" if calls else "end_turn"
    empty = {"type": "message", "role": "assistant", "model": "m", "usage": usage}
    empty["id"] = f"msg_{uuid4().hex}"
    events = [{"type": "message_start", "message": empty | {"content": []}}, {"type": "ping"}]
    for index, (_, start, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    events.append({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage})
    whole = empty | {"content": [block for block, *_ in blocks], "stop_reason": stop}
    return whole, [*events, {"type": "message_stop"}]
