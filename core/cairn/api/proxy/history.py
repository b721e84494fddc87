"""Adds what a request brings to its conversation's steps and turns."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

from cairn.api.proxy.matching import Fit, Match
from cairn.api.proxy.model_request import Exchange, ModelRequest
from cairn.formats.runs.messages import Call, Message
from cairn.formats.runs.transcript import Transcript, require_step_limit
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.rule_advice import with_warnings
from cairn.records.conversations import Turn
from cairn.runs.actors import AGENT
from cairn.runs.model import Step


class History:
    """A conversation up to the reply that is asked for."""

    def __init__(
        self, task: str = "", steps: Iterable[Step] = (), turns: Iterable[Turn] = ()
    ) -> None:
        self.task, self.steps, self.turns = task, list(steps), list(turns)
        self.kept_steps, self.kept_turns = len(self.steps), len(self.turns)  # left as they were

    def cut(self, number: int) -> None:
        """Drops this turn, with the messages that led to it, and all after it."""
        if number < len(self.turns):
            del self.steps[self.turns[number - 1].end if number else 0 :], self.turns[number:]
            self._changed(len(self.steps), number)

    def begin(self, exchanges: Sequence[Exchange]) -> None:
        self.steps += self._read(exchanges[0].inputs)
        self._adopt(exchanges)

    def add_unplaced(self, request: ModelRequest) -> None:
        """For a run that the agent names, when none of the replies in the history is known."""
        latest = request.exchanges[-2:]
        if self.turns and len(latest) == 2:
            self._adopt(latest)
        else:  # a run of release 0.1 has no turns, but it has that reply
            self.steps += self._read(request.last.inputs)

    def follow(self, request: ModelRequest, match: Match) -> None:
        turn, exchanges = self.turns[match.found.turn.number], request.exchanges
        if match.fit is Fit.REPEAT:
            del self.steps[turn.start :], self.turns[turn.number :]
            self._changed(turn.start, turn.number)
            return
        parts = _parts_of(turn, exchanges, match.at)
        reply = [message for each in exchanges[parts.start : parts.stop] for message in each.reply]
        inputs = [message for at in parts for message in exchanges[at + 1].inputs]
        self._changed(turn.start, len(self.turns))
        if turn is not self.turns[-1] or not {*turn.keys}.isdisjoint(exchanges[match.at].keys):
            self._answer_calls(turn, reply, inputs)
        else:  # the agent goes on with another reply to that request
            self.steps[turn.start :] = advised(self._read([*reply, *inputs]), turn.advice)
            chosen = described(Exchange(reply=reply), turn.start)
            others = (*turn.keys, *turn.other_keys)
            self.turns[-1] = turn.model_copy(update=chosen | {"other_keys": others})
            self._changed(turn.start, turn.number)
        self._adopt(exchanges[match.at + 1 :])

    def reread(self, exchanges: Sequence[Exchange]) -> None:
        """From a whole history, which has the fields that the project drops from stored runs."""
        whole = History()
        whole.begin([*exchanges, Exchange()])
        count = self.turns[len(exchanges) - 1].end
        if len(whole.steps) == count:
            self.task = whole.task
            pairs = zip(whole.steps, self.steps, strict=False)
            self.steps[:count] = [new.model_copy(update={"advice": o.advice}) for new, o in pairs]

    def _answer_calls(self, turn: Turn, reply: list[Message], inputs: list[Message]) -> None:
        """The recorded reply stands, since a history can leave out or only name parts of it."""
        made = {call.id: call for message in reply for call in message.calls if call.id}
        recorded, ids = self.steps[turn.start : turn.end], iter(turn.call_ids)
        calls = (Call(step.tool, step.arguments, next(ids)) for step in recorded if step.tool)
        edited = [
            again if (again := made.pop(call.id or "", None)) and again.tool == call.tool else call
            for call in calls
        ]
        read = iter(self._read([Message(AGENT, edited), *inputs]))
        for at, old in enumerate(recorded, turn.start):
            if old.tool:
                new = next(read)
                answer = {"result": new.result, "ok": new.ok} if new.result or not new.ok else {}
                self.steps[at] = old.model_copy(update={"arguments": new.arguments} | answer)
        self.steps += read

    def _adopt(self, exchanges: Sequence[Exchange]) -> None:
        """Replies that did not pass here, and what follows each. They have no keys to be found by,
        since every conversation of an agent can open with the same ones."""
        for exchange, following in pairwise(exchanges):
            about = described(exchange, len(self.steps)) | {"keys": ()}
            self.turns.append(Turn(number=len(self.turns), asked=exchange.asked, **about))
            self.steps += self._read([*exchange.reply, *following.inputs])
        require_step_limit(len(self.steps))

    def _read(self, messages: Iterable[Message]) -> tuple[Step, ...]:
        transcript = Transcript(self.task)
        transcript.follow(messages)
        self.task = transcript.task
        return transcript.steps

    def _changed(self, step: int, turn: int) -> None:
        self.kept_steps, self.kept_turns = min(self.kept_steps, step), min(self.kept_turns, turn)


def _parts_of(turn: Turn, exchanges: Sequence[Exchange], at: int) -> range:
    """Some agents put each of a reply's parallel calls just before its result."""
    first, unseen = at, {*turn.keys} - {*exchanges[at].keys}
    while first and exchanges[first - 1].calls and unseen >= {*exchanges[first - 1].keys}:
        first -= 1
        unseen -= {*exchanges[first].keys}
    return range(first, at + 1)


def steps_of(reply: Iterable[Message]) -> tuple[Step, ...]:
    transcript = Transcript()
    transcript.follow(reply)
    return transcript.steps


def described(exchange: Exchange, start: int) -> dict[str, Any]:
    """A turn's fields about its reply."""
    return {
        "start": start,
        "end": start + len(steps_of(exchange.reply)),
        "keys": tuple(exchange.keys),
        "call_ids": tuple(call.id for message in exchange.reply for call in message.calls),
        "tools": exchange.tools,
    }


def advice_after(
    session: AdviceSession, steps: Sequence[Step], followed: int, last_reply: int
) -> str:
    """Follows the remaining steps. A call that broke a rule has been made, so it is told of."""
    warnings: list[str] = []
    for at, step in enumerate(steps[followed:], followed):
        if step.tool and at >= last_reply:
            warnings += session.rules.warnings(step.tool, step.arguments)
        session.follow(step)
    return with_warnings(warnings, session.advise().text)


def advised(steps: Sequence[Step], advice: str) -> list[Step]:
    is_reply = bool(steps) and steps[0].actor == AGENT
    return [steps[0].model_copy(update={"advice": advice}), *steps[1:]] if is_reply else [*steps]
