"""The conversations that this process has lately served, and those that it is serving."""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterable, Iterator
from threading import Lock

from cairn.api.proxy.history import History, advice_after
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.guide import LoadedVersion
from cairn.records.conversations import Conversation, FoundTurn
from cairn.workspace.project import Project

_MOST_HELD = 1_000
_TURNS_FOUND = 2  # the last, and the one that a retry of it goes on from
Name = tuple[str, str]  # a project's, since a restore can give its id to another, and a key


class Held:
    def __init__(
        self,
        conversation: Conversation,
        version: LoadedVersion,
        session: AdviceSession | None = None,
        *,
        is_from_store: bool = False,
    ) -> None:
        """The session has followed the steps before the last reply."""
        self.conversation, self.version, self.is_from_store = conversation, version, is_from_store
        self._session = {"free": session}

    def advise(self, history: History) -> tuple[str, AdviceSession]:
        """The session is the caller's own: a second request on the conversation gets a new one."""
        session, conversation = self._session.pop("free", None), self.conversation
        followed = conversation.turns[-1].start if session else 0
        if not session or history.kept_steps < followed or history.task != conversation.run.task:
            session, followed = AdviceSession(self.version.advisor, history.task), 0
        last_reply = history.turns[-1].start if history.turns else len(history.steps)
        return advice_after(session, history.steps, followed, last_reply), session


class Cache:
    def __init__(self) -> None:
        self._lock = Lock()
        self._held = OrderedDict[Name, Held]()  # least recently used first
        self._by_key = defaultdict[Name, dict[tuple[str, int], FoundTurn]](dict)
        self._busy = defaultdict[str, Counter[str]](Counter)  # requests, by project and thread
        self._deletion_stamps: dict[str, int] = {}  # by project

    def note_deletions(self, project: Project, stamp: int) -> None:
        """After one, all is read from the store again, so that memory brings nothing back."""
        with self._lock:
            if self._deletion_stamps.get(project.name) != stamp:
                self._deletion_stamps[project.name] = stamp
                for name in [name for name in self._held if name[0] == project.name]:
                    self._remove(name)

    def get(self, project: Project, thread: str) -> Held | None:
        return self._held.get((project.name, thread))

    def put(self, project: Project, held: Held, deletion_stamp: int) -> bool:
        """False if a later request has changed the conversation since."""
        name = project.name, held.conversation.thread
        with self._lock:
            if (old := self._held.get(name)) and old.conversation.time > held.conversation.time:
                return False
            if deletion_stamp != self._deletion_stamps[project.name]:
                return True
            if old or len(self._held) == _MOST_HELD:
                self._remove(name if old else next(iter(self._held)))
            self._held[name] = held
            for key, found in _entries(held.conversation):
                self._by_key[project.name, key][found.thread, found.turn.number] = found
        return True

    def find(
        self, project: Project, keys: Iterable[str], histories: Iterable[str]
    ) -> list[FoundTurn]:
        names = [(project.name, key) for key in (*keys, *map(_history_key, histories))]
        with self._lock:
            return [found for name in names for found in self._by_key.get(name, {}).values()]

    def tasks(self, project: Project) -> Iterator[str]:
        with self._lock:
            held = [*self._held.items()]
        yield from (each.conversation.run.task for (name, _), each in held if name == project.name)

    def reserve(self, project: Project, thread: str, *, if_free: bool = False) -> bool:
        with self._lock:
            busy = self._busy[project.name]
            if is_reserved := not (if_free and thread in busy):
                busy[thread] += 1
            return is_reserved

    def release(self, project: Project, thread: str) -> None:
        with self._lock:
            busy = self._busy[project.name]
            busy[thread] -= 1
            if not busy[thread]:
                del busy[thread]

    def _remove(self, name: Name) -> None:
        for key, found in _entries(self._held.pop(name).conversation):
            same = self._by_key[name[0], key]
            del same[found.thread, found.turn.number]
            if not same:
                del self._by_key[name[0], key]


def _entries(conversation: Conversation) -> Iterator[tuple[str, FoundTurn]]:
    for found in conversation.found_turns(_TURNS_FOUND):
        for key in (*found.turn.search_keys, _history_key(found.turn.history)):
            yield key, found


def _history_key(history: str) -> str:
    return f"history {history}"
