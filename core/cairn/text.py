"""Small helpers for names and sentences."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[\W_]+")
_LITERALS = {True: "true", False: "false", None: "null"}
_LETTERS = re.compile(r"[^\W\d_]{2,}")


@lru_cache(maxsize=65_536)
def slug(name: str) -> str:
    """A name as a tool would spell it: "Get order" and "getOrder" both give "get_order"."""
    return "_".join(part for part in _WORD_BREAK.split(name) if part).casefold() or name


def humanize(name: str) -> str:
    """A tool's name as a person would write it."""
    return slug(name).replace("_", " ").capitalize()


def words(text: str) -> list[str]:
    """The distinct words of a text in order, without numbers."""
    return list(dict.fromkeys(_LETTERS.findall(text.casefold())))


def count(number: int, noun: str) -> str:
    """Such as "1 run" or "1,200 runs"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def times(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number) or count(number, "time")


def listed(items: Iterable[str], last_joint: str = "and") -> str:
    """Such as "a, b and c"."""
    *first, last = list(items) or [""]
    return f"{', '.join(first)} {last_joint} {last}" if first else last


def shorten(text: str, length: int) -> str:
    """One line of at most `length` characters."""
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1] + "…"


def scalar_text(value: Any) -> Any:
    """As JSON spells it, so that 17, 17.0 and "17" are one value. Leaves other types alone."""
    if isinstance(value, str):
        return value
    if value is None or isinstance(value, bool):
        return _LITERALS[value]
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value) if isinstance(value, int | float) else value
