"""Learns ranking weights: a logistic regression of the step taken among the steps on offer."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy  # loads each of its parts on first use

from cairn.guidance.cues import WORD_KINDS, Cues
from cairn.guidance.mentions import Mentions
from cairn.models.embedder import Vector

_PENALTY = 1.0  # on squared weights
_FEWEST_TASKS_FOR_A_WORD = 3
_MOST_CUES = 3_000
_SMALLEST_WEIGHT = 0.01


@dataclass(frozen=True)
class ObservedChoice:
    task: str
    customer: object
    cues: Cues
    offered: tuple[str, ...]
    taken: str
    mentions: Mapping[str, Mentions]
    weight: float = 1.0


class Weights(NamedTuple):
    weights: dict[str, dict[str, float]]  # by cue, then step
    mention_weights: dict[str, float]  # by where a step is named; the same for every step


def fit_weights(choices: Sequence[ObservedChoice], fewest_customers: int) -> Weights:
    if not choices:
        return Weights({}, {})
    cues = {cue: row for row, cue in enumerate(_common_cues(choices, fewest_customers))}
    taken_keys = {choice.taken for choice in choices}
    keys = {key: column for column, key in enumerate(sorted(taken_keys))}
    entries = [
        (value, n, cues[cue])
        for n, choice in enumerate(choices)
        for cue, value in choice.cues.items()
        if cue in cues
    ]
    values, rows, columns = zip(*entries, strict=True)
    inputs = scipy.sparse.csr_array((values, (rows, columns)), shape=(len(choices), len(cues)))
    # The last column stands for the offered steps that no run ever took. They keep a weight of 0.
    log_rivals = np.full((len(choices), len(keys) + 1), -np.inf)
    for n, choice in enumerate(choices):
        log_rivals[n, [keys[key] for key in (*choice.offered, choice.taken) if key in keys]] = 0
        if untaken := sum(key not in keys for key in choice.offered):
            log_rivals[n, -1] = np.log(untaken)
    taken = (np.arange(len(choices)), np.array([keys[choice.taken] for choice in choices]))
    counted = np.array([choice.weight for choice in choices])
    places = sorted({where for choice in choices for where, n in choice.mentions.items() if n})
    named = _mentions(choices, places, keys)
    size = len(cues) * len(keys)

    def loss_and_slope(flat: Vector) -> tuple[float, Vector]:
        logits = log_rivals.copy()
        logits[:, :-1] += inputs @ flat[:size].reshape(len(cues), len(keys))
        logits[:, :-1] += (named @ flat[size:]).reshape(len(choices), len(keys))
        log_chances = scipy.special.log_softmax(logits, axis=1)
        errors = np.exp(log_chances[:, :-1])
        errors[taken] -= 1
        errors *= counted[:, None]
        loss = -log_chances[taken] @ counted + _PENALTY / 2 * np.square(flat).sum()
        slope = np.concatenate([(inputs.T @ errors).ravel(), named.T @ errors.ravel()])
        return loss, slope + _PENALTY * flat

    start = np.zeros(size + len(places))
    options = {"maxiter": 60, "ftol": 1e-5, "maxcor": 5}
    fitted = scipy.optimize.minimize(
        loss_and_slope, start, jac=True, method="L-BFGS-B", options=options
    )
    by_cue = fitted.x[:size].reshape(len(cues), len(keys)).tolist()
    weights = {
        cue: {
            key: round(w, 3) for key, w in zip(keys, row, strict=True) if abs(w) >= _SMALLEST_WEIGHT
        }
        for cue, row in zip(cues, by_cue, strict=True)
    }
    shared = dict(zip(places, fitted.x[size:].round(3).tolist(), strict=True))
    return Weights({cue: row for cue, row in weights.items() if row}, shared)


def _mentions(
    choices: Sequence[ObservedChoice], places: list[str], keys: dict[str, int]
) -> "scipy.sparse.csr_array":
    """A row for each choice and step, and a column for each place where steps are named."""
    entries = [
        (value, n * len(keys) + keys[key], column)
        for n, choice in enumerate(choices)
        for column, where in enumerate(places)
        for key, value in choice.mentions.get(where, {}).items()
        if key in keys
    ]
    values, rows, columns = zip(*entries, strict=True) if entries else ((), (), ())
    shape = (len(choices) * len(keys), len(places))
    return scipy.sparse.csr_array((values, (rows, columns)), shape=shape)


def _common_cues(choices: Sequence[ObservedChoice], fewest_customers: int) -> list[str]:
    """Of words, only those that customers share."""
    tasks: dict[str, set[str]] = defaultdict(set)
    customers: dict[str, set[object]] = defaultdict(set)
    for choice in choices:
        for cue in choice.cues:
            tasks[cue].add(choice.task)
            if len(customers[cue]) < fewest_customers:
                customers[cue].add(choice.customer)
    usable = [
        cue
        for cue, seen_in in tasks.items()
        if cue.partition(":")[0] not in WORD_KINDS
        or (len(seen_in) >= _FEWEST_TASKS_FOR_A_WORD and len(customers[cue]) >= fewest_customers)
    ]
    return sorted(usable, key=lambda cue: (-len(tasks[cue]), cue))[:_MOST_CUES]
