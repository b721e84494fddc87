"""Finds a dropped value again in later text, without keeping the value."""

import hashlib
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from cairn.runs.model import Run, as_text


class Mark(NamedTuple):
    length: int
    total: int  # of its code points, which finds the few places that are worth hashing
    hash: str


def mark_of(value: str, salt: str) -> Mark:
    lowered = _lowered(value)
    hashed = hashlib.blake2b(f"{salt} {lowered}".encode(errors="replace"), digest_size=6)
    return Mark(len(lowered), sum(map(ord, lowered)), hashed.hexdigest())


def marked_in(run: Run, marks: Collection[Mark], salt: str) -> list[str]:
    """The values, as the run spells them."""
    if not marks:
        return []
    said = (
        as_text(part) for step in run.steps for part in (step.arguments, step.result, step.text)
    )
    text = "\n".join([run.task, *said])
    points = np.frombuffer(_lowered(text).encode("utf-32-le", "replace"), np.uint32)
    sums = np.concatenate([[0], np.cumsum(points, dtype=np.int64)])
    found = set()
    for length in {mark.length for mark in marks}:
        totals = [mark.total for mark in marks if mark.length == length]
        starts = np.flatnonzero(np.isin(sums[length:] - sums[:-length], totals))
        likely = {text[start : start + length] for start in starts}
        found |= {value for value in likely if mark_of(value, salt) in marks}
    return sorted(found)


def _lowered(text: str) -> str:
    """Letter for letter: İ would become two, and Σ would depend on what follows."""
    return text.replace("\u0130", "i").replace("\u03a3", "\u03c3").lower()
