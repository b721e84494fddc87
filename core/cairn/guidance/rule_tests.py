"""Whether one check holds, is broken or is unknown. Unknown never warns."""

import string
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from cairn.graph.rules import CallCheck, Confirmation, Duty, Repeat, Shape, ShapeTest, Source, State
from cairn.guidance.observations import MOST_AT_HAND, Observations
from cairn.runs.results import LONGEST_RESULT, Result, named_arguments, scalars
from cairn.text import count, shorten

_FORMS = str.maketrans(string.digits + string.ascii_letters, "0" * 10 + "A" * 52)
_SHOWN = 60  # characters of a value


class Finding(NamedTuple):
    holds: bool | None
    detail: str = ""  # the values that decide it, as a clause


HOLDS, UNKNOWN = Finding(True), Finding(None)


class Call:
    """A call that is about to be made."""

    def __init__(self, tool: str = "", arguments: Any = None) -> None:
        self.tool, self.arguments = tool, arguments
        self.named = named_arguments(arguments)

    def values(self, argument: str) -> list[str]:
        return scalars((self.named or {}).get(argument))


def form_of(value: str) -> str:
    return value.translate(_FORMS)


def shown(value: str) -> str:
    return _quoted(value[: 4 * _SHOWN])


@lru_cache(maxsize=4_096)
def _quoted(value: str) -> str:
    return f"“{shorten(value, _SHOWN)}”"


def evaluate(check: CallCheck, call: Call, seen: Observations) -> Finding:
    match check:
        case State():
            return _state(check, call, seen)
        case Source() if check.beside:
            values, others = call.values(check.argument), call.values(check.beside)
            others = others * len(values) if len(others) == 1 else others
            if len(values) != len(others):
                return UNKNOWN
            return all_of(
                Finding(seen.came_together(a, b), f"{shown(a)} and {shown(b)} have not")
                for a, b in zip(values, others, strict=True)
            )
        case Source():
            return all_of(_source(check, value, seen) for value in call.values(check.argument))
        case Shape():
            return _shape(check, call)
        case Confirmation():
            return Finding(seen.user_spoke_last, "the user has not answered")
        case Repeat():
            if call.arguments is None:
                return UNKNOWN
            return Finding(not seen.has_just_failed(call.tool, call.arguments), "it has")


def begins(duty: Duty, text: str, result: Result | None) -> bool | None:
    """Whether the result of a call of the duty's tool gives rise to it."""
    if not duty.shows:
        return True
    if not duty.field:
        return None if len(text) > LONGEST_RESULT else _has_phrase(text, duty.shows)
    if result is None:
        return None
    parts = [result.fields] if duty.field in result.fields else [r.fields for r in result.records]
    found = {fields[duty.field].casefold() for fields in parts if duty.field in fields}
    return duty.shows.casefold() in found if found else None


def _has_phrase(text: str, phrase: str) -> bool:
    """As whole words: "Enabled: No" is not in "Enabled: None"."""
    text, phrase = text.casefold(), phrase.casefold()
    at = text.find(phrase)
    while at >= 0:
        end = at + len(phrase)
        joins = (text[at - 1 : at] + phrase[0] if at else "", phrase[-1] + text[end : end + 1])
        if not any(len(pair) == 2 and pair.isascii() and pair.isalnum() for pair in joins):
            return True
        at = text.find(phrase, at + 1)
    return False


def all_of(findings: Iterable[Finding]) -> Finding:
    found = list(findings)
    broken = next((each for each in found if each.holds is False), None)
    return broken or (HOLDS if found and all(each.holds for each in found) else UNKNOWN)


def fails_whatever_is_named(check: State, seen: Observations) -> bool:
    """Before a call's arguments are known: whether all that the run has looked up breaks it."""
    if not check.argument:
        return _state(check, Call(), seen).holds is False
    known = seen.at_hand(check.argument, check.field)
    for _, value in known:
        if _allows(check, value):
            return False
    return 0 < len(known) < MOST_AT_HAND


def _allows(check: State, value: str) -> bool:
    return (value.strip().casefold() in map(str.casefold, check.values)) != check.negated


def _state(check: State, call: Call, seen: Observations) -> Finding:
    def judged(value: str | None, subject: str) -> Finding:
        if value is None:
            return UNKNOWN
        return Finding(_allows(check, value), f"{subject} was {shown(value)}")

    if check.argument:
        return all_of(
            judged(
                seen.fields_of(check.argument, name).get(check.field),
                f"the {check.field} of {shown(name)}",
            )
            for name in call.values(check.argument)
        )
    if check.field:
        return judged(seen.latest(check.tool, check.field), "it")
    if (text := seen.last_text(check.tool)) is None:
        return UNKNOWN
    shows = any(_has_phrase(text, phrase) for phrase in check.values)
    return Finding(shows != check.negated, "it did" if shows else "it did not")


def _source(check: Source, value: str, seen: Observations) -> Finding:
    return Finding(seen.has_come_up(value, check.origin), f"{shown(value)} has not")


def _shape(check: Shape, call: Call) -> Finding:
    if call.named is None:
        return UNKNOWN
    value, other = call.named.get(check.argument), call.named.get(check.other)
    match check.test:
        case ShapeTest.GIVEN:
            is_object = any(name.startswith(f"{check.argument}.") for name in call.named)
            return Finding(is_object or value not in (None, "", [], {}), "it is empty")
        case ShapeTest.AS_LONG_AS:
            if not isinstance(value, list) or not isinstance(other, list):
                return UNKNOWN
            detail = f"they have {len(value):,} and {count(len(other), 'value')}"
            return Finding(len(value) == len(other), detail)
        case ShapeTest.DIFFERS_FROM:
            pairs = zip(scalars(value), scalars(other), strict=False)
            return all_of(Finding(a != b, f"both have {shown(a)}") for a, b in pairs)
    return all_of(Finding(_fits(check, text), f"it is {shown(text)}") for text in scalars(value))


def _fits(check: Shape, text: str) -> bool | None:
    if check.test is ShapeTest.ONE_OF:
        return text.strip().casefold() in map(str.casefold, check.values)
    if check.test is ShapeTest.LOOKS_LIKE:
        return form_of(text) in map(form_of, check.values)
    if (number := number_in(text)) is None or check.limit is None:
        return None
    return number <= check.limit if check.test is ShapeTest.AT_MOST else number >= check.limit


def number_in(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if abs(number) < float("inf") else None
