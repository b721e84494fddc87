"""Decides what a request is: a run's next turn, a new run's first, or no part of a run."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from uuid import uuid4

from cairn.api.backends import Backends
from cairn.api.proxy import side_calls
from cairn.api.proxy.cache import Cache, Held
from cairn.api.proxy.finding import Finder, Found
from cairn.api.proxy.history import History, advice_after
from cairn.api.proxy.matching import Fit, Match
from cairn.api.proxy.model_request import ModelRequest
from cairn.api.proxy.relay import Route
from cairn.api.proxy.turn import OpenTurn
from cairn.formats.runs.dropping import DROPPED
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.guide import LoadedVersion
from cairn.records.conversations import Conversation, Delivery, Turn
from cairn.runs.model import Run
from cairn.workspace.runs import conversations

_UNFINDABLE = {"keys": (), "other_keys": (), "history": ""}


class Conversations:
    def __init__(self, backends: Backends) -> None:
        self._backends = backends
        self._cache = Cache()

    def open(self, route: Route, request: ModelRequest) -> OpenTurn | Delivery:
        """A turn must be closed. For a request that is none, this says why."""
        project, is_offline = route.project, route.is_offline
        self._cache.note_deletions(project, route.deletion_stamp)
        backend, is_behind = self._backends.of(project), self._backends.recorder.is_behind
        found = Finder(self._cache, backend, project, request, is_offline, is_behind).find()
        try:
            if found and found.held.conversation.has_reply:
                opened = self._go_on(route, request, found)
            elif is_offline:  # a later request brings the whole history
                opened = Delivery.UNFOLLOWED
            else:
                opened = self._begin(route, request, found and found.held)
            if isinstance(opened, OpenTurn):
                self._cache.reserve(project, opened.thread)
                opened.on_end = partial(self._cache.release, project, opened.thread)
            return opened
        finally:
            if found:
                self._cache.release(project, found.held.conversation.thread)

    def _begin(
        self, route: Route, request: ModelRequest, unanswered: Held | None
    ) -> OpenTurn | Delivery:
        project, exchanges = route.project, request.exchanges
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
        if unanswered:
            return self._start(route, request, history, unanswered)
        run_id = request.run_id or uuid4().hex
        return self._start(
            route, request, history, _unbegun(run_id, self._backends.of(project).start(run_id))
        )

    def _start(
        self, route: Route, request: ModelRequest, history: History, begun: Held
    ) -> OpenTurn:
        version = begun.version
        run = Run(
            id=begun.conversation.run.id,
            task=history.task,
            task_id=request.task_id,
            steps=(),
            time=datetime.now(UTC),
            version_id=version.version_id,
            snapshot_id=version.snapshot_id,
        )
        held = Held(Conversation(run, begun.conversation.turns), version)
        history.kept_turns = 0
        return OpenTurn(request, held, history, partial(self._keep, route))

    def _go_on(self, route: Route, request: ModelRequest, found: Found) -> OpenTurn | Delivery:
        held, match = found
        run, turns = held.conversation.run, held.conversation.turns
        number = match.found.turn.number if match else len(turns) - 1
        if turns and side_calls.is_beside(request, turns[number]):
            return Delivery.SIDE_CALL
        history, repeated = History(run.task, run.steps, turns), None
        if held.is_from_store:
            if route.drops_fields and match and match.fit is Fit.NEXT and match.at == number:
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
                # It has had that version's advice, or none, so no draw is made for it.
                version = replace(held.version, assignment=None)
                return self._start(route, request, history, _unbegun(uuid4().hex, version))
        return OpenTurn(request, held, history, partial(self._keep, route), repeated)

    def _keep(
        self, route: Route, held: Held, kept_turns: int, counted: Delivery | None
    ) -> Future[None]:
        """A reply that comes after the agent has asked again, and been answered, is left out."""
        is_latest = self._cache.put(route.project, held, route.deletion_stamp)
        change = conversations.Change(held.conversation, kept_turns, route.deletion_stamp)
        return self._backends.recorder.note(route.project, counted, change if is_latest else None)


def _unbegun(run_id: str, version: LoadedVersion) -> Held:
    return Held(Conversation(Run(id=run_id, steps=())), version)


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
            last_reply = history.turns[turn.number - 1].start if turn.number else turn.start
            advice = advice_after(session, history.steps[: turn.start], followed, last_reply)
            followed = turn.start
        history.turns[turn.number] = turn.model_copy(update={"advice": advice})
