"""Asks a model for an idea, and asks again, with the reason, if the reply cannot be used."""

from collections.abc import Callable, Iterator
from functools import cache

from cairn.analysis.breaches import records
from cairn.analysis.rules.mining import MOST_RUNS, sample
from cairn.analysis.rules.vocabulary import Vocabulary
from cairn.errors import CairnError
from cairn.evolution.binding import DrawnSteps
from cairn.evolution.by_model.briefing import INSTRUCTIONS, brief
from cairn.evolution.by_model.particulars import Particulars
from cairn.evolution.by_model.reply import RefinerReply, edits_of
from cairn.evolution.memory import RejectionMemory
from cairn.evolution.plan import REPLIES_A_ROUND
from cairn.evolution.refiner import Idea, Replies, cite
from cairn.evolution.round import overrules_the_unused
from cairn.evolution.statistical import rules
from cairn.graph.checks import require_sound
from cairn.graph.edits import Edit, apply, touches_lock
from cairn.graph.model import TEXT_FIELDS, Graph
from cairn.graph.sentences import summarize
from cairn.models.chat import BadReplyError, ChatModel, Message, ModelError
from cairn.runs.model import Run
from cairn.runs.splits import Training
from cairn.text import shorten

ROOM = 30_000  # characters of the prompt
_MOST_TOKENS = 2_000


class UnusableRepliesError(ModelError):
    """As against having nothing to propose. The rounds so far stand."""


class ModelRefiner:
    """`before_asking` may raise to spare a call; `after_asking` gets the tally of that one call."""

    def __init__(
        self,
        model: ChatModel,
        before_asking: Callable[[], None] = lambda: None,
        after_asking: Callable[[Replies], None] = lambda replies: None,
        room: int = ROOM,
        max_tokens: int = _MOST_TOKENS,
    ) -> None:
        self.name = f"Model refiner ({model.name})"
        self._model = model
        self._before_asking = before_asking
        self._after_asking = after_asking
        self._room = room
        self._max_tokens = max_tokens

    def propose(self, graph: Graph, training: Training, memory: RejectionMemory) -> Iterator[Idea]:
        room, feedback = self._room, ""
        failures: list[BadReplyError] = []
        particulars = cache(lambda: Particulars(training))
        for _ in range(REPLIES_A_ROUND):
            self._before_asking()
            data, shown = brief(graph, training, memory, room)
            messages = [Message("system", INSTRUCTIONS), Message("user", data + feedback)]
            tokens_before, idea, refusal = self._model.usage.tokens, None, ""
            try:
                reply = self._model.structured(messages, RefinerReply, max_tokens=self._max_tokens)
            except BadReplyError as error:
                failures.append(error)
                refusal, room = str(error), room // 3  # the prompt may have been too long for it
            else:
                try:
                    edits = _checked(reply, graph, training, particulars)
                except CairnError as error:
                    refusal = str(error)
                else:
                    why = particulars().masked(shorten(reply.rationale, 2_000))
                    idea = _idea(edits, why, shown, training)
            refusals = () if idea else (shorten(refusal, 200),)
            tokens = self._model.usage.tokens - tokens_before
            self._after_asking(Replies(asked=1, tokens=tokens, refusals=refusals))
            if idea:
                yield idea
            reason = refusals[0] if refusals else "It was tried before. Propose something else."
            feedback = f"\nYour last reply was not used. {reason}"
        if len(failures) > REPLIES_A_ROUND / 2:
            raise UnusableRepliesError(f"the refiner's model gave no usable idea. {failures[-1]}")


def _idea(edits: tuple[Edit, ...], why: str, shown: list[Run], training: Training) -> Idea:
    """What a rule would have caught and bothered is counted by Cairn, not taken from the model."""
    ruled = [edit.element for edit in edits if edit.kind == "rule"]
    tried = records(ruled, sample(training), training.success_mark) if ruled else []
    return Idea(
        title=summarize(edits),
        rationale="\n".join([why, *map(rules.why, tried)]),
        edits=edits,
        runs=cite([*(run for record in tried for run in rules.cited(record)), *shown]),
    )


def _checked(
    reply: RefinerReply, graph: Graph, training: Training, particulars: Callable[[], Particulars]
) -> tuple[Edit, ...]:
    tools = {call.tool for run in training.runs for call in run.calls if call.tool}
    edits = edits_of(
        reply,
        graph,
        tools,
        cache(lambda: Vocabulary(training.runs[-MOST_RUNS:], training.customers)),
        DrawnSteps(graph, training.runs),
    )
    if any(map(touches_lock, edits)):
        raise CairnError("It changes something that is locked.")
    require_sound(candidate := apply(graph, edits))
    if overrules_the_unused(graph, candidate, training):
        raise CairnError("It changes a part that a person drew and that no run came to.")
    written = [
        getattr(edit.after, name, "")
        for edit in edits
        for name in TEXT_FIELDS
        if getattr(edit.after, name, "") != getattr(edit.before, name, "")
    ]
    if any(written) and particulars().found_in(" ".join(written)):
        raise CairnError("It copies an id, a name or an amount from a task.")
    return tuple(edits)
