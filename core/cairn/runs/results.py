"""Reads a call's arguments and its result as data: which things it shows, with which fields."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic_core import from_json

from cairn.text import scalar_text, slug

LONGEST_RESULT = 200_000  # characters; a longer one is not read
_DEEPEST = 8
_LONGEST_VALUE = 300
_ID_WORDS = frozenset({"id", "ids", "uuid", "number", "numbers", "no", "ref", "sku", "code"})
_HAS_DIGIT = re.compile(r"\d")

Fields = dict[str, str]  # those of nested objects have dotted names


class Record(NamedTuple):
    """An object in a result, with the value by which a call would name it."""

    id: str
    noun: str  # such as "order"; empty if nothing says what it is
    fields: Fields


class Result(NamedTuple):
    fields: Fields  # of the result as a whole
    records: list[Record]


def parsed(text: str) -> Any:
    """None unless it is a JSON object or list."""
    if len(text) > LONGEST_RESULT or text.lstrip()[:1] not in ("{", "["):
        return None
    try:
        return from_json(text)
    except (ValueError, TypeError):
        return None


def named_arguments(arguments: Any) -> dict[str, Any] | None:
    """By dotted name. None if they have no names."""
    given = parsed(arguments) if isinstance(arguments, str) else arguments
    return dict(_flattened(given, "", _DEEPEST)) if isinstance(given, dict) else None


def _flattened(given: dict[Any, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for name, value in given.items():
        if isinstance(value, dict) and value and depth:
            yield from _flattened(value, f"{prefix}{name}.", depth - 1)
        else:
            yield f"{prefix}{name}", value


def scalars(value: Any) -> list[str]:
    """An argument's value, or those in its list."""
    texts = (
        scalar_text(v) for v in (value if isinstance(value, list) else [value]) if v is not None
    )
    return [text for text in texts if isinstance(text, str) and text]


@lru_cache(maxsize=4_096)
def noun_of(name: str) -> str:
    """ "item" for "new_item_ids" and for "items"; nothing for "id"."""
    words = [word for word in slug(name).split("_") if word not in _ID_WORDS]
    return words[-1].removesuffix("s") if words else ""


@lru_cache(maxsize=4_096)
def is_id_name(name: str) -> bool:
    return slug(name).rpartition("_")[2] in _ID_WORDS


def read_result(text: str, arguments: dict[str, Any] | None) -> Result | None:
    """None if it is too long, or not JSON."""
    if (content := parsed(text)) is None:
        return None
    asked = {
        scalar_text(value): name
        for name, value in (arguments or {}).items()
        if isinstance(value, str | int) and not isinstance(value, bool)
    }
    reader = _Reader(asked)
    if isinstance(content, list) and len(content) == 1:
        content = content[0]
    if not isinstance(content, dict):
        reader.read_list(content if isinstance(content, list) else [], "", _DEEPEST)
        return Result({}, reader.records)
    fields = reader.fields_of(content, "", _DEEPEST)
    own = reader.own_id(content, "", is_whole=True)
    if own:
        noun = noun_of(own[1]) or noun_of(asked.get(own[0], ""))
        reader.records.append(Record(own[0], noun, fields))
    # What was asked for by one value is about that value, if nothing else in it is.
    about = [value for value, name in asked.items() if is_id_name(name) or len(asked) == 1]
    if len(about) == 1 and all(record.id != about[0] for record in reader.records):
        noun = noun_of(asked[about[0]])
        if not own or not is_id_name(asked[about[0]]) or noun_of(own[1]) in ("", noun):
            reader.records.append(Record(about[0], noun, fields))
    return Result(fields, reader.records)


class _Reader:
    def __init__(self, asked: dict[str, str]) -> None:
        self._asked = asked
        self.records: list[Record] = []

    def fields_of(self, content: dict[str, Any], place: str, depth: int) -> Fields:
        fields: Fields = {}
        for name, value in content.items():
            if isinstance(value, str):
                fields[name] = value[:_LONGEST_VALUE]
            elif not isinstance(value, dict | list):
                fields[name] = scalar_text(value)
            elif not depth:
                continue
            elif isinstance(value, list):
                self.read_list(value, name, depth - 1)
            elif _HAS_DIGIT.search(name):  # one of a table of things, by its id
                inner = self.fields_of(value, name, depth - 1)
                own = next((k for k, v in inner.items() if v == name and noun_of(k)), place)
                self.records.append(Record(name, noun_of(own), inner))
            else:
                inner = self._read_object(value, name, depth - 1)
                for part, text in inner.items():
                    fields[f"{name}.{part}"] = text
        return fields

    def read_list(self, items: list[Any], place: str, depth: int) -> None:
        for item in items:
            if isinstance(item, dict):
                self._read_object(item, place, depth)

    def _read_object(self, content: dict[str, Any], place: str, depth: int) -> Fields:
        fields = self.fields_of(content, place, depth)
        if own := self.own_id(content, place, is_whole=False):
            self.records.append(Record(own[0], noun_of(own[1]) or noun_of(place), fields))
        return fields

    def own_id(self, content: dict[str, Any], place: str, is_whole: bool) -> tuple[str, str] | None:
        """Its value and its field. An order also holds its customer's id, which is not its own."""
        ids = [(n, v) for n, v in content.items() if is_id_name(n) and type(v) in (str, int) and v]
        if not ids:
            return None

        def unlikeliness(found: tuple[str, Any]) -> tuple[bool, bool]:
            is_asked = str(found[1]) in self._asked
            is_named_so = slug(found[0]) == "id" or noun_of(found[0]) == noun_of(place) != ""
            return not is_named_so, is_asked != is_whole

        name, value = min(ids, key=unlikeliness) if ids[1:] else ids[0]
        return str(value), name
