"""Makes runs that took one step comparable with runs that took another.

Runs are sorted into kinds by the facts that predict the choice, and compared within a kind, a
model, a version and, where the choice depends on it, a task or a product. A ridge regression then
takes out what the remaining facts explain of the choice and of the score. The effect is the slope
of one residual on the other, which is right if either of them was adjusted well (doubly robust).
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # loads each of its parts on first use
from numpy.typing import NDArray

from cairn.analysis.fact_table import FactTable, Mask
from cairn.analysis.long_lists import long_lists
from cairn.guidance.effects import Counts
from cairn.guidance.facts import Fact, Situation
from cairn.models.embedder import Vector

Codes = NDArray[np.intp]
_MOST_KINDS = 32
_MOST_REGRESSORS = 250
_PENALTIES = np.logspace(-1, 4, 11)
_TASK_MATTERS = 1.5  # standard errors; low, since comparing within tasks costs only precision
_SMALL_BIAS = 0.03  # in mean score


@dataclass(frozen=True, slots=True)
class ScoredChoice:
    """One choice in a scored run."""

    run: int  # any number that tells runs apart
    task: str
    origin: object  # the model and the graph's version, which may change all of a run's choices
    situation: Situation
    taken: str
    score: float
    succeeded: bool


@dataclass(frozen=True)
class RunGroup:
    when: tuple[Fact, ...]
    rows: Mask


class Adjusted:
    """Its arrays have a row for each decision. Rows with nothing to compare with have zeros."""

    def __init__(self, decisions: Sequence[ScoredChoice], took: Mask, facts: FactTable) -> None:
        self.took = took
        self.tasks = codes([decision.task for decision in decisions])
        self.scores = np.array([decision.score for decision in decisions])
        self._runs = np.array([decision.run for decision in decisions])
        self._succeeded = np.array([decision.succeeded for decision in decisions])
        everyone = RunGroup((), np.ones(len(took), bool))
        self.kinds = _leaves(everyone, took, everyone.rows, facts)  # no score is looked at
        self._facts = facts
        strata = self._strata(decisions)
        self.compared: Mask = _centred(took.astype(float), strata) != 0
        self.choice, self.outcome = np.zeros(len(took)), np.zeros(len(took))
        self.inflation = 1.0  # of a variance, for what the adjustment has fitted of the noise
        if self.compared.any():
            self._regress(facts.holds[self.compared], codes(strata[self.compared].tolist()))

    def fewest_tasks(self, rows: Mask) -> int:
        """That were compared, on the side that has fewer."""
        sides = (rows & self.compared & side for side in (self.took, ~self.took))
        return min(len(np.unique(self.tasks[side])) for side in sides)

    def counts(self, rows: Mask, took: Mask, when: tuple[Fact, ...] = ()) -> Counts:
        def runs(among: Mask) -> int:
            return len(np.unique(self._runs[rows & among]))

        return Counts(
            when=when,
            runs=runs(took),
            successes=runs(took & self._succeeded),
            other_runs=runs(~took),
            other_successes=runs(~took & self._succeeded),
            are_unlike=self._are_unlike(rows),
        )

    def _are_unlike(self, rows: Mask) -> bool:
        """Whether the plain gap in mean score is far from the effect."""
        if not self.fewest_tasks(rows):
            return True
        gap = self.scores[rows & self.took].mean() - self.scores[rows & ~self.took].mean()
        gain = self.effect(rows)[0]
        return bool(abs(gap - gain) > max(_SMALL_BIAS, abs(gain) / 3))

    def effect(self, rows: Mask) -> tuple[float, float]:
        """The gain in mean score and its standard error."""
        rows = rows & self.compared
        choice, outcome = self.choice[rows], self.outcome[rows]
        weight = float(choice @ choice)
        gain = float(choice @ outcome) / weight
        tasks = codes(self.tasks[rows].tolist())
        by_task = np.bincount(tasks, choice * (outcome - gain * choice))
        # The first allows for runs of one task being alike. The second holds where a small side
        # happens to have no spread, as when eight runs in eight succeed.
        spreads = (
            float(by_task @ by_task) * len(by_task) / max(1, len(by_task) - 1),
            weight * float(np.mean(outcome**2)),
        )
        return gain, max(1e-9, math.sqrt(max(spreads) * self.inflation) / weight)

    def kinds_that_gain(self, part: RunGroup, better: Mask) -> Iterator[RunGroup]:
        """The kinds of run in which the better step may be advised.

        If the worse step works for some runs and fails for others, all of the gain may lie
        with the latter. Such a kind is divided, and each side must show a gain of its own.
        """
        sign = 1 if (better == self.took).all() else -1
        for kind in self.kinds:
            whole = RunGroup(kind.when, kind.rows & part.rows)
            sides = _leaves(whole, self._succeeded, ~better, self._facts)
            for side in sides:
                if len(sides) == 1 or sign * (self.choice * side.rows) @ self.outcome > 0:
                    yield side

    def _strata(self, decisions: Sequence[ScoredChoice]) -> Codes:
        kind_of = np.argmax([kind.rows for kind in self.kinds], axis=0).tolist()
        strata = codes([(kind, d.origin) for kind, d in zip(kind_of, decisions, strict=True)])
        visits = codes([decision.situation["visit"] for decision in decisions])
        surprise = _centred(self.took.astype(float), strata)

        def agreement(groups: Codes) -> float:
            return _agreement(_crossed(groups, visits), surprise)

        # If a task's runs choose alike, something about the task that no text shows may decide.
        if agreement(self.tasks) > _TASK_MATTERS:
            return _crossed(strata, self.tasks, visits)
        # So may one of many products, and the regression cannot adjust for those seen only once.
        lists = list(long_lists(self._facts))
        likeliest = max(lists, key=lambda each: agreement(each.values), default=None)
        if likeliest and agreement(likeliest.values) > math.sqrt(chance_level(len(lists))):
            return _crossed(strata, likeliest.groups([d.situation for d in decisions]), visits)
        return strata

    def _regress(self, holds: Mask, strata: Codes) -> None:
        rows = self.compared
        targets = _centred(np.column_stack([self.took[rows], self.scores[rows]]), strata)
        inputs = _centred(_regressors(holds, targets[:, 0]), strata)
        free = len(strata) - strata.max() - 1
        variances, directions = np.linalg.eigh(inputs.T @ inputs)
        variances, directions = variances[variances > 1e-6], directions[:, variances > 1e-6]
        along = directions.T @ (inputs.T @ targets)
        kept = _PENALTIES[:, None] / (variances + _PENALTIES[:, None])
        # Generalized cross-validation finds what predicts each target best. That would leave some
        # confounding in, so a tenth of the lighter penalty is used.
        errors = np.sum(targets**2, axis=0) - (1 - kept**2) / variances @ along**2
        left = free - np.sum(1 - kept, axis=1)
        usable = left >= min(free / 4, left.max())
        scores = np.where(usable[:, None], errors / np.maximum(left, 1e-9)[:, None] ** 2, np.inf)
        best = max(int(np.argmax(usable)), int(np.argmin(scores, axis=0).min()) - 2)
        slopes = directions @ (along / (variances + _PENALTIES[best])[:, None])
        self.choice[rows], self.outcome[rows] = (targets - inputs @ slopes).T
        self.inflation = len(strata) / max(1, free - float(np.sum(1 - kept[best] ** 2)))


def codes(values: Sequence[object]) -> Codes:
    """Numbers the distinct values from 0."""
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], dtype=np.intp)


def _crossed(*groupings: Codes) -> Codes:
    return codes(list(zip(*(each.tolist() for each in groupings), strict=True)))


def _agreement(groups: Codes, surprise: Vector) -> float:
    """How much more alike than by chance the rows of a group choose, in standard errors."""
    squares = np.bincount(groups, surprise**2)
    pairs = np.bincount(groups, surprise) ** 2 - squares
    chance = 2 * float(squares @ squares - np.sum(surprise**4))
    return float(pairs.sum()) / math.sqrt(max(chance, 1e-9))


def chance_level(facts: int) -> float:
    """A chi-square that the best of this many unrelated facts seldom reaches."""
    return 2 * math.log(max(2, facts)) + 4


def _leaves(root: RunGroup, target: Mask, among: Mask, facts: FactTable) -> list[RunGroup]:
    """Of a tree that predicts `target`. It is fitted on the rows in `among`, and divides all."""
    leaves, waiting = list[RunGroup](), [root]
    holds = facts.holds[:, facts.is_common]
    common = [fact for fact, is_so in zip(facts.facts, facts.is_common, strict=True) if is_so]
    while waiting:
        kind = waiting.pop(0)
        fitted = kind.rows & among
        rows, hits = int(fitted.sum()), int((fitted & target).sum())
        with_fact, hits_with = holds[fitted].sum(axis=0), holds[fitted & target].sum(axis=0)
        gains = 2 * (
            _log_likelihood(hits_with, with_fact)
            + _log_likelihood(hits - hits_with, rows - with_fact)
            - _log_likelihood(hits, rows)
        )
        is_full = len(leaves) + len(waiting) + 2 > _MOST_KINDS
        if is_full or gains.max(initial=0) < chance_level(len(common)):
            leaves.append(kind)
            continue
        best = int(np.argmax(gains.round(6)))
        waiting += [
            RunGroup((*kind.when, common[best]), kind.rows & holds[:, best]),
            RunGroup((*kind.when, common[best].negated), kind.rows & ~holds[:, best]),
        ]
    return leaves


def _log_likelihood(hits: Any, tries: Any) -> Any:
    xlogy, share = scipy.special.xlogy, hits / np.maximum(tries, 1)
    return xlogy(hits, share) + xlogy(tries - hits, 1 - share)


def _regressors(holds: Mask, choice: Vector) -> Vector:
    """The commonest facts, and those that go most with the choice."""
    if holds.shape[1] > _MOST_REGRESSORS:
        share = holds.mean(axis=0)
        pull = np.abs(choice @ holds) / np.sqrt(share * (1 - share) + 1e-9)
        pull[: _MOST_REGRESSORS // 2] = np.inf
        holds = holds[:, np.argsort(-pull, kind="stable")[:_MOST_REGRESSORS]]
    return holds.astype(float)


def _centred(values: Vector, groups: Codes) -> Vector:
    """Less the mean of each row's group."""
    member = scipy.sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
    means = (member @ values).T / np.maximum(1, np.bincount(groups))
    return np.asarray(values - means.T[groups])
