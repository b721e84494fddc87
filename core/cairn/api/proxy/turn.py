"""A request that waits for its reply: its advice, and what the reply makes of its run."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager

from cairn.api.proxy.cache import Held
from cairn.api.proxy.dialects import Reply
from cairn.api.proxy.history import History, advised, described, steps_of
from cairn.api.proxy.matching import aligned
from cairn.api.proxy.model_request import Exchange, ModelRequest
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.assignment import RunArm
from cairn.records.conversations import Conversation, Delivery, Turn

_MOST_REFUSALS = 2  # after which a run gets no more advice, so that no request goes twice
log = logging.getLogger("cairn")
Keep = Callable[[Held, int, Delivery | None], Future[None]]  # with the turns kept, and a count


@contextmanager
def optional(work: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the text of an error could quote the conversation
        log.warning("The proxy went on without %s: %s", work, type(error).__name__)


class OpenTurn:
    def __init__(
        self,
        request: ModelRequest,
        held: Held,
        history: History,
        keep: Keep,
        repeated: Turn | None = None,
    ) -> None:
        self.request, self._held, self._history, self._keep = request, held, history, keep
        self.run_id, self.thread = str(held.conversation.run.id), held.conversation.thread
        self._session: AdviceSession | None = None
        self._is_answered = False
        self.on_end: Callable[[], None] | None = None  # at the reply, or when none will come
        delivery, advice = Delivery.NO_ADVICE, ""
        with optional("advice"):
            delivery, advice = (repeated.delivery, repeated.advice) if repeated else self._advise()
        self._turn = Turn(
            number=len(history.turns),
            time=max(time.time(), held.conversation.time + 1e-3),  # servers' clocks differ
            history=request.last.history,
            asked=request.last.asked,
            instructions=request.instructions_key,
            caller=request.caller,
            offers_tools=request.offers_tools,
            is_first=not any(turn.is_answered for turn in reversed(history.turns)),
            delivery=delivery,
            advice=advice,
        )
        self._earlier_keys = (*repeated.keys, *repeated.other_keys) if repeated else ()
        self._note_opening(is_claimed=True)

    def advice(self) -> dict[int, str]:
        """By item: this turn's, and each earlier turn's where it stood, so that caches hold."""
        exchanges, turns = self.request.exchanges, [*self._history.turns, self._turn]
        refused = max((t.number for t in turns if t.delivery is Delivery.REFUSED), default=-1)
        placed = aligned(exchanges[:-1], turns[:-1]) | {len(exchanges) - 1: self._turn}
        return {
            item: turn.advice
            for at, turn in placed.items()
            if turn.advice and turn.number > refused
            if (item := exchanges[at].last_item) is not None
        }

    def note_refusal(self) -> None:
        """The request has gone without any advice, earlier turns' included."""
        self._turn = self._turn.model_copy(update={"delivery": Delivery.REFUSED, "advice": ""})

    def answer(self, replies: Sequence[Reply]) -> Future[None]:
        """Records the first choice. The agent may yet come back with another."""
        history, begun = self._history, self.request.last.reply
        first, *others = (Exchange(reply=[*begun, *said], references=ids) for said, ids in replies)
        others += [Exchange(reply=replies[0].messages)] if begun else []
        other_keys = (*self._earlier_keys, *(key for each in others for key in each.keys))
        about = described(first, len(history.steps)) | {"other_keys": other_keys}
        turn = self._turn.model_copy(update=about)
        steps = (*history.steps, *advised(steps_of(first.reply), turn.advice))
        version = self._held.version
        changes = {"task": history.task, "steps": steps, "model": self.request.model}
        run = self._held.conversation.run.model_copy(update=changes)
        held = Held(Conversation(run, (*history.turns, turn)), version, self._session)
        counted, self._is_answered = None if self._is_answered else turn.delivery, True
        write = self._keep(held, history.kept_turns, counted)
        self._end()
        return write

    def close(self) -> Future[None] | None:
        self._end()
        return None if self._is_answered else self._note_opening(is_claimed=False)

    def _end(self) -> None:
        on_end, self.on_end = self.on_end, None
        if on_end:
            on_end()

    def _advise(self) -> tuple[Delivery, str]:
        assignment, turns = self._held.version.assignment, self._history.turns
        known = (*self._held.conversation.turns[-1:], *turns)
        was_control = any(turn.delivery is Delivery.CONTROL for turn in known)
        if was_control or (assignment and assignment.arm_of(self.run_id) is RunArm.CONTROL):
            return Delivery.CONTROL, ""
        if sum(turn.delivery is Delivery.REFUSED for turn in turns) >= _MOST_REFUSALS:
            return Delivery.REFUSED, ""
        if not self.request.takes_advice:
            return Delivery.NO_ADVICE, ""
        advice, self._session = self._held.advise(self._history)
        return Delivery.ADVISED if advice else Delivery.NO_ADVICE, advice

    def _note_opening(self, *, is_claimed: bool) -> Future[None] | None:
        """So that a retry of a first request, in any process, keeps the run's id and arm."""
        conversation = self._held.conversation
        if conversation.has_reply:
            return None
        turns = (self._turn.model_copy(update={"number": 0}),)
        opening = Conversation(conversation.run, turns, is_claimed)
        return self._keep(Held(opening, self._held.version), 0, None)
