"""The tools, arguments, fields and values that runs show, and which of them a rule may name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from cairn.guidance.observations import Observations
from cairn.runs.customers import Customers
from cairn.runs.model import Run, Step
from cairn.runs.results import Fields, Result, is_id_name, named_arguments, scalars
from cairn.text import slug, words

_LONGEST_CATEGORY, _LONGEST_PHRASE = 40, 60
_MOST_ARGUMENTS, _MOST_FIELDS, _MOST_ITEMS = 30, 60, 20
_MOST_LINES, _CHARACTERS_READ = 30, 2_000
_CODE = re.compile(r"\d.*\d|[@/\\“”]", re.S)
_PERSONAL = re.compile(r"name|mail|address|street|phone|city|country|birth|zip|postal|password")
_STATUS = re.compile(r"(?:^|_)(?:status|state|stage|phase)$")
_PHRASE_END = re.compile(r"[\n|;]|[.!?](?:\s|$)")
_ENDS = re.compile(r"^[\W_]+|[\W_]+$")


class Use(NamedTuple):
    run: Run
    ok: bool


Uses = dict[str, list[Use]]  # by value


def _uses() -> dict[Any, Uses]:
    return defaultdict(lambda: defaultdict(list))


@dataclass
class ToolVocabulary:
    calls: list[Use] = field(default_factory=list)
    arguments: dict[str, Uses] = field(default_factory=_uses)
    lists: set[str] = field(default_factory=set)  # the arguments that take one
    states: dict[tuple[str, str], Uses] = field(default_factory=_uses)  # by argument and field
    earlier: dict[tuple[str, str], Uses] = field(default_factory=_uses)  # by other tool and field
    shows: dict[str, Uses] = field(default_factory=_uses)  # by field; "" has the phrases of a text


class Vocabulary:
    def __init__(self, runs: Sequence[Run], customers: Customers) -> None:
        self._customers = customers
        self.tools: dict[str, ToolVocabulary] = defaultdict(ToolVocabulary)
        self.has_messages = any(not s.tool and s.actor == "user" for r in runs for s in r.steps)
        # For each run, and each call that worked: its index, and what its result showed.
        self.showings: list[list[tuple[int, frozenset[tuple[str, str]]]]] = []
        for run in runs:
            self._read(run)

    def _read(self, run: Run) -> None:
        seen, latest, showings = Observations(), dict[str, Fields](), []
        for at, step in enumerate(run.steps):
            if not step.tool:
                continue
            tool, use = self.tools[step.tool], Use(run, step.ok)
            tool.calls.append(use)
            self._read_arguments(tool, step, use, seen)
            for other, fields in latest.items():
                for name, value in fields.items() if other != step.tool else ():
                    tool.earlier[other, name][value].append(use)
            seen.follow(step)
            if step.ok:
                latest[step.tool] = _categories(seen.result.fields) if seen.result else {}
                showings.append((at, shown := _shown(step.result, seen.result)))
                for name, value in shown:
                    tool.shows[name][value].append(use)
        self.showings.append(showings)

    def _read_arguments(
        self, tool: ToolVocabulary, step: Step, use: Use, seen: Observations
    ) -> None:
        for argument, given in [*(named_arguments(step.arguments) or {}).items()][:_MOST_ARGUMENTS]:
            uses = tool.arguments[argument]
            if isinstance(given, list):
                tool.lists.add(argument)
            for text in scalars(given)[:_MOST_ITEMS]:
                uses[text].append(use)
                for name, value in _categories(seen.fields_of(argument, text)).items():
                    tool.states[argument, name][value].append(use)

    def may_name(self, name: str, uses: Uses) -> bool:
        """An argument or a field. Some results have customers' names or ids for keys."""
        if _CODE.search(name) or not self._customers.names.isdisjoint(words(slug(name))):
            return False
        is_plain = all(map(self._customers.is_plain, words(slug(name))))
        return is_plain or self._is_shared(use for each in uses.values() for use in each)

    def may_write(self, name: str, value: str, uses: Iterable[Use]) -> bool:
        """Whether a value of an argument or a field, or with no name a phrase, is nobody's own."""
        customers = self._customers
        if not name:
            return customers.template(value) == value and self._is_shared(uses)
        if not _is_category(name, value):
            return False
        if all(map(customers.is_general, words(value))):
            return True
        is_status = _STATUS.search(slug(name)) and customers.names.isdisjoint(words(value))
        return bool(is_status) and len({use.run.task_key for use in uses}) >= 3

    def writable(self, name: str, uses: Uses) -> list[str]:
        """The commonest first."""
        by_use = sorted(uses, key=lambda value: (-len(uses[value]), value))
        return [value for value in by_use if self.may_write(name, value, uses[value])]

    def _is_shared(self, uses: Iterable[Use]) -> bool:
        customers = self._customers
        return len({customers.of(use.run) for use in uses}) >= customers.fewest_sharing


def _categories(fields: Fields) -> Fields:
    found = [pair for pair in fields.items() if _is_category(*pair)]
    return dict(found[:_MOST_FIELDS])


def _is_category(name: str, value: str) -> bool:
    is_short = 0 < len(value) <= _LONGEST_CATEGORY and value == value.strip()
    return is_short and _holds_categories(name) and not _CODE.search(value)


@lru_cache(maxsize=4_096)
def _holds_categories(name: str) -> bool:
    is_id = is_id_name(name) and not slug(name).endswith("code")
    return len(name) <= _LONGEST_PHRASE and not is_id and not _PERSONAL.search(name.casefold())


def _shown(text: str, result: Result | None) -> frozenset[tuple[str, str]]:
    if result is None:
        return _phrases(text[:_CHARACTERS_READ])
    parts = [result.fields] if result.fields else [r.fields for r in result.records[:_MOST_ITEMS]]
    return frozenset(pair for fields in parts for pair in _categories(fields).items())


@lru_cache(maxsize=1_024)
def _phrases(text: str) -> frozenset[tuple[str, str]]:
    parts = (_ENDS.sub("", p[:200]) for p in _PHRASE_END.split(text, _MOST_LINES)[:_MOST_LINES])
    return frozenset(
        ("", p) for p in parts if 0 < len(p) <= _LONGEST_PHRASE and not _CODE.search(p)
    )
