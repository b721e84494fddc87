"""A project on a server that may be down."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from weakref import WeakValueDictionary

import httpx2
from pydantic import TypeAdapter
from pydantic_core import to_json

from cairn.client.outbox import Outbox, PendingRequest, keep, log
from cairn.errors import CairnError
from cairn.guidance.assignment import START_HEADER, Assignment
from cairn.guidance.goal_backend import ActiveGoals, Memory, Note, Query
from cairn.guidance.guide import LoadedVersion
from cairn.guidance.release import LoadedRelease, Release
from cairn.models.connection import ModelError
from cairn.runs.model import Outcome, Run
from cairn.text import shorten

RETRY_SECONDS = 5.0
_NOTICEABLE_SECONDS = 0.25
_NOT_FOR_YOU = (401, 403, 404)
_NEVER_ACCEPTED = (400, 413, 422)
_MEMORIES = TypeAdapter(list[Memory])


class _StrangerError(ValueError):
    """Something answered, but not Cairn's API."""


class HttpBackend:
    """Once the server has kept the agent waiting, only a background thread waits for it."""

    def __init__(self, http: httpx2.Client, url: str, folder: Path) -> None:
        self._http = http
        self._url = url
        self._cache = folder / "live.json"
        self._outbox = Outbox(folder)
        self._sending = threading.Lock()
        self._switching = threading.Lock()
        self._is_retrying = False
        self._is_slow = False
        self._tag, self._release = "", LoadedRelease(Release())
        self._untold_starts: WeakValueDictionary[str, PendingRequest] = WeakValueDictionary()
        with suppress(OSError, ValueError, CairnError):
            self._adopt(self._trimmed_copy())
        self._goals_cache, self._goals = folder / "goals.json", ActiveGoals()
        with suppress(OSError, ValueError):
            self._goals = ActiveGoals.model_validate_json(self._goals_cache.read_bytes())

    def connect(self) -> None:
        """A wrong project or token is refused here, at the start, and never in mid-work."""
        with self._trying():
            try:
                self._fetch()
            except httpx2.HTTPStatusError as error:
                if error.response.status_code in _NOT_FOR_YOU:
                    raise CairnError(_message(error.response)) from None
                raise
            except _StrangerError as error:
                if not self._tag:  # else Cairn has been here, and a gateway speaks for it
                    raise CairnError(str(error)) from None
                raise
            self.flush()

    def start(self, run_id: str) -> LoadedVersion:
        """The server must hear of an assigned run even if it never ends, or crashes could hide."""
        if not self._is_slow:
            with self._trying():
                self._fetch({START_HEADER: run_id})
                return self._release.for_run(run_id)
        version = self._release.for_run(run_id)
        if version.assignment:
            start = to_json({"run_id": run_id, "assignment": version.assignment})
            self._untold_starts[run_id] = self._outbox.add("starts", start)
            self._retry_later()
        return version

    def deliver(self, run: Run, assignment: Assignment | None) -> None:
        body = run.model_dump(mode="json", exclude_defaults=True)
        body |= {"assignment": assignment} if assignment else {}
        self._post("runs", to_json(body).decode(), self._untold_starts.pop(str(run.id), None))

    def score(self, outcome: Outcome) -> None:
        self._post("outcomes", outcome.model_dump_json())

    def active_goals(self) -> ActiveGoals:
        if not self._is_slow:
            with self._trying():
                content = _json(self._http.get(f"{self._url}/goals"))
                if (goals := ActiveGoals.model_validate_json(content)) != self._goals:
                    self._goals = goals
                    keep(self._goals_cache, content)
        return self._goals

    def note(self, note: Note) -> None:
        self._post("experiences", note.model_dump_json())

    def recall(self, asked: Query) -> list[Memory]:
        if not self._is_slow:
            with self._trying():
                params = asked.model_dump(exclude_none=True)
                response = self._http.get(f"{self._url}/experiences", params=params)
                if response.status_code in _NEVER_ACCEPTED:
                    raise CairnError(_message(response))
                return _MEMORIES.validate_json(_json(response))
        return []

    def flush(self, own: PendingRequest | None = None) -> int:
        """Sends what waits, and gives the number still waiting."""
        with self._sending, self._trying():
            # A thread that queued behind a failed try must not wait out the same time-out.
            while self._outbox.waiting and not (own and self._is_slow):
                self._send_first(own)
        return sum(each.route != "starts" for each in self._outbox.waiting.copy())

    def _post(self, route: str, body: str, replaced: PendingRequest | None = None) -> None:
        pending = self._outbox.add(route, body.encode())
        if replaced:
            self._outbox.withdraw(replaced)
        if self._is_slow:
            self._retry_later()
        else:
            self.flush(pending)

    def _send_first(self, own: PendingRequest | None) -> None:
        pending = self._outbox.waiting[0]
        if not (body := pending.body):
            self._outbox.drop_first()
            return
        response = self._http.post(f"{self._url}/{pending.route}", content=body)
        if response.status_code in _NEVER_ACCEPTED:
            if pending is own and pending.route != "runs":
                self._outbox.drop_first()
                raise CairnError(_message(response))
            aside = self._outbox.set_first_aside()
            log.error("Cairn refused a delivery. %s It is kept in %s.", _message(response), aside)
        else:
            _json(response)
            self._outbox.drop_first()

    def _fetch(self, headers: dict[str, str] | None = None) -> None:
        headers = {"If-None-Match": f'"{self._tag}"'} | (headers or {})
        response = self._http.get(f"{self._url}/live", headers=headers)
        if response.status_code != 304:
            self._adopt(content := _trimmed(_json(response)))
            keep(self._cache, content)

    def _trimmed_copy(self) -> bytes:
        """An older server sent past tasks that no setting used. They leave the disk at once."""
        stored = self._cache.read_bytes()
        if (content := _trimmed(stored)) != stored:
            keep(self._cache, content)
        return content

    def _adopt(self, content: bytes) -> None:
        release = Release.model_validate_json(content)
        self._release, self._tag = LoadedRelease(release), release.tag

    @contextmanager
    def _trying(self) -> Iterator[None]:
        started = time.monotonic()
        try:
            yield
        except (httpx2.HTTPError, ValueError, ModelError) as error:
            self._is_slow = time.monotonic() - started > _NOTICEABLE_SECONDS
            if not self._is_retrying:
                log.warning("Cairn's last graph serves, and runs wait: %s", _cause(error))
            self._retry_later()

    def _retry_later(self) -> None:
        with self._switching:
            if not self._is_retrying:
                self._is_retrying = True
                threading.Thread(target=self._retry, daemon=True).start()

    def _retry(self) -> None:
        with suppress(RuntimeError):  # the client has been closed
            while True:
                time.sleep(RETRY_SECONDS)
                with self._trying():
                    self._fetch()
                    self._is_slow = False
                    self.flush()
                with self._switching:
                    if not self._is_slow and not self._outbox.waiting:
                        self._is_retrying = False
                        return


def _trimmed(release: bytes) -> bytes:
    return Release.model_validate_json(release).for_agents().model_dump_json().encode()


def _json(response: httpx2.Response) -> bytes:
    """A sign-in or maintenance page may come with status 200, and has stored nothing."""
    if "json" not in response.raise_for_status().headers.get("content-type", ""):
        raise _StrangerError(
            f"{response.url} is not Cairn's API. Give the server's address with no page after it."
        )
    return response.content


def _cause(error: Exception) -> str:
    """A revoked token must not look like an outage, which ends by itself."""
    if isinstance(error, httpx2.HTTPStatusError):
        return _message(error.response)
    return f"it is not answering ({error})."


def _message(response: httpx2.Response) -> str:
    try:
        return str(response.json()["error"]["message"])
    except (ValueError, LookupError, TypeError):
        said = shorten(response.text, 100)
        return f"{response.url} answered {response.status_code} ({said}). Is this Cairn's address?"
