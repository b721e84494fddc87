"""A project on a server that may be down."""

import threading
import time
from contextlib import suppress
from pathlib import Path

import httpx2

from cairn.client.outbox import Letter, Outbox, keep, log
from cairn.errors import CairnError
from cairn.guidance.guide import Live
from cairn.guidance.release import Release
from cairn.runs.model import Outcome, Run
from cairn.text import shorten

RETRY_SECONDS = 5.0
_NEVER_ACCEPTED = (400, 413, 422)


class RemoteHome:
    """While the server is down, only a background thread waits for it."""

    def __init__(self, http: httpx2.Client, url: str, folder: Path) -> None:
        self._http = http
        self._url = url
        self._cache = folder / "live.json"
        self._outbox = Outbox(folder)
        self._sending = threading.Lock()
        self._switching = threading.Lock()
        self._is_down = False
        self._tag, self._live = "", Release().load()
        with suppress(OSError, ValueError, CairnError):
            self._adopt(self._cache.read_bytes())

    def connect(self) -> None:
        """A wrong project or token is refused here, at the start, and never in mid-work."""
        try:
            self._fetch()
        except (httpx2.HTTPError, ValueError) as error:
            if isinstance(error, httpx2.HTTPStatusError) and error.response.status_code in (
                401,
                403,
                404,
            ):
                raise CairnError(_message(error.response)) from None
            self._go_down(error)
        else:
            self.flush()

    def live(self) -> Live:
        if not self._is_down:
            try:
                self._fetch()
            except (httpx2.HTTPError, ValueError, CairnError) as error:
                self._go_down(error)
        return self._live

    def deliver(self, run: Run) -> None:
        self._post("runs", run.model_dump_json(exclude_defaults=True))

    def score(self, outcome: Outcome) -> None:
        self._post("outcomes", outcome.model_dump_json())

    def flush(self, own: Letter | None = None) -> int:
        """Sends what waits, and gives the number still waiting."""
        with self._sending:
            try:
                # A thread that queued behind a failed try must not wait out the same time-out.
                while self._outbox.waiting and not (own and self._is_down):
                    self._send_first(own)
            except httpx2.HTTPError as error:
                self._go_down(error)
        return len(self._outbox.waiting)

    def _post(self, route: str, body: str) -> None:
        letter = self._outbox.add(route, body.encode())
        if not self._is_down:
            self.flush(letter)

    def _send_first(self, own: Letter | None) -> None:
        letter = self._outbox.waiting[0]
        response = self._http.post(f"{self._url}/{letter.route}", content=letter.body)
        if response.status_code in _NEVER_ACCEPTED:
            refusal = f"{_message(response)} It is kept in {self._outbox.set_first_aside()}."
            if letter is own and letter.route == "outcomes":
                raise CairnError(refusal)
            log.error("Cairn refused a delivery. %s", refusal)
        else:
            response.raise_for_status()
            self._outbox.drop_first()

    def _fetch(self) -> None:
        response = self._http.get(f"{self._url}/live", headers={"If-None-Match": f'"{self._tag}"'})
        if response.status_code != 304:
            self._adopt(response.raise_for_status().content)
            keep(self._cache, response.content)

    def _adopt(self, content: bytes) -> None:
        release = Release.model_validate_json(content)
        self._live, self._tag = release.load(), release.tag

    def _go_down(self, error: Exception) -> None:
        with self._switching:
            if not self._is_down:
                self._is_down = True
                log.warning("Cairn is not answering, so its last graph serves: %s", error)
                threading.Thread(target=self._wait_for_server, daemon=True).start()

    def _wait_for_server(self) -> None:
        while self._is_down and not self._http.is_closed:
            time.sleep(RETRY_SECONDS)
            with suppress(httpx2.HTTPError, ValueError, CairnError, RuntimeError):
                self._fetch()
                self._is_down = False
                self.flush()
                return  # a flush that fails has started another waiter


def _message(response: httpx2.Response) -> str:
    try:
        return str(response.json()["error"]["message"])
    except (ValueError, LookupError, TypeError):
        said = shorten(response.text, 100)
        return f"{response.url} answered {response.status_code} ({said}). Is this Cairn's address?"
