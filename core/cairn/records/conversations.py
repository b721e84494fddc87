"""What the proxy keeps beside a run, to know its conversation again. It holds no text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from pydantic import Field

from cairn.runs.model import Run
from cairn.values import Value, digest

_GENERATED_ID = re.compile("[0-9a-f]{32}")


class Delivery(StrEnum):
    """Whether a request carried advice and, if not, why."""

    ADVISED = "advised"
    NO_ADVICE = "no_advice"  # the graph had none, or the model would not have read it
    REFUSED = "refused"  # by the upstream, which then took the request without it
    UNFOLLOWED = "unfollowed"  # its history could not be read
    SIDE_CALL = "side_call"
    CONTROL = "control"  # its run gets none, on purpose


class Turn(Value):
    """One request and its reply. Its texts are hashes, but for the advice, which is not stored."""

    number: int
    time: float = 0.0  # of the request; it grows with the number
    history: str = ""  # the request's messages
    asked: str = ""  # the last of them, which took the advice
    instructions: str = ""
    caller: str = ""
    offers_tools: bool = False
    is_first: bool = False  # to pass through the proxy
    delivery: Delivery = Delivery.NO_ADVICE
    advice: str = Field(default="", exclude=True)
    start: int = 0  # the reply is `steps[start:end]` of the run
    end: int = 0
    call_ids: tuple[str | None, ...] = ()
    tools: str = ""  # those that the agent is to call
    keys: tuple[str, ...] = ()  # by which a history names the reply
    other_keys: tuple[str, ...] = ()  # of other choices, and of replies to earlier tries

    @property
    def is_answered(self) -> bool:
        return bool(self.keys or self.other_keys)

    @property
    def search_keys(self) -> set[str]:
        """A first request with no reply yet is found by its history."""
        return {*self.keys, *self.other_keys} or {self.history}

    def has_any(self, keys: Iterable[str]) -> bool:
        return any(key in self.keys or key in self.other_keys for key in keys)


class FoundTurn(NamedTuple):
    thread: str
    turn: Turn
    is_last: bool
    is_claimed: bool = False  # by a request that goes on from it
    stamp: int = 0  # grows with each write; 0 if it is not stored yet

    def merged(self, other: "FoundTurn | None") -> "FoundTurn":
        """With another account of the same turn. Either can be behind."""
        if other is None or other.turn.time < self.turn.time:
            return self
        if other.turn.time > self.turn.time or other.turn.is_answered > self.turn.is_answered:
            return other
        return self._replace(is_last=self.is_last and other.is_last)

    def is_current(self, turns: Sequence[Turn]) -> bool:
        number = self.turn.number
        is_there = number < len(turns) and turns[number].time == self.turn.time
        is_there = is_there and turns[number].is_answered == self.turn.is_answered
        return is_there and self.is_last == (number == len(turns) - 1)


@dataclass(frozen=True)
class Conversation:
    run: Run
    turns: tuple[Turn, ...] = ()
    is_claimed: bool = False  # its first request is on its way

    @property
    def thread(self) -> str:
        return thread_of(str(self.run.id))

    @property
    def time(self) -> float:
        return self.turns[-1].time if self.turns else 0.0

    @property
    def has_reply(self) -> bool:
        """Until it has, there is no run to store."""
        return bool(self.run.steps) or any(turn.is_answered for turn in self.turns[-1:])

    def found_turns(self, most: int | None = None) -> list[FoundTurn]:
        """Latest first."""
        thread, last = self.thread, len(self.turns) - 1
        latest = self.turns[::-1][:most]
        return [FoundTurn(thread, each, each.number == last, self.is_claimed) for each in latest]


def thread_of(run_id: str) -> str:
    """An id that an agent chose could name a customer, so it is hashed."""
    return run_id if _GENERATED_ID.fullmatch(run_id) else digest(run_id)
