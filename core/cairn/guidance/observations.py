"""What a run has seen so far, kept so that a rule is checked without reading the run again."""

import re
from collections import defaultdict
from typing import Any

from cairn.graph.rules import Origin
from cairn.runs.actors import AGENT, SYSTEM, side_of
from cairn.runs.model import Step, as_text
from cairn.runs.results import (
    LONGEST_RESULT,
    Fields,
    Result,
    named_arguments,
    noun_of,
    read_result,
    scalars,
)
from cairn.text import slug
from cairn.values import digest

Pairs = tuple[tuple[str, str], ...]
_TOKEN = re.compile(r"\d+\.\d+|[a-z0-9]+|[^\W_]")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\[nrt]")
_LONGEST_SHARED_ID = 5  # digits: order 17 and customer 17 are two things
MOST_AT_HAND = 5
_PLACES = {origin: list(Origin)[:number] for number, origin in enumerate(Origin, 1)}


def tokens(text: str) -> set[str]:
    """Its words and numbers, in one spelling."""
    if "\\" in text:
        text += _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", text)
    found = set(_TOKEN.findall(text.casefold()))
    return {t.rstrip("0").removesuffix(".") if "." in t else t for t in found}


class Observations:
    """Following a step costs the same however long the run is. Texts are read when first needed."""

    def __init__(self, task: str = "", reads_fields: bool = True) -> None:
        self._reads_fields = reads_fields
        self._records: dict[str, dict[str, Fields]] = {}  # by id, and by noun
        self._recent: dict[str, dict[str, Fields]] = defaultdict(dict)  # by noun, and by id
        self._latest: dict[str, Fields] = {"": {}}  # by tool, and of any tool
        self._texts: dict[str, str] = {}  # by tool
        self._at_hand: dict[tuple[str, str], Pairs] = {}  # kept until the next result
        self._unread: list[tuple[Origin, str, Any]] = [(Origin.TASK, task, None)]
        self._tokens: dict[Origin, set[str]] = {origin: set() for origin in Origin}
        self._results_with: dict[str, set[int]] = defaultdict(set)  # by token
        self._results_read = 0
        self._too_long: set[Origin] = set()
        self._failed: set[str] = set()
        self._has_messages = False
        self.user_spoke_last: bool | None = None  # None while no message of the user is recorded
        self.result: Result | None = None  # of the last step, if that is a call that worked

    def follow(self, step: Step) -> None:
        self.result = None
        if not step.tool:
            self._hear(step)
        elif not step.ok:
            # An error that repeats a made-up value is not where that value came from.
            self._unread.append((Origin.RESULT, step.result, step.arguments))
            self._failed.add(_fingerprint(step.tool, step.arguments))
        else:
            self._unread.append((Origin.RESULT, step.result, None))
            self._failed.clear()
            self._texts[slug(step.tool)] = step.result
            if self._reads_fields:
                self._read(slug(step.tool), step)

    def _hear(self, step: Step) -> None:
        if step.actor == AGENT:
            self.user_spoke_last = False if self._has_messages else None
        elif side_of(step.actor) == SYSTEM:
            self._unread.append((Origin.TASK, step.text, None))
        else:
            self._unread.append((Origin.USER, step.text, None))
            self._has_messages = self.user_spoke_last = True
            self._failed.clear()

    def _read(self, tool: str, step: Step) -> None:
        self._at_hand.clear()
        arguments = named_arguments(step.arguments)
        self.result = result = read_result(step.result, arguments)
        if result is None:  # the call may have changed what it names, and nothing says how
            for name in self._latest.pop(tool, ()):
                self._latest[""].pop(name, None)
            for value in (arguments or {}).values():
                for text in scalars(value):
                    for forgotten in self._records.pop(text.casefold(), {}).values():
                        forgotten.clear()
            return
        self._latest[tool] = result.fields
        self._latest[""].update(result.fields)
        for value, noun, fields in result.records:
            is_shared = len(value) <= _LONGEST_SHARED_ID and value.isdigit()
            kinds = self._records.setdefault(value.casefold(), {})
            known = kinds.setdefault((noun or f"?{tool}") if is_shared else "?", {})
            known.update(fields)
            recent = self._recent[noun]
            recent.pop(value, None)
            recent[value] = known
            if len(recent) > MOST_AT_HAND:
                del recent[next(iter(recent))]

    def fields_of(self, argument: str, value: str) -> Fields:
        """Of the thing that an argument names. Empty if no result has shown it."""
        kinds, noun = self._records.get(value.casefold(), {}), noun_of(argument)
        if noun in kinds:
            return kinds[noun]
        if len(kinds) > 1 and noun:
            kinds = {kind: fields for kind, fields in kinds.items() if noun in kind}
        if len(kinds) != 1:
            return {}
        [(kind, fields)] = kinds.items()
        return fields if not noun or kind.startswith("?") else {}

    def at_hand(self, argument: str, field: str) -> Pairs:
        """The last few things that the argument could name, each with its value of the field."""
        if (found := self._at_hand.get((argument, field))) is None:
            recent = self._recent.get(noun_of(argument)) or self._recent.get("", {})
            found = tuple([(name, each[field]) for name, each in recent.items() if field in each])
            self._at_hand[argument, field] = found
        return found

    @property
    def latest_fields(self) -> Fields:
        return self._latest[""]

    def latest(self, tool: str, field: str) -> str | None:
        return self._latest.get(slug(tool), {}).get(field)

    def last_text(self, tool: str) -> str | None:
        text = self._texts.get(slug(tool))
        return text if text is not None and len(text) <= LONGEST_RESULT else None

    def _read_tokens(self) -> None:
        for place, text, less in self._unread:
            if len(text) > LONGEST_RESULT:
                self._too_long.add(place)
            else:
                found = tokens(text) | (
                    tokens(_THOUSANDS.sub("", text)) if _THOUSANDS.search(text) else set()
                )
                if less:
                    found -= tokens(as_text(less)[:LONGEST_RESULT])
                self._tokens[place] |= found
                self._results_read += 1
                for token in found if place is Origin.RESULT else ():
                    self._results_with[token].add(self._results_read)
        self._unread.clear()

    def came_together(self, value: str, other: str) -> bool | None:
        """None if no result has shown the other."""
        self._read_tokens()

        def results(*texts: str) -> set[int]:
            parts = tokens(" ".join(texts)[:LONGEST_RESULT])
            found = sorted((self._results_with.get(token, set()) for token in parts), key=len)
            return set.intersection(*found) if found else set()

        if results(value, other):
            return True
        return None if Origin.RESULT in self._too_long or not results(other) else False

    def has_come_up(self, value: str, origin: Origin) -> bool | None:
        """None if it may be in a text that was too long to read, or was not recorded."""
        self._read_tokens()
        if len(value) > LONGEST_RESULT:
            return None
        missing, places = tokens(value), _PLACES[origin]
        for place in places:
            missing = missing - self._tokens[place]
        if not missing:
            return True
        is_unheard = origin is Origin.USER and not self._has_messages
        return None if is_unheard or self._too_long.intersection(places) else False

    def has_just_failed(self, tool: str, arguments: Any) -> bool:
        return bool(self._failed) and _fingerprint(tool, arguments) in self._failed


def _fingerprint(tool: str, arguments: Any) -> str:
    named = named_arguments(arguments) or {"": arguments}
    return digest([slug(tool), {name: as_text(value) for name, value in named.items()}])
