"""Reads OpenAI's two protocols, Chat Completions and Responses, as chat messages."""

from collections.abc import Iterable
from typing import Any, Protocol

Json = dict[str, Any]


class Dialect(Protocol):
    """One is made for each request."""

    field: str  # of the request, that holds the conversation
    reply_id: str  # once it has come, if a later request can name it in place of its history

    def items(self, request: Json) -> list[Json]:
        """The conversation as it was sent. Empty if only the upstream knows the rest."""

    def messages(self, items: list[Json]) -> list[Json]: ...

    def reply(self, body: Json) -> Json: ...

    def streamed(self, event: Json) -> Json | None:
        """The whole reply, at the event that completes it."""


class Chat:
    field = "messages"
    reply_id = ""

    def __init__(self) -> None:
        self._text: list[str] = []
        self._calls: dict[object, Json] = {}
        self._older_call: Json = {}  # `function_call`, which has no id

    def items(self, request: Json) -> list[Json]:
        return list(request["messages"])

    def messages(self, items: list[Json]) -> list[Json]:
        return items

    def reply(self, body: Json) -> Json:
        return dict(body["choices"][0]["message"], role="assistant")

    def streamed(self, event: Json) -> Json | None:
        choice: Json = next((c for c in event.get("choices") or () if not c.get("index")), {})
        delta = choice.get("delta") or {}
        self._text.append(delta.get("content") or "")
        for part in delta.get("tool_calls") or ():
            call = self._calls.setdefault(part.get("index", part.get("id")), _call(None, "", ""))
            call["id"] = call["id"] or part.get("id")
            _extend(call["function"], part.get("function") or {})
        if piece := delta.get("function_call"):
            _extend(self._older_call, piece)
        if choice.get("finish_reason"):
            reply = _assistant("".join(self._text), self._calls.values())
            return reply | {"function_call": self._older_call or None}
        return None


class Responses:
    field = "input"
    reply_id = ""

    def items(self, request: Json) -> list[Json]:
        if request.get("conversation"):
            return []
        given = request["input"]
        return [{"role": "user", "content": given}] if isinstance(given, str) else list(given)

    def messages(self, items: list[Json]) -> list[Json]:
        """The items of one reply become one message."""
        messages: list[Json] = []
        for item in items:
            kind = item.get("type", "message")
            if kind in ("function_call_output", "custom_tool_call_output"):
                result = {"tool_call_id": item.get("call_id"), "content": item["output"]}
                messages.append({"role": "tool", **result})
            elif kind == "message" and item["role"] != "assistant":
                messages.append(item)
            elif kind in ("message", "function_call", "custom_tool_call"):
                if not messages or messages[-1]["role"] != "assistant":
                    messages.append(_assistant("", ()))
                if kind == "message":
                    messages[-1]["content"] += _text(item["content"])
                else:
                    arguments = item.get("arguments", item.get("input"))
                    call = _call(item["call_id"], item["name"], arguments)
                    messages[-1]["tool_calls"].append(call)
        return messages

    def reply(self, body: Json) -> Json:
        self.reply_id = str(body.get("id") or "")
        return next(iter(self.messages(body["output"])), _assistant("", ()))

    def streamed(self, event: Json) -> Json | None:
        ended = event.get("type") in ("response.completed", "response.incomplete")
        return self.reply(event["response"]) if ended else None


def _assistant(text: str, calls: Iterable[Json]) -> Json:
    return {"role": "assistant", "content": text, "tool_calls": list(calls)}


def _call(call_id: str | None, name: str, arguments: Any) -> Json:
    return {"id": call_id, "function": {"name": name, "arguments": arguments}}


def _extend(function: Json, piece: Json) -> None:
    function["name"] = function.get("name") or piece.get("name") or ""
    function["arguments"] = function.get("arguments", "") + (piece.get("arguments") or "")


def _text(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "".join(part.get("text") or part.get("refusal") or "" for part in content)
