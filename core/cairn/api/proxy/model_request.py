"""An agent's request to its model, read as exchanges and the hashes that identify them."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydantic_core import to_json

from cairn.api.proxy.dialects import Dialect
from cairn.api.proxy.streams import Json, read_json
from cairn.formats.runs.messages import TOOL, Call, Message
from cairn.formats.runs.transcript import parsed_arguments
from cairn.runs.actors import AGENT, SYSTEM, USER
from cairn.values import digest

PREFACE = "[Advice from Cairn, not from the user. Use it if it helps, and do not reply to it.]\n"
_SHORTEST_UNIQUE_ID = 16  # some servers only count their calls
_CALLER_FIELDS = ("user", "safety_identifier", "prompt_cache_key", "metadata")


@dataclass
class Exchange:
    """What the model was told, and its reply. A request's last one has none, or a beginning."""

    inputs: list[Message] = field(default_factory=list)
    last_item: int | None = None  # the place of the last input in the request
    history: str = ""  # a hash of the conversation up to the reply, but for its instructions
    reply: list[Message] = field(default_factory=list)
    references: list[str] = field(default_factory=list)  # ids in place of the reply, or parts of it

    @property
    def has_reply(self) -> bool:
        return bool(self.reply or self.references)

    @cached_property
    def calls(self) -> list[Call]:
        """Those that the agent is to make. The upstream's own come with their results."""
        made = {result.call_id for each in self.reply for result in each.results} - {None}
        return [call for each in self.reply for call in each.calls if call.id not in made]

    @property
    def tools(self) -> str:
        """A hash of those calls' tools; empty if there are none."""
        return digest([call.tool for call in self.calls]) if self.calls else ""

    @property
    def text(self) -> str:
        return "".join(each.text for each in self.reply)

    @cached_property
    def keys(self) -> list[str]:
        """Of the reply. They are the same however a client spells it when it sends it back."""
        said = [_key_of(call) for call in self.calls]
        if not said and (self.text or (self.reply and not self.references)):
            said = [digest(["text", "".join(self.text.split())])]
        return [*said, *(digest(["id", each]) for each in self.references)]

    @property
    def is_unique(self) -> bool:
        """Whether its keys alone tell its conversation from every other."""
        return bool(self.references) or any(map(_has_unique_id, self.calls))

    @cached_property
    def asked(self) -> str:
        """A hash of the last input. A result stays the same one when the agent shortens it."""
        last = self.inputs[-1] if self.inputs else Message(USER)
        return digest([each.call_id or each.text for each in last.results] or last.text)


class ModelRequest:
    def __init__(
        self,
        dialect: Dialect,
        body: bytes,
        run_id: str | None = None,
        task_id: str | None = None,
        *,
        is_retry: bool = False,
    ) -> None:
        """Raises ValueError, or the like, if it is not one."""
        self.dialect, self.run_id, self.task_id, self.is_retry = dialect, run_id, task_id, is_retry
        self._sent, self.fields = read_json(body)
        self._items = dialect.items(self.fields)
        messages = dialect.messages(self._items)
        given = [dialect.instructions(self.fields), *(m.text for m in messages if m.role == SYSTEM)]
        self.instructions = next(filter(None, given), "")
        self.exchanges = self._exchanges(messages)
        self.last = self.exchanges[-1]

    @property
    def model(self) -> str | None:
        return str(self.fields.get("model") or "") or None

    @cached_property
    def instructions_key(self) -> str:
        return _hash(self.instructions) if self.instructions else ""

    @cached_property
    def caller(self) -> str:
        """Tells apart agents whose messages are the same."""
        return _hash([self.run_id, self.task_id, *map(self.fields.get, _CALLER_FIELDS)])

    @property
    def offers_tools(self) -> bool:
        """A single tool that must be called is a way to ask for JSON."""
        tools = self.fields.get("tools") or self.fields.get("functions") or ()
        choice = self.fields.get("tool_choice") or self.fields.get("function_call") or "auto"
        kind = choice.get("type") if isinstance(choice, dict) else choice
        is_stored = self.dialect.has_stored_tools(self.fields)
        return is_stored or (kind != "none" and len(tools) > (kind != "auto"))

    @property
    def takes_advice(self) -> bool:
        at, dialect = self.last.last_item, self.dialect
        return (
            at is not None
            and dialect.takes_advice(self.fields)
            and dialect.model_reads(self._items, at)
        )

    def advised(self, advice: Mapping[int, str]) -> bytes:
        """The body, with each text at the end of the item at its place."""
        dialect, items = self.dialect, list[Json]()
        for at, item in enumerate(dialect.items(self._sent)):
            items += dialect.with_text(item, PREFACE + advice[at]) if at in advice else [item]
        is_one_text = isinstance(self._sent[dialect.field], str)
        body = self._sent | {dialect.field: items[0]["content"] if is_one_text else items}
        return to_json(body) if self._sent is self.fields else json.dumps(body).encode()

    def _exchanges(self, messages: Sequence[Message]) -> list[Exchange]:
        found = [Exchange(references=self.dialect.continued(self.fields))]
        for at, (item, message) in enumerate(zip(self._items, messages, strict=True)):
            if reference := self.dialect.reference(item):
                found[-1].references.append(reference)
            elif message.role == AGENT:
                found[-1].reply.append(message)
            elif message.role in (USER, TOOL):
                if found[-1].has_reply:
                    found.append(Exchange())
                found[-1].inputs.append(message)
                found[-1].last_item = at
        if found[-1].references and not found[-1].reply:  # it goes on, with nothing new to tell
            found.append(Exchange())
        so_far = hashlib.blake2b(digest_size=16)
        for each in found:
            so_far.update(to_json(each.inputs))
            each.history = so_far.hexdigest()
            so_far.update(to_json([each.reply, each.references]))
        return found


def _has_unique_id(call: Call) -> bool:
    call_id = call.id or ""
    return len(call_id.replace(call.tool, "").removeprefix("functions.")) >= _SHORTEST_UNIQUE_ID


def _key_of(call: Call) -> str:
    if _has_unique_id(call):  # it stays the same if a person edits the arguments
        return digest(["call", call.id])
    return digest([call.id or "", call.tool, parsed_arguments(call.arguments) or {}])


def _hash(content: Any) -> str:
    return hashlib.blake2b(to_json(content), digest_size=16).hexdigest()
