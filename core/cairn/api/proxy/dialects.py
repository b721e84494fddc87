"""Where each protocol keeps its conversation, its reply, and room for advice."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

from cairn.api.proxy.streams import (
    Assembler,
    ChatAssembler,
    Json,
    MessagesAssembler,
    ResponsesAssembler,
)
from cairn.formats.runs import anthropic, openai_chat, responses
from cairn.formats.runs.messages import Message, text_of
from cairn.formats.runs.placement import (
    extended,
    is_direct,
    item_with_text,
    model_reads_item,
    takes_text,
)
from cairn.runs.actors import AGENT
from cairn.values import digest


class Reply(NamedTuple):
    messages: list[Message]
    ids: list[str]  # by which a later request can name it, and not repeat it


class Dialect(ABC):
    field = "messages"  # of the request, that holds the conversation
    assembler: Callable[[], Assembler]

    @abstractmethod
    def messages(self, items: list[Json]) -> list[Message]:
        """One for each item."""

    @abstractmethod
    def replies(self, request: Json, body: Json) -> list[Reply]:
        """One for each choice."""

    @abstractmethod
    def with_text(self, item: Json, text: str) -> list[Json]:
        """What to send in place of a user's message or a tool's result."""

    def items(self, request: Json) -> list[Json]:
        return list(request[self.field])

    def instructions(self, request: Json) -> str:
        """Those that are not among the items."""
        return ""

    def continued(self, request: Json) -> list[str]:
        """The ids of a history that the upstream keeps."""
        return []

    def has_stored_tools(self, request: Json) -> bool:
        """Whether the upstream may know of tools that the request does not list."""
        return False

    def takes_advice(self, request: Json) -> bool:
        return True

    def reference(self, item: Json) -> str:
        """The id of the item that this one stands for, if it does."""
        return ""

    def model_reads(self, items: list[Json], at: int) -> bool:
        """False for a result that goes to code that the model wrote, which advice would break."""
        return True


class Chat(Dialect):
    assembler = ChatAssembler

    def messages(self, items: list[Json]) -> list[Message]:
        return openai_chat.messages(items)

    def replies(self, request: Json, body: Json) -> list[Reply]:
        said = [choice["message"] | {"role": "assistant"} for choice in body["choices"]]
        return [Reply([message], []) for message in self.messages(said)]

    def with_text(self, item: Json, text: str) -> list[Json]:
        return [item | {"content": extended(item.get("content"), text, "text")}]

    def model_reads(self, items: list[Json], at: int) -> bool:
        return isinstance(items[at].get("content"), str | list | None)


class Responses(Dialect):
    field = "input"
    assembler = ResponsesAssembler

    def messages(self, items: list[Json]) -> list[Message]:
        return responses.messages(items)

    def replies(self, request: Json, body: Json) -> list[Reply]:
        if body.get("status") in ("failed", "cancelled", "queued", "in_progress"):
            return []
        items = [item.get("id") for item in body["output"] if request.get("store") is not False]
        ids = [body.get("id"), _conversation_id(request), *items]
        said = [Message(AGENT, each.parts) for each in self.messages(body["output"])]
        return [Reply(said, [str(each) for each in ids if each])]

    def with_text(self, item: Json, text: str) -> list[Json]:
        return item_with_text(item, text)

    def items(self, request: Json) -> list[Json]:
        given = request.get("input") or []
        return [{"role": "user", "content": given}] if isinstance(given, str) else list(given)

    def instructions(self, request: Json) -> str:
        return text_of(request.get("instructions"))

    def continued(self, request: Json) -> list[str]:
        earlier = request.get("previous_response_id") or _conversation_id(request)
        return [str(earlier)] if earlier else []

    def has_stored_tools(self, request: Json) -> bool:
        return "prompt" in request

    def reference(self, item: Json) -> str:
        is_one = item.get("type") in (None, "item_reference") and "role" not in item
        return str(item.get("id") or "") if is_one else ""

    def model_reads(self, items: list[Json], at: int) -> bool:
        return model_reads_item(items, at)


class Messages(Dialect):
    assembler = MessagesAssembler

    def messages(self, items: list[Json]) -> list[Message]:
        return anthropic.messages(items)

    def replies(self, request: Json, body: Json) -> list[Reply]:
        said = {"role": "assistant", "content": body["content"]}
        ids = [request.get("thread") and body.get("id"), self.reference(said)]
        return [Reply(self.messages([said]), [str(each) for each in ids if each])]

    def with_text(self, item: Json, text: str) -> list[Json]:
        """Inside a result: text beside it would end the model's turn, and drop its thinking."""
        content = item["content"]
        last = content[-1] if isinstance(content, list) and content else {}
        if last.get("type") == "tool_result" and takes_text(last.get("content")):
            result = last | {"content": extended(last.get("content"), text, "text")}
            return [item | {"content": [*content[:-1], result]}]
        return [item | {"content": extended(content, text, "text")}]

    def instructions(self, request: Json) -> str:
        return text_of(request.get("system"))

    def continued(self, request: Json) -> list[str]:
        earlier = (request.get("thread") or {}).get("previous_message_id")
        return [str(earlier)] if earlier else []

    def has_stored_tools(self, request: Json) -> bool:
        return bool(self.continued(request))

    def takes_advice(self, request: Json) -> bool:
        """A thread does not repeat a call, so with a container its result may be for code."""
        may_go_to_code = request.get("container") and self.continued(request)
        return not (may_go_to_code or request.get("compaction"))

    def reference(self, item: Json) -> str:
        """A summary is the reply to one request, and the whole history of the next."""
        match item["content"]:
            case [{"type": "compaction", "content": summary}]:
                return digest(summary)
        return ""

    def model_reads(self, items: list[Json], at: int) -> bool:
        before = (item["content"] for item in items[:at][-1:])
        return all(all(map(is_direct, blocks)) for blocks in before if isinstance(blocks, list))


def _conversation_id(request: Json) -> Any:
    given = request.get("conversation")
    return given.get("id") if isinstance(given, dict) else given
