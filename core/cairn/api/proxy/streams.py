"""Puts a streamed reply together, into the body that it would have had unstreamed."""

import json
from dataclasses import dataclass, field
from typing import Any, Protocol

from pydantic_core import from_json

from cairn.formats.runs.messages import text_of
from cairn.formats.runs.transcript import parsed

Json = dict[str, Any]


class Assembler(Protocol):
    def add(self, event: Json) -> bool:
        """Whether the reply may be whole now. Some servers say so more than once."""

    def body(self) -> Json | None:
        """Asked for at such an event, and at `[DONE]`. None if there is no reply."""


def read_json(text: bytes) -> tuple[Any, Any]:
    """The value as it is, and one that can be stored.

    They differ if a text was cut within a character, as JavaScript does, and has half of it left.
    """
    try:
        return (value := from_json(text)), value
    except ValueError:
        return (value := json.loads(text)), _whole_characters(value)


def _whole_characters(value: Any) -> Any:
    text = json.dumps(value, ensure_ascii=False).encode("utf-16", "surrogatepass")
    return from_json(text.decode("utf-16", "replace"))


class EventReader:
    """Reads server-sent events, wherever the network cuts them."""

    def __init__(self, assembler: Assembler) -> None:
        self._assembler = assembler
        self._unended: list[bytes] = []
        self._data: list[bytes] = []
        self._given: Json | None = None

    def read(self, chunk: bytes) -> Json | None:
        """The reply, if this chunk ends it."""
        self._unended.append(chunk)
        if b"\n" not in chunk:
            return None
        *lines, rest = b"".join(self._unended).split(b"\n")
        self._unended = [rest]
        ends = [self._take(line.strip()) for line in lines]
        if not any(ends) or (body := self._assembler.body()) == self._given:
            return None
        self._given = body
        return body and _whole_characters(body)

    def _take(self, line: bytes) -> bool:
        if not line:
            self._data.clear()
        if not line.startswith(b"data:"):
            return False
        if line[5:].strip() == b"[DONE]":
            return True
        self._data.append(line[5:])
        try:
            event = json.loads(b"\n".join(self._data))
        except ValueError:  # the rest is on the next line
            return False
        self._data.clear()
        return isinstance(event, dict) and self._assembler.add(event)


@dataclass
class _Call:
    id: str = ""
    name: str = ""
    pieces: list[str] = field(default_factory=list)

    @property
    def arguments(self) -> str:
        return "".join(self.pieces)


class _Choice:
    def __init__(self) -> None:
        self.has_ended = False
        self._text: list[str] = []
        self._calls: list[_Call] = []
        self._by_index: dict[object, _Call] = {}

    def add(self, delta: Json) -> None:
        self._text.append(text_of(delta.get("content") or delta.get("refusal")))
        for part in delta.get("tool_calls") or ():
            self._add_to_call(part.get("index"), part.get("id"), part.get("function") or part)
        if older := delta.get("function_call"):
            self._add_to_call(None, None, older)

    def message(self) -> Json:
        calls = [
            {"id": call.id, "function": {"name": call.name, "arguments": call.arguments}}
            for call in self._calls
            if call.name
        ]
        return {"content": "".join(self._text), "tool_calls": calls}

    def _add_to_call(self, index: object, given_id: object, function: Json) -> None:
        function = function.get("custom") or function
        call_id, name = str(given_id or ""), function.get("name") or ""
        piece = function.get("arguments", function.get("input"))
        piece = (piece or "") if isinstance(piece, str | None) else json.dumps(piece)
        call = self._meant(index, call_id, name)
        if call and call_id and (call_id, name, piece) == (call.id, call.name, call.arguments):
            return  # the whole call once more
        if call is None or (name and call.name and _begins_another(call, call_id, name, piece)):
            self._calls.append(call := _Call())
        if index is not None:
            self._by_index[index] = call
        call.id = call.id or call_id
        call.name += "" if name == call.name else name
        call.pieces.append(piece)

    def _meant(self, index: object, call_id: str, name: str) -> _Call | None:
        """Servers leave the index out, or give every call the same one."""
        indexed = self._by_index.get(index)
        if name and index is not None and indexed is None:
            return None
        if call_id and (indexed is None or indexed.id != call_id):
            indexed = next((call for call in reversed(self._calls) if call.id == call_id), indexed)
        return indexed or next(reversed(self._calls), None)


def _begins_another(call: _Call, call_id: str, name: str, piece: str) -> bool:
    if call_id and call.id and call_id != call.id:
        return True
    is_whole = call.arguments.rstrip().endswith("}") and isinstance(parsed(call.arguments), dict)
    return (is_whole and bool(piece or name != call.name or not call_id)) or (
        name != call.name and not call.id
    )


class ChatAssembler:
    def __init__(self) -> None:
        self._choices: dict[int, _Choice] = {}

    def add(self, event: Json) -> bool:
        if event.get("error"):
            self._choices.clear()
        is_an_end = False
        for each in event.get("choices") or ():
            choice = self._choices.setdefault(each.get("index") or 0, _Choice())
            choice.add(each.get("delta") or {})
            if each.get("finish_reason") not in (None, "", "error"):
                is_an_end = choice.has_ended = True
        return is_an_end and all(choice.has_ended for choice in self._choices.values())

    def body(self) -> Json | None:
        choices = [{"message": self._choices[index].message()} for index in sorted(self._choices)]
        return {"choices": choices} if choices else None


class ResponsesAssembler:
    def __init__(self) -> None:
        self._items: list[Json] = []
        self._response: Json | None = None

    def add(self, event: Json) -> bool:
        if event.get("type") == "response.output_item.done":
            self._items.append(event["item"])
        if has_ended := event.get("type") in ("response.completed", "response.incomplete"):
            self._response = event["response"]
        return has_ended

    def body(self) -> Json | None:
        """Some servers do not repeat the items at the end."""
        ended = self._response
        return ended and ended | {"output": ended.get("output") or self._items}


class MessagesAssembler:
    def __init__(self) -> None:
        self._blocks: dict[int, tuple[Json, list[str]]] = {}  # each with its text or its input
        self._first: list[Json] = []  # a call from executed code comes whole, in the first event
        self._id: str | None = None
        self._has_ended = False

    def add(self, event: Json) -> bool:
        match event.get("type"):
            case "message_start":
                self._first = event["message"].get("content") or []
                self._id = event["message"].get("id")
            case "content_block_start":
                self._blocks[event["index"]] = event["content_block"], []
            case "content_block_delta":
                delta = event["delta"]
                self._blocks[event["index"]][1].append(
                    delta.get("text") or delta.get("partial_json") or delta.get("content") or ""
                )
            case "message_stop":
                self._has_ended = True
                return True
        return False

    def body(self) -> Json | None:
        blocks = [_filled(block, "".join(pieces)) for block, pieces in self._blocks.values()]
        return {"id": self._id, "content": [*self._first, *blocks]} if self._has_ended else None


def _filled(block: Json, added: str) -> Json:
    if block["type"] == "text":
        return block | {"text": block.get("text", "") + added}
    if block["type"] == "compaction":
        return block | {"content": added or block.get("content")}
    return block | {"input": parsed(added)} if added else block
