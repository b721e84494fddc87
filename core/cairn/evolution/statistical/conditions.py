"""Finds what a result says when good runs take one branch, and seldom says otherwise.

Only a whole statement reads as a reason: a field with one of a few values, or a short sentence
that a tool repeats. A lone word does not, and a value that differs among customers is no rule.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic_core import from_json

from cairn.evolution.statistical.training_stats import Contrast, Finding, TrainingStats
from cairn.graph.edits import update
from cairn.personal import is_personal_field, marked_tokens
from cairn.runs.model import Run

_FEWEST_TASKS = 10
_TELLING = 0.75  # the least gap, in share of visits, between the branch and the others
_MOST_VALUES = 8  # of a field, or sentences of a tool
_MOST_RESULTS, _CHARACTERS_READ = 1_000, 10_000
_WEIGHT = 0.01  # wording waits until the paths are right, since few gates can judge it
_CLAUSE_END = re.compile(r"(?<=[.!?;,])\s+|\n")
_FIELD = re.compile(r"([A-Za-z][A-Za-z _-]{0,30}?)\s*[:=]\s*(.+)")
_PLAIN = re.compile(r"[^\W\d_]+(?:[ '’_-][^\W\d_]+){0,11}")


class _Statement(NamedTuple):
    field: str  # empty for a sentence
    value: str

    def __str__(self) -> str:
        if self.field:
            return f"the result's “{self.field}” is “{self.value}”"
        return f"the result says “{self.value}”"


def missing_conditions(stats: TrainingStats) -> Iterator[Finding]:
    """Not where an effect is clear: there, what runs usually do is no guide."""
    settled = {effect.position for effect in stats.effects}
    leaving: dict[str, list[tuple[Run, str, set[_Statement]]]] = defaultdict(list)
    for path in reversed(stats.paths):
        for visit in () if stats.failed(path.run) else path.visits:
            is_fork = visit.ok and len(visit.offered) > 1 and visit.source not in settled
            if is_fork and len(leaving[visit.source]) < _MOST_RESULTS:
                before = path.step_before(visit)
                said = _statements(before.result) if before and before.ok else set()
                leaving[visit.source].append((path.run, visit.target, said))
    for source, seen in leaving.items():
        everywhere = Counter(statement for _, _, said in seen for statement in said)
        values = Counter(statement.field for statement in everywhere)
        for target, option in stats.routes.options(source).items():
            taken = [(run, said) for run, to, said in seen if to == target]
            if len(option.path) != 1 or option.path[0].condition or len(taken) == len(seen):
                continue
            contrasts = {
                each: Contrast(times, len(taken), everywhere[each] - times, len(seen) - len(taken))
                for each, times in Counter(each for _, said in taken for each in said).items()
                if 2 <= values[each.field] <= _MOST_VALUES
            }
            best = max(contrasts, key=lambda each: (contrasts[each].excess, each), default=None)
            runs = [run for run, said in taken if best in said]
            if best is None or len({run.task_key for run in runs}) < _FEWEST_TASKS:
                continue
            if not stats.training.customers.may_quote(" ".join(best), runs):
                continue
            if contrasts[best].excess >= _TELLING * len(taken) and contrasts[best].is_clear:
                yield Finding(
                    edits=(update(option.path[0], condition=str(best)),),
                    why=f"When good runs went from {stats.name(source)} to {stats.name(target)}, "
                    f"{best}: {contrasts[best]}.",
                    runs=runs,
                    weight=_WEIGHT * len(taken),
                )


def _statements(result: str) -> set[_Statement]:
    text = result[:_CHARACTERS_READ].strip()
    if text.startswith(("{", "[")):
        with suppress(ValueError):
            return set(filter(_is_a_reason, _fields(from_json(text, allow_partial=True))))
        return set()
    clauses = (clause.strip(" .!?;,") for clause in _CLAUSE_END.split(text))
    found = (
        _Statement(*field.groups())
        if (field := _FIELD.fullmatch(clause))
        else _Statement("", clause)
        for clause in clauses
    )
    return set(filter(_is_a_reason, found))


def _fields(content: Any) -> Iterator[_Statement]:
    """Not those in lists, where a value is about one item among many."""
    for name, value in content.items() if isinstance(content, dict) else ():
        if isinstance(value, bool | str):
            yield _Statement(name, value if isinstance(value, str) else str(value).lower())
        elif "_" in name or not is_personal_field(name):
            yield from _fields(value)


def _is_a_reason(statement: _Statement) -> bool:
    field, value = statement
    has_a_name = any(is_proper and word.istitle() for word, is_proper in marked_tokens(value))
    is_plain = _PLAIN.fullmatch(value) and _PLAIN.fullmatch(field or value)
    return bool(is_plain) and not has_a_name and not is_personal_field(field)
