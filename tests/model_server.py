"""A scripted server on loopback that speaks the OpenAI protocol, faults included.

with ModelServer("Hello", call("get_order", id=17), Fault(429), HANG) as server:
    server.model().reply(...)   # the real client; server.requests has what it sent

An answer is a text, a dict or pydantic model (sent as JSON text), a call, a list of calls, a fault,
or a function from the request's body to one of those. The last answer repeats.
"""

import json
import threading
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pydantic_core import to_json

from cairn.models.chat import OpenAIChat, traits_of
from cairn.models.choice import ModelChoice

HANG = object()  # no answer until the server closes


@dataclass
class Fault:
    status: int
    message: str = "scripted fault"


@dataclass
class CutOff:
    """A reply that ran into the limit on tokens."""

    text: str


@dataclass
class Said:
    """A message with any fields, and what to put in place of the reply's own."""

    message: dict
    ending: str = "stop"
    beside: dict = field(default_factory=dict)


@dataclass
class Raw:
    """Sent as the whole body, with status 200."""

    body: str


@dataclass
class Call:
    name: str
    arguments: str


def call(name, /, **arguments):
    return Call(name, json.dumps(arguments))


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, *answers, delay=0.0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answers = list(answers) or ["OK"]
        self.delay = delay
        self.requests = []
        self.headers = []
        self.pages = {}  # by path, for GET
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.closing = threading.Event()
        self._lock = threading.Lock()

    def choice(self, **settings):
        return ModelChoice(**{"name": "scripted", "url": self.url, "retries": 0} | settings)

    def model(self, key="", **settings):
        return OpenAIChat(self.choice(**settings), key)

    def take(self, body, headers):
        with self._lock:
            self.requests.append(body)
            self.headers.append(headers)
            answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
            number = len(self.requests)
        return number, answer(body) if callable(answer) else answer

    def __enter__(self):
        traits_of.cache_clear()  # an earlier server may have had this port
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_error):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # a client that gave up
            super().handle()

    def log_message(self, *_parts):
        pass

    def do_GET(self):
        listed = {"object": "list", "data": [{"id": "scripted"}]}
        self._send(200, json.dumps(self.server.pages.get(self.path, listed)))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        number, answer = self.server.take(body, self.headers)
        if self.server.closing.wait(None if answer is HANG else self.server.delay):
            self.close_connection = True
        elif isinstance(answer, Fault):
            self._send(answer.status, json.dumps({"error": {"message": answer.message}}))
        elif isinstance(answer, Raw):
            self._send(200, answer.body)
        elif self.path.endswith("/embeddings"):
            self._send(200, json.dumps(_embeddings(body["input"])))
        elif self.path.endswith("/responses"):
            response = _response(_completion(number, body | {"messages": []}, answer))
            event = {"type": "response.completed", "sequence_number": 0, "response": response}
            if body.get("stream"):
                self._send(200, f"data: {json.dumps(event)}\n\n", "text/event-stream")
            else:
                self._send(200, json.dumps(response))
        elif body.get("stream"):
            chunks = [*map(json.dumps, _chunks(_completion(number, body, answer))), "[DONE]"]
            self._send(200, "".join(f"data: {chunk}\n\n" for chunk in chunks), "text/event-stream")
        else:
            self._send(200, json.dumps(_completion(number, body, answer)))

    def _send(self, status, text, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(text.encode())


def _completion(number, body, answer):
    """Counts a word as a token."""
    message, reason = {"role": "assistant", "content": None}, "stop"
    if isinstance(answer, Call | list):
        reason = "tool_calls"
        message["tool_calls"] = [
            {"id": f"call-{number}-{n}", "type": "function", "function": vars(each)}
            for n, each in enumerate(answer if isinstance(answer, list) else [answer])
        ]
    elif isinstance(answer, Said):
        message, reason = message | answer.message, answer.ending
    elif isinstance(answer, CutOff):
        message["content"], reason = answer.text, "length"
    else:
        message["content"] = answer if isinstance(answer, str) else to_json(answer).decode()
    read = sum(len(str(each.get("content") or "").split()) for each in body["messages"])
    wrote = len(str(message["content"] or "call").split())
    return {
        "id": f"reply-{number}",
        "object": "chat.completion",
        "created": 0,
        "model": body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": read, "completion_tokens": wrote, "total_tokens": read + wrote},
    } | (answer.beside if isinstance(answer, Said) else {})


def _response(completion):
    """The same reply in the Responses API."""
    message = completion["choices"][0]["message"]
    text = {"type": "output_text", "text": message["content"], "annotations": []}
    said = {"type": "message", "id": "m", "role": "assistant", "status": "completed"}
    calls = [
        {"type": "function_call", "call_id": each["id"], **each["function"]}
        for each in message.get("tool_calls", [])
    ]
    output = calls or [said | {"content": [text]}]
    return {"id": completion["id"], "object": "response", "status": "completed", "output": output}


def _chunks(completion):
    """Texts and arguments arrive five characters at a time."""
    choice = completion["choices"][0]
    message = choice["message"]

    def pieces(text):
        return [text[at : at + 5] for at in range(0, len(text), 5)]

    deltas = [{"role": "assistant"}, *({"content": p} for p in pieces(message["content"] or ""))]
    for index, each in enumerate(message.get("tool_calls", [])):
        function = each["function"]
        parts = [each | {"function": function | {"arguments": ""}}]
        parts += [{"function": {"arguments": piece}} for piece in pieces(function["arguments"])]
        deltas += [{"tool_calls": [part | {"index": index}]} for part in parts]
    for delta in [*deltas, {}]:
        reason = None if delta else choice["finish_reason"]
        yield completion | {
            "object": "chat.completion.chunk",
            "choices": [{"index": 0, "delta": delta, "finish_reason": reason}],
            "usage": None,
        }


def _embeddings(texts):
    def vector(text):
        places = [zlib.crc32(word.encode()) % 16 for word in text.lower().split()]
        return [float(places.count(place)) for place in range(16)]

    return {"data": [{"index": n, "embedding": vector(text)} for n, text in enumerate(texts)]}
