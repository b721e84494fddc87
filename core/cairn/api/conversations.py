"""Follows the conversations that pass through the proxy, each as one run."""

from collections.abc import Sequence
from datetime import UTC, datetime
from threading import Lock
from uuid import uuid4
from weakref import WeakValueDictionary

from cairn.api.backends import Backends
from cairn.api.dialects import Json
from cairn.formats.runs import openai_chat
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.guide import LoadedVersion
from cairn.runs.model import Run, Step
from cairn.values import digest
from cairn.workspace.project import Project
from cairn.workspace.runs import run_records

_MOST_IN_MEMORY = 1_000  # the others are taken up from their stored runs
_SHORTEST_UNIQUE_ID = 16


class Conversation:
    def __init__(self, project: Project, live: LoadedVersion, run: Run, replied: int = 0) -> None:
        """The last `replied` steps of the run are a reply whose results have not come back."""
        self.project = project
        self.run = run  # as of the last reply
        self.thread = ""  # the key by which the next request finds it
        self.last_reply: tuple[str, list[Json]] = "", []  # its id, and the messages up to it
        self._live = live
        self._task = run.task
        self._steps = list(run.steps)
        self._settled = len(run.steps) - replied
        self._advice_session = AdviceSession(live.advisor, run.task, run.steps[: self._settled])
        self._walked = self._settled
        self._request = ""

    def hear(self, news: list[Json], place: int) -> None:
        """Takes the messages from the last reply on."""
        request = digest([place, news])
        if request != self._request:  # a client that tries again adds nothing
            continues = news[0]["role"] == "assistant"
            start = self._settled if continues else len(self.run.steps)
            heard = _read(news, self._task if self.thread else "")
            given = self.run.steps[start].advice if start < len(self.run.steps) else ""
            self._steps = [*self.run.steps[:start], *_advised(heard.steps, given)]
            if heard.task != self._task or self._walked > start:
                self._task, self._walked = heard.task, 0
                self._advice_session = AdviceSession(self._live.advisor, heard.task)
            for step in self._steps[self._walked :]:
                self._advice_session.follow(step)
            self._walked, self._request = len(self._steps), request

    def advise(self) -> str:
        return self._advice_session.advise().text

    def answer(self, reply: Json, advice: str, model: str | None) -> None:
        steps = (*self._steps, *_advised(_read([reply]).steps, advice))
        self._settled = len(self._steps)
        self.run = self.run.model_copy(update={"task": self._task, "steps": steps, "model": model})


class Conversations:
    """A request takes its conversation out, so agents with the same history never share one."""

    def __init__(self, backends: Backends) -> None:
        self._backends = backends
        self._lock = Lock()
        self._resting: dict[Conversation, None] = {}  # least recently used first
        self._by_thread: dict[str, list[Conversation]] = {}
        self._alive: WeakValueDictionary[object, Conversation] = WeakValueDictionary()
        self._by_reply: WeakValueDictionary[object, Conversation] = WeakValueDictionary()

    def note_reply(self, conversation: Conversation, reply_id: str, messages: list[Json]) -> None:
        name = conversation.project.name
        with self._lock:
            self._by_reply.pop((name, conversation.last_reply[0]), None)
            conversation.last_reply = reply_id, messages
            self._by_reply[name, reply_id] = conversation

    def history(self, project: Project, reply_id: str) -> list[Json]:
        """Up to a conversation's last reply. Empty for one that this process does not hold."""
        with self._lock:
            found = self._by_reply.get((project.name, reply_id))
            return found.last_reply[1] if found else []

    def take(
        self, project: Project, messages: list[Json], run_id: str | None, task_id: str | None
    ) -> tuple[Conversation, list[Json]]:
        """The conversation that the messages go on with, and those of them that are new to it."""
        replies = [at for at, message in enumerate(messages) if message["role"] == "assistant"]
        history = messages[: replies[-1] + 1] if replies else []
        if history or run_id:
            thread = thread_of(project, history, run_id)
            if found := self._find(project, thread, history[-1:]):
                found.project = project  # the token that it began with may have been replaced
                return found, messages[replies[-1] if replies else 0 :]
        run_id = run_id or uuid4().hex
        live = self._backends.of(project).start(run_id)
        run = Run(
            id=run_id,
            task=_task_of(messages),
            task_id=task_id,
            steps=(),
            time=datetime.now(UTC),
            version_id=live.version_id,
            snapshot_id=live.snapshot_id,
        )
        self._claim(fresh := Conversation(project, live, run))
        return fresh, messages

    def put_back(self, conversation: Conversation) -> None:
        with self._lock:
            self._by_thread.setdefault(conversation.thread, []).append(conversation)
            self._resting[conversation] = None
            if len(self._resting) > _MOST_IN_MEMORY:
                self._remove(next(iter(self._resting)))

    def _find(self, project: Project, thread: str, reply: list[Json]) -> Conversation | None:
        with self._lock:
            for waiting in self._by_thread.get(thread, ()):
                if waiting.project.name == project.name:  # a restore can give its id to another
                    return self._remove(waiting)
        for run in run_records.of_thread(project, thread):
            live = self._backends.of(project).resume(str(run.id), run.snapshot_id)
            replied = min(len(_read(reply).steps), len(run.steps)) if reply else 0
            found = Conversation(project, live, run, replied)
            found.thread = thread
            if self._claim(found):
                return found
        return None

    def _claim(self, conversation: Conversation) -> bool:
        """False if another request is already going on with its run."""
        key = (conversation.project.id, conversation.run.id)
        with self._lock:
            return self._alive.setdefault(key, conversation) is conversation

    def _remove(self, conversation: Conversation) -> Conversation:
        del self._resting[conversation]
        self._by_thread[conversation.thread].remove(conversation)
        if not self._by_thread[conversation.thread]:
            del self._by_thread[conversation.thread]
        return conversation


def thread_of(project: Project, history: list[Json], run_id: str | None) -> str:
    """The same for a history that ends in a reply, however a client spells it when it returns."""
    if run_id:
        return digest([project.id, run_id])
    call_ids = [str(call.get("id")) for call in history[-1].get("tool_calls") or ()]
    if call_ids and len(call_ids[0]) >= _SHORTEST_UNIQUE_ID:  # outlasts a trimmed history
        return digest([project.id, _task_of(history), call_ids])
    run = _read(history)
    said = [(step.tool, step.arguments, step.result, step.text.strip()) for step in run.steps]
    return digest([project.id, run.task, call_ids, said])


def _task_of(messages: list[Json]) -> str:
    first = next(([message] for message in messages if message["role"] == "user"), None)
    return _read(first).task if first else ""


def _read(messages: list[Json], task: str = "") -> Run:
    return openai_chat.read({"messages": messages, "task": task})


def _advised(steps: Sequence[Step], advice: str) -> list[Step]:
    return [*(first.model_copy(update={"advice": advice}) for first in steps[:1]), *steps[1:]]
