"""Finds a request's conversation. The database has the say, so any process can take any request.

Memory spares it the reading of runs, and stands in for it while it is down.
"""

from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from cairn.api.proxy.cache import Cache, Held
from cairn.api.proxy.matching import Fit, Match, agrees, matches
from cairn.api.proxy.model_request import ModelRequest
from cairn.errors import OutageError
from cairn.records.conversations import FoundTurn, thread_of
from cairn.workspace.graphs.local_backend import LocalBackend
from cairn.workspace.project import Project
from cairn.workspace.runs import conversations

_REPLIES_TRIED = 10  # from the end of a history
_MOST_COMPARED = 20  # conversations that only end alike
_KEYS_TRIED = 8  # of a reply with many calls
_LOOKS = 3  # while agents with the same history take conversations away from each other


class Found(NamedTuple):
    held: Held  # reserved in the cache, until the finder's caller releases it
    match: Match | None  # None if the run is named, and no reply of its history is known


@dataclass
class Finder:
    cache: Cache
    backend: LocalBackend
    project: Project
    request: ModelRequest
    is_offline: bool  # the database does not answer
    is_behind: bool  # or it is busy with a long write
    _lost_one: bool = False

    def find(self) -> Found | None:
        request = self.request
        latest = max(0, len(request.exchanges) - 2)
        tried = range(latest, max(-1, latest - _REPLIES_TRIED), -1)
        if not request.run_id:
            return next(filter(None, map(self._by_history, tried)), None)
        if (held := self._load(thread_of(request.run_id))) is None:
            return None
        turns = held.conversation.found_turns()
        match = next((each for at in tried for each in matches(request, at, turns)), None)
        self.cache.reserve(self.project, held.conversation.thread)
        return Found(held, match)

    def _by_history(self, at: int) -> Found | None:
        for looks_left in reversed(range(_LOOKS)):
            self._lost_one = False
            for fit, group in groupby(self._matches(at), lambda match: match.fit):
                equals = [*group][: None if fit is Fit.NEXT else _MOST_COMPARED]
                free = [match for match in equals if not match.found.is_claimed]
                for match in free:
                    if found := self._take(match, is_contested=len(free) > 1):
                        return found
                if self._lost_one and looks_left:
                    break
                for match in equals:  # so this is a second try, while the first may be on its way
                    is_shared = match.found.turn.is_answered or self.request.is_retry
                    if is_shared and (held := self._checked(match)):
                        self.cache.reserve(self.project, match.found.thread)
                        return Found(held, match)
            else:
                break
        return None

    def _matches(self, at: int) -> list[Match]:
        request = self.request
        exchange, last = request.exchanges[at], request.last
        keys = {*exchange.keys[:_KEYS_TRIED], *exchange.keys[-1:], *last.keys[:1], last.history}
        fitting = matches(request, at, self._turns(keys, set()))
        is_plain_start = exchange is last and not request.is_retry
        if is_plain_start or (fitting and fitting[0].fit is Fit.NEXT):
            return fitting
        return matches(request, at, self._turns(keys, {exchange.history, last.history}))

    def _turns(self, keys: set[str], histories: set[str]) -> list[FoundTurn]:
        """Last stored first: an older one may have been taken, unclaimed, when it was alone."""
        held = self.cache.find(self.project, keys, histories)
        found = {(each.thread, each.turn.number): each for each in held}
        with suppress(OutageError):
            for each in (
                () if self.is_offline else conversations.find(self.project, keys, histories)
            ):
                place = each.thread, each.turn.number
                found[place] = each.merged(found.get(place))
        return sorted(found.values(), key=lambda each: -each.stamp)

    def _take(self, match: Match, *, is_contested: bool) -> Found | None:
        """If no other request has it, here or in another process."""
        thread, found = match.found.thread, None
        if not self.cache.reserve(self.project, thread, if_free=True):
            self._lost_one = True
            return None
        try:
            if held := self._checked(match):
                is_safe = match.found.turn.is_answered and not is_contested
                found = Found(held, match) if is_safe or self._claim(match.found) else None
        finally:
            if found is None:
                self.cache.release(self.project, thread)
        return found

    def _claim(self, found: FoundTurn) -> bool:
        with suppress(OutageError):
            can_write = not (self.is_offline or self.is_behind)
            if can_write and not conversations.claim(self.project, found):
                self._lost_one = True
                return False
        return True

    def _checked(self, match: Match) -> Held | None:
        held = self._load(match.found.thread, match.found)
        if held is None or not match.found.is_current(held.conversation.turns):
            self._lost_one |= held is not None
            return None
        return held if agrees(self.request, match, held.conversation.turns) else None

    def _load(self, thread: str, seen: FoundTurn | None = None) -> Held | None:
        held = self.cache.get(self.project, thread)
        since = held.conversation.time if held else -1.0
        if self.is_offline or (seen and seen.is_last and seen.turn.time == since):
            return held
        try:
            stored = conversations.load(self.project, thread, self.request.run_id, since)
        except OutageError:
            if held is None:
                raise
            return held
        if stored is None:
            return held
        run = stored.run
        version = held.version if held else self.backend.resume(str(run.id), run.snapshot_id)
        return Held(stored, version, is_from_store=True)
