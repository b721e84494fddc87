"""Copies whatever an agent passes as JSON, without changing it, using it up or raising."""

import math
from collections import deque
from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import fields, is_dataclass
from enum import Enum
from io import IOBase
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from cairn.runs.model import as_text

_MOST_LEVELS = 50  # JSON parsers refuse a few hundred
_MOST_VALUES = 1_000_000  # a structure that repeats its parts can hold more than fits in memory
_MOST_BITS = 4_000  # of an integer, which Python and JSON parsers limit too
_SEQUENCES = (list, tuple, set, frozenset, deque)
_SPELT_BY_PYDANTIC = ("datetime", "uuid", "decimal")  # modules


def json_copy(value: Any) -> Any:
    """What JSON cannot hold becomes text, such as "<generator>" or "<circular>"."""
    return _Copier().copy(value)


def text_copy(value: Any) -> str:
    return as_text(json_copy(value))


class _Copier:
    def __init__(self) -> None:
        self._within: list[int] = []
        self._values_left = _MOST_VALUES

    def copy(self, value: Any) -> Any:
        self._values_left -= 1
        if id(value) in self._within:
            return "<circular>"
        if len(self._within) > _MOST_LEVELS:
            return "<too deep>"
        self._within.append(id(value))
        try:
            return self._convert(value)
        except Exception:  # the agent's own `__str__`, property or serializer
            return _placeholder(value)
        finally:
            self._within.pop()

    def _convert(self, value: Any) -> Any:
        match value:
            case None | bool():
                return value
            case Enum():
                return self.copy(value.value)
            case str():
                return str.encode(value, errors="backslashreplace").decode()
            case bytes() | bytearray():
                return value.decode(errors="backslashreplace")
            case int():
                return int(value) if value.bit_length() <= _MOST_BITS else hex(value)
            case float():
                return float(value) if math.isfinite(value) else str(value)
            case Iterator() | AsyncIterator() | IOBase():
                return _placeholder(value)
            case dict() | BaseModel():
                return self._object(_items(value))
        if is_dataclass(value) and not isinstance(value, type):
            return self._object([(f.name, getattr(value, f.name)) for f in fields(value) if f.repr])
        if kind := next((kind for kind in _SEQUENCES if isinstance(value, kind)), None):
            return [*map(self.copy, self._rationed([*kind.__iter__(value)], "<cut>"))]
        if type(value).__module__ in _SPELT_BY_PYDANTIC:
            return to_jsonable_python(value)
        return self.copy(str(value))

    def _object(self, items: list[tuple[Any, Any]]) -> dict[str, Any]:
        copied: dict[str, Any] = {}
        for key, value in self._rationed(items, ("<cut>", None)):
            name = as_text(self.copy(key)) if key is not None else "null"
            copied[f"{name} ({len(copied) + 1})" if name in copied else name] = self.copy(value)
        return copied

    def _rationed(self, parts: Iterable[Any], mark: Any) -> Iterator[Any]:
        for part in parts:
            if self._values_left <= 0:
                yield mark
                return
            yield part


def _items(value: dict[Any, Any] | BaseModel) -> list[tuple[Any, Any]]:
    """Another thread may be changing it. Fields that a class hides from its `repr` stay hidden."""
    if isinstance(value, dict):
        return [*dict.items(value)]
    hidden = {name for name, field in type(value).model_fields.items() if not field.repr}
    dumped = value.model_dump(by_alias=True, exclude=hidden, warnings=False)
    return [*dumped.items()] if isinstance(dumped, dict) else [("root", dumped)]


def _placeholder(value: Any) -> str:
    return f"<{type(value).__name__}>"
