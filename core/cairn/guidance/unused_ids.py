"""Tells whether an agent is partway through a list, such as the orders of one customer."""

import re
import string
from collections import defaultdict

from cairn.runs.model import Step, as_text

_TOKEN = re.compile(r"[#\w-]+")
_SHAPES = str.maketrans(string.digits + string.ascii_letters, "9" * 10 + "a" * 52)
_CHARACTERS_READ = 4_000


class UnusedIds:
    """Identifiers that results have named and that no call has used yet, grouped by shape."""

    def __init__(self) -> None:
        self._unread: list[Step] = []
        self._shape: str | None = None
        self._open: dict[str, set[str]] = defaultdict(set)
        self._used: set[str] = set()

    def follow(self, step: Step) -> None:
        self._unread.append(step)  # read on demand, since most callers never ask

    @property
    def left(self) -> int | None:
        """How many are open of the shape that the last call used, if it used any."""
        for step in self._unread:
            self._read(step)
        self._unread.clear()
        return len(self._open[self._shape]) if self._shape else None

    def _read(self, step: Step) -> None:
        arguments = _identifiers(as_text(step.arguments))
        for identifier, shape in arguments:
            self._used.add(identifier)
            self._open[shape].discard(identifier)
        for identifier, shape in _identifiers(step.result):
            if identifier not in self._used:
                self._open[shape].add(identifier)
        self._shape = arguments[0][1] if arguments else None


def _identifiers(text: str) -> list[tuple[str, str]]:
    head = text[:_CHARACTERS_READ]
    pairs = zip(_TOKEN.findall(head), _TOKEN.findall(head.translate(_SHAPES)), strict=True)
    return [(token, shape) for token, shape in pairs if "9" in shape]
