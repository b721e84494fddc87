"""The way into a Cairn server from Python."""

from pathlib import Path
from typing import Self
from urllib.parse import quote

import httpx2
from platformdirs import user_state_path

from cairn.client.remote import HttpBackend
from cairn.errors import CairnError
from cairn.guidance.guide import Guide
from cairn.values import digest


class Client:
    """Advice is computed here, from a copy of the live version, so it outlasts the server.

    `folder` holds that copy and any runs not yet delivered; by default it is the user's own.
    """

    def __init__(
        self,
        url: str,
        token: str | None = None,
        *,
        folder: str | Path | None = None,
        timeout: float = 3.0,
    ) -> None:
        if not url.strip().lower().startswith(("http://", "https://")):
            raise CairnError(f"Give Cairn's address, such as http://localhost:8501, not “{url}”.")
        self._api = url.strip().rstrip("/").removesuffix("/api") + "/api"
        self._folder = Path(folder or user_state_path("cairn", False) / "client")
        self._backends: dict[str, HttpBackend] = {}
        headers = {"Content-Type": "application/json"}
        if token:
            headers["Authorization"] = f"Bearer {token.strip()}"
        self._http = httpx2.Client(headers=headers, timeout=timeout)

    def guide(self, project: str) -> Guide:
        """Advises from the project's live version, and delivers the runs that it guides."""
        if project not in self._backends:
            url = f"{self._api}/projects/{quote(project, safe='')}"
            backend = HttpBackend(self._http, url, self._folder / digest(url))
            backend.connect()
            self._backends[project] = backend
        return Guide(self._backends[project])

    def flush(self) -> int:
        """Tries to deliver now, and gives the number of runs, outcomes and texts that wait."""
        return sum(backend.flush() for backend in self._backends.values())

    def close(self) -> None:
        """What still waits is delivered by the next client that uses the same folder."""
        if not self._http.is_closed:
            self.flush()
            self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()
