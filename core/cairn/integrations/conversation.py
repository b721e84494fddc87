"""One conversation of a framework's agent: its run, and the advice that each request carried."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple
from uuid import uuid4

from cairn.formats.runs.messages import Call, Part, Result
from cairn.formats.runs.transcript import parsed_arguments
from cairn.guidance.advice import Permission
from cairn.guidance.recording import text_copy
from cairn.guidance.rule_advice import with_warnings
from cairn.integrations.growing_run import GrowingRun, Saver, optional
from cairn.integrations.history import Exchange, Mark, keys_of
from cairn.integrations.reply import OpenReply
from cairn.runs.actors import USER
from cairn.runs.model import Step


class _Turn(NamedTuple):
    asked_key: int
    reply_key: int
    reply_id: str | None
    advice: str


class Conversation:
    """Safe to share between the threads of parallel calls."""

    def __init__(self, run: GrowingRun, task: str) -> None:
        self.run = run
        self.turns: list[_Turn] = []
        self.keys: list[int] = []  # of all that was said in the turns
        self.is_asking = False  # a request waits for its reply
        self._claimed: list[str] = []  # what the user says in that request, or in a failed one
        self._task: str | None = task  # until the message that gave it has been passed over
        self._asked = Exchange()  # since the last reply
        self._advice: str | None = None  # for `_asked`, so that a retry is the same request
        self._reply = OpenReply()
        self._warnings: list[str] = []
        self._is_refused = False
        self._lock = threading.RLock()
        self._saver = Saver(self._save)

    def position_in(self, exchanges: Sequence[Exchange]) -> int | None:
        """How many of them there are up to this conversation's last reply, if that is there."""
        if not self.turns:
            return None
        last = self.turns[-1]
        for at in reversed(range(len(exchanges) - 1)):
            mark = exchanges[at].mark
            if (
                mark.reply_id == last.reply_id
                if mark
                else exchanges[at].reply_key == last.reply_key
            ):
                return at + 1
        return None

    def goes_on_with(self, exchange: Exchange) -> bool:
        """False if another request has taken the conversation elsewhere.

        If the user has said more since a request that still seems to wait, that one has failed.
        """
        heard, texts = self._claimed, exchange.user_texts
        return texts[: len(heard)] == heard and (not self.is_asking or len(texts) > len(heard))

    def claim(self, exchange: Exchange) -> None:
        self.is_asking, self._claimed = True, exchange.user_texts

    def follow(self, exchanges: Sequence[Exchange], known: int) -> None:
        """Takes in the replies after the first `known`, which were given elsewhere."""
        with self._lock:
            if known:
                self._reply.edit(exchanges[known - 1].reply)
            for exchange in exchanges[known:-1]:
                self._hear(exchange)
                self._add_turn(exchange, exchange.mark)

    def ask(
        self,
        exchanges: Sequence[Exchange],
        has_room: Callable[[int], bool],
        model: str | None,
        *,
        is_rewritten: bool = False,
    ) -> dict[int, str]:
        """Advice by item: this turn's, and each earlier turn's where it stood, so caches hold.

        In a history that was rewritten since the last request, what the user says is not new.
        """
        with self._changing():
            self.is_asking = True
            self.run.model = self.run.model or model
            self._hear(last := exchanges[-1], is_rewritten=is_rewritten)
            if self._advice is None:
                self._advice = ""
                if last.last_item is not None and has_room(last.last_item):
                    with optional("advice"):
                        self._advice = self._compose()
            placed = [*self._earlier_advice(exchanges[:-1]), (last, self._advice)]
            return {e.last_item: text for e, text in placed if text and e.last_item is not None}

    def answer(self, parts: Iterable[Part], *, is_refused: bool = False) -> Mark:
        with self._changing():
            mark = Mark(
                run_id=self.run.id,
                started=self.run.started,
                turn=len(self.turns),
                reply_id=uuid4().hex,
                advice="" if is_refused else self._advice or "",
                is_refused=is_refused,
            )
            self._add_turn(Exchange(self._asked.inputs, [*parts]), mark)
            self.is_asking, self._claimed = False, []
            return mark

    @property
    def waiting_calls(self) -> list[Call]:
        with self._lock:
            return self._reply.waiting

    def check(self, call: Call) -> Permission:
        """As things stood before the reply, since its calls run side by side."""
        with self._lock:
            return self.run.check(call.tool, parsed_arguments(call.arguments))

    def begin_call(self, call: Call) -> None:
        with self._changing():
            self._reply.begin(call)

    def end_call(self, call: Call, result: Result) -> None:
        with self._changing():
            self._reply.end(call, result)

    def save(self) -> None:
        self._saver.flush()

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._lock:
            yield
        self._saver.note_change()

    def _save(self) -> None:
        with self._lock:
            self._reply.note_stored()
            run = self.run.so_far(self._reply.steps(), self._advice or "")
        self.run.deliver(run)

    def _hear(self, exchange: Exchange, *, is_rewritten: bool = False) -> None:
        """Hearing the same inputs again, as in a retry, adds nothing."""
        self._reply.confirm(exchange.results)
        steps, self._reply = self._reply.steps(), OpenReply()
        for step in steps:
            if step.tool and self.run.is_advised:
                with optional("checking a call"):
                    self._warnings += self.run.check(step.tool, step.arguments).warnings
            self.run.add(step)
        heard, texts = self._asked.user_texts, [] if is_rewritten else exchange.user_texts
        for text in texts[len(heard) :] if texts[: len(heard)] == heard else texts:
            if text != self._task:
                self.run.add(Step(actor=USER, text=text_copy(text)))
            self._task = self._advice = None
        self._asked = exchange

    def _add_turn(self, exchange: Exchange, mark: Mark | None) -> None:
        advice = mark.advice if mark else ""
        if mark and mark.is_refused:
            self._is_refused = True
        reply_id = mark.reply_id if mark else None
        self.turns.append(_Turn(exchange.asked_key, exchange.reply_key, reply_id, advice))
        self.keys += keys_of([exchange])
        self._reply = OpenReply(exchange.reply, advice)
        self._asked, self._advice, self._warnings = Exchange(), None, []

    def _compose(self) -> str:
        if self._is_refused:  # or else every request might have to go twice
            return ""
        return with_warnings(self._warnings, self.run.compose_advice())

    def _earlier_advice(self, exchanges: Sequence[Exchange]) -> Iterator[tuple[Exchange, str]]:
        if self._is_refused:
            return
        given: defaultdict[tuple[int, int], list[str]] = defaultdict(list)
        for turn in self.turns:
            given[turn.asked_key, turn.reply_key].append(turn.advice)
        for exchange in reversed(exchanges):
            if exchange.mark:
                yield exchange, exchange.mark.advice
            elif texts := given[exchange.asked_key, exchange.reply_key]:
                yield exchange, texts.pop()
