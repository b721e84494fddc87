"""A gateway logs each request with its whole history. Those that go on from another join it."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from cairn.formats.runs import scores
from cairn.formats.runs.conversation import reply_of, request_of
from cairn.formats.runs.frameworks import first
from cairn.formats.runs.messages import SHORTEST_CALL_ID, Call, Message, Result
from cairn.formats.runs.transcript import parsed_arguments
from cairn.runs.actors import AGENT, SYSTEM
from cairn.runs.model import as_text

Fields = dict[str, Any]
_SESSIONS = ("trace_id", "session_id", "conversation_id")
_OF_A_REQUEST = ("model", "model_id", "modelId", "contents", "tools")
_MOST_HELD = 50_000_000  # characters; past that, the conversation that has been quiet longest ends
_OVERHEAD = 2_000  # of each


@dataclass(eq=False)
class Conversation:
    where: str
    facts: Fields
    messages: list[Message]
    size: int = 0
    begun: int = 0  # how many messages its first request had
    marks: list[bytes] = field(default_factory=list)
    part_mark: bytes | None = None  # any longer conversation that has it is this one
    # The marks by which the next request, and the one before its first, will find it.
    ends: list[object] = field(default_factory=list)
    starts: list[object] = field(default_factory=list)


def is_request(record: Fields, messages: list[Message], has_reply: bool) -> bool:
    """As against a whole conversation, which is a run even if another begins like it."""
    if has_reply or "response" in record:
        return True
    is_waiting = bool(messages) and messages[-1].role != AGENT
    is_for_model = not request_of(record).keys().isdisjoint(_OF_A_REQUEST)
    return is_waiting and is_for_model and record.keys().isdisjoint(scores.NAMES)


class RequestLog:
    """Requests may be listed in any order, or twice, and conversations may be interleaved."""

    def __init__(self) -> None:
        self._open: dict[Conversation, None] = {}
        self._by_end: dict[object, dict[Conversation, None]] = defaultdict(dict)
        self._by_start: dict[object, dict[Conversation, None]] = defaultdict(dict)
        self._held = 0
        self._seen: set[int] = set()

    def add(
        self, where: str, record: Fields, facts: Fields, asked: list[Message], reply: list[Message]
    ) -> None:
        """`facts` is what to keep of the record."""
        previous = as_text(request_of(record).get("previous_response_id"))
        reply_id = as_text(reply_of(record).get("id")) if reply else ""
        marks, size = _marks([*asked, *reply])
        if name := reply_id or as_text(record.get("id")):
            if (whole := hash((name, *marks[-1:], str(facts.get("score"))))) in self._seen:
                return
            self._seen.add(whole)
        new = Conversation(where, facts, [*asked, *reply], size + _OVERHEAD, len(asked), marks)
        if not previous and facts.get("score") is None:
            new.part_mark = _part_mark(asked, reply, marks)
        new.ends = [*marks[-1:], *[reply_id] * bool(reply_id)]
        turns = [at for at, message in enumerate(asked) if message.role == AGENT]
        new.starts = [previous] if previous else [*_around_last_turn(marks, turns)]
        # A request that failed is sent again as it was. Two first requests are two users.
        begun = marks[: len(asked)][::-1] if turns or reply else []
        earlier: list[object] = [previous] if previous else [*begun]
        # Within a named session, the agent may have changed or discarded the logged reply.
        if (session := as_text(first(record, *_SESSIONS))) and asked and not previous:
            new.ends.append((session, marks[len(asked) - 1]))
            earlier += [(session, mark) for mark in begun if turns]
        if before := self._take(self._by_end, earlier):
            new = _joined(before, new, is_repeated=not previous)
        if after := self._take(self._by_start, new.ends):
            new = _joined(new, after, is_repeated=reply_id not in after.starts)
        self._open[new] = None
        self._held += new.size
        for index, keys in ((self._by_end, new.ends), (self._by_start, new.starts)):
            for key in keys:
                index[key][new] = None

    def ended(self, *, is_all: bool) -> Iterator[Conversation]:
        if is_all:
            yield from _without_parts([*self._open])
        while not is_all and self._held > _MOST_HELD:
            yield self._remove(next(iter(self._open)))

    def _take(
        self, index: dict[object, dict[Conversation, None]], keys: Sequence[object]
    ) -> Conversation | None:
        found = next((next(iter(index[key])) for key in keys if key in index), None)
        return found and self._remove(found)

    def _remove(self, conversation: Conversation) -> Conversation:
        del self._open[conversation]
        self._held -= conversation.size
        for index, keys in (
            (self._by_end, conversation.ends),
            (self._by_start, conversation.starts),
        ):
            for key in {*keys}:
                del index[key][conversation]
                if not index[key]:
                    del index[key]
        return conversation


def _joined(older: Conversation, then: Conversation, *, is_repeated: bool) -> Conversation:
    """It keeps the first request's id, so that a later, longer export updates it."""
    facts = older.facts | {name: fact for name, fact in then.facts.items() if fact is not None}
    head = then if is_repeated and then.begun < older.begun else older
    if head.facts.get("id"):
        facts |= {"id": head.facts["id"], "time": head.facts.get("time")}
    messages = then.messages if is_repeated else [*older.messages, *then.messages]
    size = then.size + older.size * (not is_repeated)
    marks, part_mark = then.marks, then.part_mark
    return Conversation(
        head.where, facts, messages, size, head.begun, marks, part_mark, then.ends, head.starts
    )


def _part_mark(asked: list[Message], reply: list[Message], marks: list[bytes]) -> bytes | None:
    """A reply may have been discarded, but only a unique id tells that from a second trial."""
    if asked and any(len(each.call_id or "") >= SHORTEST_CALL_ID for each in asked[-1].results):
        return marks[len(asked) - 1]
    is_midway = any(each.calls or each.results for each in reply or asked[-1:])
    return marks[-1] if is_midway else None


def _without_parts(conversations: list[Conversation]) -> Iterator[Conversation]:
    """A request that was retried, or logged out of turn, is left beside its conversation."""
    wanted = {each.part_mark for each in conversations} - {None}
    whole_by_mark: dict[bytes | None, Conversation] = {}
    kept = {each: each for each in conversations}
    for each in sorted(conversations, key=lambda each: len(each.marks))[::-1]:
        if whole := whole_by_mark.get(each.part_mark):
            kept[whole] = _joined(kept.pop(each), kept[whole], is_repeated=True)
        else:
            whole_by_mark |= {mark: each for mark in each.marks[:-1] if mark in wanted}
    return iter(kept.values())


def _around_last_turn(marks: list[bytes], turns: list[int]) -> Iterator[bytes]:
    """The request before this one ended with that turn or, if replies are not logged, before it."""
    if turns:
        yield marks[turns[-1]]
        within = {*turns}
        begun = next(at for at in reversed(turns) if at - 1 not in within)
        yield from marks[max(begun - 1, 0) : begun]


def _marks(messages: list[Message]) -> tuple[list[bytes], int]:
    """A hash of the conversation up to each message, however a client spells it, and its size.

    Instructions do not count, since they often hold the time of day.
    """
    so_far, marks, size = hashlib.blake2b(digest_size=16), [], 0
    for role, parts in messages:
        for part in parts if role != SYSTEM else ():
            if isinstance(part, Call):
                text = as_text([part.tool, parsed_arguments(part.arguments) or None, part.id])
            else:
                text = part.text if isinstance(part, Result) else part.strip()
            so_far.update(text.encode(errors="replace") + b"\0" * bool(text))
        size += sum(len(str(part)) for part in parts)
        marks.append(so_far.digest())
    return marks, size
