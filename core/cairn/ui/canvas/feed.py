"""Answers a canvas's message with only what has changed. `static/feed.js` is the other end."""

from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

_PARTS = ("nodes", "edges")


@dataclass
class Feed:
    browser_has: str | None = None  # a revision, by the message that is being answered
    _revision: str = ""
    _sent: dict[str, dict[str, Any]] = field(default_factory=dict)

    def next(self, data: dict[str, Any]) -> dict[str, Any]:
        old, since = self._sent, self._revision
        self._sent = {part: {each["id"]: each for each in data[part]} for part in _PARTS}
        if self._sent != old:
            self._revision = uuid4().hex
        whole = data | {"revision": self._revision}
        has, self.browser_has = self.browser_has, None
        if has != since:
            return whole
        changes = {
            part: {
                "put": [each for key, each in new.items() if old[part].get(key) != each],
                "drop": [*old[part].keys() - new.keys()],
            }
            for part, new in self._sent.items()
        }
        return whole | changes | {"since": since}
