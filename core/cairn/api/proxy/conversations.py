"""Decides what a request is: a run's next turn, a new run's first, or no part of a run."""

from collections.abc import Sequence
from concurrent.futures import Future
from datetime import UTC, datetime
from functools import partial
from uuid import uuid4

from cairn.api.backends import Backends
from cairn.api.proxy import side_calls
from cairn.api.proxy.cache import Cache, Held
from cairn.api.proxy.finding import Finder, Found
from cairn.api.proxy.history import History
from cairn.api.proxy.matching import Fit, Match
from cairn.api.proxy.model_request import ModelRequest
from cairn.api.proxy.turn import OpenTurn
from cairn.formats.runs.dropping import DROPPED
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.guide import LoadedVersion
from cairn.records.conversations import Conversation, Delivery, Turn
from cairn.runs.model import Run
from cairn.workspace.project import Project
from cairn.workspace.runs import conversations

_UNFINDABLE = {"keys": (), "other_keys": (), "history": ""}


class Conversations:
    def __init__(self, backends: Backends) -> None:
        self._backends = backends
        self._cache = Cache()

    def open(
        self, project: Project, request: ModelRequest, *, drops_fields: bool, is_offline: bool
    ) -> OpenTurn | Delivery:
        """A turn must be closed. For a request that is none, this says why."""
        backend, is_behind = self._backends.of(project), self._backends.recorder.is_behind
        found = Finder(self._cache, backend, project, request, is_offline, is_behind).find()
        try:
            if found and found.held.conversation.has_reply:
                opened = self._go_on(project, request, found, drops_fields)
            elif is_offline:  # a later request brings the whole history
                opened = Delivery.UNFOLLOWED
            else:
                opened = self._begin(project, request, found and found.held)
            if isinstance(opened, OpenTurn):
                self._cache.reserve(project, opened.thread)
                opened.on_end = partial(self._cache.release, project, opened.thread)
            return opened
        finally:
            if found:
                self._cache.release(project, found.held.conversation.thread)

    def _begin(
        self, project: Project, request: ModelRequest, unanswered: Held | None
    ) -> OpenTurn | Delivery:
        exchanges = request.exchanges
        if exchanges[0].references and not exchanges[0].inputs:  # the upstream keeps the history
            has_results = any(message.results for message in request.last.inputs)
            if has_results or not request.fields.get("conversation"):
                return Delivery.UNFOLLOWED
            exchanges = exchanges[1:]
        if not request.last.inputs:
            return Delivery.UNFOLLOWED
        recent = partial(conversations.recent_turns, project)
        if not unanswered and side_calls.stands_alone(request, recent, self._cache.tasks(project)):
            return Delivery.SIDE_CALL
        (history := History()).begin(exchanges)
        return self._start(project, request, history, unanswered)

    def _start(
        self, project: Project, request: ModelRequest, history: History, begun: Held | None = None
    ) -> OpenTurn:
        run_id = str(begun.conversation.run.id) if begun else request.run_id or uuid4().hex
        version = begun.version if begun else self._backends.of(project).start(run_id)
        run = Run(
            id=run_id,
            task=history.task,
            task_id=request.task_id,
            steps=(),
            time=datetime.now(UTC),
            version_id=version.version_id,
            snapshot_id=version.snapshot_id,
        )
        held = Held(Conversation(run, begun.conversation.turns if begun else ()), version)
        history.kept_turns = 0
        return OpenTurn(request, held, history, partial(self._keep, project))

    def _go_on(
        self, project: Project, request: ModelRequest, found: Found, drops_fields: bool
    ) -> OpenTurn | Delivery:
        held, match = found
        run, turns = held.conversation.run, held.conversation.turns
        number = match.found.turn.number if match else len(turns) - 1
        if turns and side_calls.is_beside(request, turns[number]):
            return Delivery.SIDE_CALL
        history, repeated = History(run.task, run.steps, turns), None
        if held.is_from_store:
            if drops_fields and match and match.fit is Fit.NEXT and match.at == number:
                history.reread(request.exchanges[: number + 1])
            _recover_advice(history, held.version)
        if match is None:
            history.add_unplaced(request)
        else:
            repeated = history.turns[number] if match.fit is Fit.REPEAT else None
            has_forked = match.fit is Fit.BRANCH and not _replaces_last(request, match, turns)
            if not (has_forked and request.run_id):  # all that happens under a name is one run
                history.cut(number + 1)
            history.follow(request, match)
            if has_forked and not request.run_id:
                history.turns = [each.model_copy(update=_UNFINDABLE) for each in history.turns]
                return self._start(project, request, history)
        return OpenTurn(request, held, history, partial(self._keep, project), repeated)

    def _keep(
        self, project: Project, held: Held, kept_turns: int, counted: Delivery | None
    ) -> Future[None]:
        """A reply that comes after the agent has asked again, and been answered, is left out."""
        conversation = held.conversation if self._cache.put(project, held) else None
        return self._backends.recorder.note(project, counted, conversation, kept_turns)


def _replaces_last(request: ModelRequest, match: Match, turns: Sequence[Turn]) -> bool:
    """Whether the agent has only taken back its last request. If not, the run has forked."""
    base, last = match.found.turn, turns[-1]
    if last.number != base.number + 1:
        return False
    if unknown := request.exchanges[match.at + 1 : -1]:
        return not last.tools and bool(unknown[0].calls)
    return bool(base.tools) or not last.tools


def _recover_advice(history: History, version: LoadedVersion) -> None:
    """Each turn's, as its step has it or, where the project drops that, computed again."""
    session, followed = None, 0
    for turn in [each for each in history.turns if each.delivery is Delivery.ADVISED]:
        advice = history.steps[turn.start].advice if turn.end > turn.start else ""
        if not advice or DROPPED in advice:
            session = session or AdviceSession(version.advisor, history.task)
            for step in history.steps[followed : turn.start]:
                session.follow(step)
            advice, followed = session.advise().text, turn.start
        history.turns[turn.number] = turn.model_copy(update={"advice": advice})
