"""The checks worth trying on one tool's calls. Whether they hold up is for `mining` to say."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import combinations, pairwise

from cairn.analysis.rules.vocabulary import ToolVocabulary, Use, Uses, Vocabulary
from cairn.graph.rules import (
    CallCheck,
    Confirmation,
    Origin,
    Repeat,
    Shape,
    ShapeTest,
    Source,
    State,
)
from cairn.guidance.rule_tests import form_of, number_in
from cairn.runs.results import is_id_name, noun_of

IsBad = Callable[[Use], bool | None]  # None where a call says nothing either way
_MOST_ALLOWED, _MOST_IDS = 4, 5
_MOST_FORMS, _FEWEST_VALUES_OF_A_FORM, _LONGEST_FORM = 2, 8, 40
_MOSTLY = 0.75
_WEIGHT_OF_A_GOOD_CALL = 3


def candidates(tool: ToolVocabulary, vocabulary: Vocabulary, is_bad: IsBad) -> Iterator[CallCheck]:
    """The plainest first."""
    arguments = {a: uses for a, uses in tool.arguments.items() if vocabulary.may_name(a, uses)}
    for (argument, name), uses in tool.states.items():
        if argument in arguments and (found := _values(name, uses, vocabulary, is_bad)):
            yield State(argument=argument, field=name, values=found[0], negated=found[1])
    for first, second in combinations(arguments, 2):
        if {first, second} <= tool.lists:
            yield Shape(argument=second, test=ShapeTest.AS_LONG_AS, other=first)
        is_alike = noun_of(first) == noun_of(second) or arguments[first].keys() & arguments[second]
        if is_alike and (first in tool.lists) == (second in tool.lists):
            yield Shape(argument=second, test=ShapeTest.DIFFERS_FROM, other=first)
    for argument, uses in arguments.items():
        origins = list(Origin) if vocabulary.has_messages else [Origin.RESULT, Origin.TASK]
        yield from (Source(argument=argument, origin=origin) for origin in origins)
        yield from _shapes(argument, uses, vocabulary, is_bad)
    ids = [argument for argument in arguments if is_id_name(argument)][:_MOST_IDS]
    for first, second in combinations(ids, 2):
        part, whole = (
            (first, second) if first in tool.lists and second not in tool.lists else (second, first)
        )
        yield Source(argument=part, origin=Origin.RESULT, beside=whole)
    if vocabulary.has_messages:
        yield Confirmation()
    yield Repeat()
    for (other, name), uses in tool.earlier.items():
        if uses.keys() - {next(iter(uses))} and (found := _values(name, uses, vocabulary, is_bad)):
            yield State(tool=other, field=name, values=found[0], negated=found[1])


def _split(uses: Uses, is_bad: IsBad) -> tuple[list[str], list[str]]:
    """The values with which calls go well, and those with which they mostly do not."""
    fine, wrong = list[str](), list[str]()
    for value, each in uses.items():
        if known := [bad for bad in map(is_bad, each) if bad is not None]:
            (wrong if sum(known) >= _MOSTLY * len(known) else fine).append(value)
    return fine, wrong


def _values(
    name: str, uses: Uses, vocabulary: Vocabulary, is_bad: IsBad
) -> tuple[tuple[str, ...], bool] | None:
    """Those to allow or, with True, those to forbid."""
    fine, wrong = _split(uses, is_bad)
    if not fine or not (wrong or len(fine) == 1) or not vocabulary.may_name(name, uses):
        return None
    if len(fine) <= _MOST_ALLOWED and all(vocabulary.may_write(name, v, uses[v]) for v in fine):
        return tuple(sorted(fine)), False
    named = sorted(v for v in wrong if uses[v][1:] and vocabulary.may_write(name, v, uses[v]))
    return (tuple(named), True) if 0 < len(named) <= _MOST_ALLOWED else None


def _shapes(argument: str, uses: Uses, vocabulary: Vocabulary, is_bad: IsBad) -> Iterator[Shape]:
    yield Shape(argument=argument, test=ShapeTest.GIVEN)
    fine, wrong = _split(uses, is_bad)
    if not wrong:
        return
    if not is_id_name(argument) and None not in map(number_in, fine):
        for test, sign in ((ShapeTest.AT_MOST, 1), (ShapeTest.AT_LEAST, -1)):
            if (limit := _limit(uses, is_bad, sign)) is not None:
                yield Shape(argument=argument, test=test, limit=sign * limit + 0.0)
        return
    if (found := _values(argument, uses, vocabulary, is_bad)) and not found[1]:
        yield Shape(argument=argument, test=ShapeTest.ONE_OF, values=found[0])
    forms = sorted({form_of(value) for value in fine})
    if (
        len(forms) <= _MOST_FORMS
        and len(fine) >= _FEWEST_VALUES_OF_A_FORM * len(forms) > 0
        and all(
            "0" in form and form.isascii() and len(form) <= _LONGEST_FORM and form == form.strip()
            for form in forms
        )
    ):
        yield Shape(argument=argument, test=ShapeTest.LOOKS_LIKE, values=tuple(forms))


def _limit(uses: Uses, is_bad: IsBad, sign: int) -> float | None:
    """Above which the bad calls most outweigh the good. It is round, and so is nobody's amount."""
    worth: dict[float, int] = defaultdict(int)
    for value, each in uses.items():
        if (number := number_in(value)) is not None:
            known = (bad for bad in map(is_bad, each) if bad is not None)
            worth[sign * number] += sum(1 if bad else -_WEIGHT_OF_A_GOOD_CALL for bad in known)
    numbers, total, best = sorted(worth, reverse=True), 0, (0, 0.0, 0.0)
    for above, below in pairwise(numbers):
        total += worth[above]
        best = max(best, (total, below, above))
    return _roundest(*best[1:]) if best[0] else None


def _roundest(low: float, high: float) -> float:
    """From `low` to just under `high` if there is one with two significant digits."""
    if low <= 0 < high:
        return 0
    size = 10.0 ** math.floor(math.log10(abs(low)))
    for unit in (10 * size, 5 * size, size, size / 2, size / 10):
        if (limit := float(f"{math.ceil(low / unit) * unit:.2g}")) < high:
            break
    return limit
