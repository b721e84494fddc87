"""Outcomes as people write them. What is not understood is unknown, and never a failure."""

import re
from collections.abc import Mapping
from typing import Any

from cairn.formats.runs.import_context import Column, ImportContext, QuestionError
from cairn.text import shorten, slug

NAMES = ("outcome", "score", "reward", "success", "succeeded", "successful", "passed", "resolved")
_SUCCESS = "success successful succeeded ok true yes y pass passed resolved solved good correct"
_FAILURE = "failure failed fail unsuccessful error false no n unresolved unsolved bad incorrect"
_WORDS = dict.fromkeys(_SUCCESS.split(), 1.0) | dict.fromkeys(_FAILURE.split(), 0.0)
_UNKNOWN = {"", "-", "?", "na", "n/a", "nan", "null", "none", "unknown", "pending", "open"}
_NUMBER = re.compile(r"(\d*[.,]?\d+(?:e[-+]?\d+)?)\s*(%?)")
_MOST_WORDS = 30


def plain_score(text: str) -> float | None:
    """From a word, a fraction of one, or a percentage."""
    if (number := _number(text)) is not None:
        return number if number <= 1 else None
    return _WORDS.get(text.strip().casefold())


def _number(text: str) -> float | None:
    found = _NUMBER.fullmatch(text.strip().casefold())
    return float(found[1].replace(",", ".")) / (100 if found[2] else 1) if found else None


def read_score(value: Any, context: ImportContext) -> float | None:
    text = "" if value is None else str(value).strip()
    number, chosen = _number(text), _chosen_meaning(text, context)
    if number is not None and (chosen is None or number > 1):
        context.scale.add(number)
    if chosen is not None:
        return chosen
    score = None if number is not None and context.scale.is_other else plain_score(text)
    is_news = score is None and text.casefold() not in _UNKNOWN
    if is_news and len(context.outcome_words) < _MOST_WORDS:
        context.outcome_words[shorten(text, 60)] = None
    return score


def _chosen_meaning(text: str, context: ImportContext) -> float | None:
    for words, meaning in ((context.choices.success, 1.0), (context.choices.failure, 0.0)):
        for word in words:
            is_equal = (number := _number(word)) is not None and number == _number(text)
            if is_equal or word.strip().casefold() == text.casefold():
                return meaning
    return None


def stated_score(value: Any, context: ImportContext) -> Any:
    """A record's own “score”. One that is no outcome stays, to be refused with its cause."""
    context.scale.is_fixed = True
    is_number = type(value) in (int, float) and str(value) != "nan"  # how pandas writes none
    if is_number and not (context.choices.success or context.choices.failure):
        context.scale.add(value)
        if not context.scale.is_other:
            return value
    score = read_score(value, context)
    is_unknown = context.scale.is_other or str(value).strip().casefold() in _UNKNOWN
    return value if score is None and not is_unknown else score


def require_known_scale(name: str, context: ImportContext) -> None:
    """For when numbers have been taken as scores, and cannot be taken back."""
    if context.scale.was_misread:
        context.outcome_words["1"] = None
        raise QuestionError(
            f"The outcomes in {name} go up to {max(context.scale.above_one):g}, so a 1 need not be "
            "a success. Say which mean success and which failure (--success, --failure), or give "
            "them from 0 to 1."
        )


def named_score(values: Mapping[str, Any], context: ImportContext) -> float | None:
    """The chosen one of a run's named values, or else one whose name says that it is the outcome.

    Traces carry scores such as toxicity, which must not pass for success.
    """
    if len(context.outcome_names) < _MOST_WORDS:
        context.outcome_names |= dict.fromkeys(values)
    chosen = context.choices.columns.get(Column.OUTCOME)
    by_slug = {slug(name): value for name, value in values.items()}
    names = NAMES if chosen is None else [slug(chosen)]
    return next((read_score(by_slug[name], context) for name in names if name in by_slug), None)
