"""Outcomes as people write them. What is not understood is unknown, and never a failure."""

import re
from collections.abc import Mapping
from typing import Any

from cairn.formats.runs.reading import Column, Reading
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
    text = text.strip().casefold()
    if number := _NUMBER.fullmatch(text):
        score = float(number[1].replace(",", ".")) / (100 if number[2] else 1)
        return score if score <= 1 else None
    return _WORDS.get(text)


def read_score(value: Any, reading: Reading) -> float | None:
    text = "" if value is None else str(value).strip()
    for words, meaning in ((reading.choices.success, 1.0), (reading.choices.failure, 0.0)):
        if text.casefold() in (word.strip().casefold() for word in words):
            return meaning
    score = plain_score(text)
    is_news = score is None and text.casefold() not in _UNKNOWN
    if is_news and len(reading.outcome_words) < _MOST_WORDS:
        reading.outcome_words[shorten(text, 60)] = None
    return score


def named_score(values: Mapping[str, Any], reading: Reading) -> float | None:
    """The chosen one of a run's named values, or else one whose name says that it is the outcome.

    Traces carry scores such as toxicity, which must not pass for success.
    """
    if len(reading.outcome_names) < _MOST_WORDS:
        reading.outcome_names |= dict.fromkeys(values)
    chosen = reading.choices.columns.get(Column.OUTCOME)
    by_slug = {slug(name): value for name, value in values.items()}
    names = NAMES if chosen is None else [slug(chosen)]
    return next((read_score(by_slug[name], reading) for name in names if name in by_slug), None)
