"""A request's messages, as the inputs and reply of each of its turns."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from cairn.formats.runs.messages import Call, Message, Part, Result
from cairn.runs.actors import AGENT, SYSTEM, USER
from cairn.values import Value


class Mark(Value):
    """Kept on a reply, where the framework has room, so that any process can go on with its run."""

    run_id: str
    started: datetime
    turn: int
    reply_id: str
    advice: str = ""
    is_refused: bool = False  # the model's server would not take the advice so far


@dataclass
class Exchange:
    inputs: list[Message] = field(default_factory=list)
    reply: list[Part] = field(default_factory=list)
    last_item: int | None = None  # the index of the last input, which takes the advice
    mark: Mark | None = None

    @property
    def user_texts(self) -> list[str]:
        return [each.text for each in self.inputs if each.role == USER and each.text.strip()]

    @property
    def results(self) -> list[Result]:
        return [result for each in self.inputs for result in each.results]

    @property
    def asked_key(self) -> int:
        """Results are known by their calls, since agents shorten old ones."""
        return hash((*self.user_texts[-1:], *(each.call_id for each in self.results[-1:])))

    @property
    def reply_key(self) -> int:
        calls = (part.id or part.tool for part in self.reply if isinstance(part, Call))
        texts = (part.strip() for part in self.reply if isinstance(part, str))
        return hash(next(calls, None) or "".join(texts))


def exchanges_of(
    messages: Iterable[Message], marks: dict[int, Mark] | None = None
) -> list[Exchange]:
    """The last one has no reply. `marks` are by the index of their message."""
    exchanges, has_reply = [Exchange()], False
    for at, message in enumerate(messages):
        mark = (marks or {}).get(at)
        if message.role == SYSTEM or not message.role:
            continue
        if has_reply and (message.role != AGENT or (mark and exchanges[-1].mark)):
            exchanges.append(Exchange())
        current, has_reply = exchanges[-1], message.role == AGENT
        if has_reply:
            current.reply += message.parts
            current.mark = mark or current.mark
        else:
            current.inputs.append(message)
            current.last_item = at
    return [*exchanges, Exchange()] if has_reply else exchanges


def keys_of(exchanges: Iterable[Exchange]) -> Iterator[int]:
    """Of what was said, which stays when an agent drops calls from its history."""
    for exchange in exchanges:
        yield from map(hash, exchange.user_texts)
        yield exchange.reply_key
