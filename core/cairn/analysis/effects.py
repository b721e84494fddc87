"""Estimates, at each node where runs part, which way ends better, and for which runs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, compress

import numpy as np
import scipy  # loads each of its parts on first use

from cairn.analysis.adjustment import Adjusted, RunGroup, ScoredChoice, chance_level, codes
from cairn.analysis.fact_table import FactTable, Mask
from cairn.analysis.paths import RunPath, alike
from cairn.guidance.effects import Counts, Effect
from cairn.guidance.facts import Fact, Knowledge
from cairn.runs.customers import Customers
from cairn.runs.rates import ERROR_RATE

MOST_VISITS = 5  # to one node. Later ones say more about a run's length than about the choice
_MOST_DECISIONS = 3_000  # at one node, the latest
_MOST_PAIRS = 60  # of steps, the best supported
_FEWEST_RUNS, _FEWEST_TASKS = 6, 3  # on each side
_FEWEST_OF_A_KIND, _LEAST_SHARE_OF_A_KIND = 3, 0.01
_MOST_CONDITIONS = 3
# Of the choice, left unexplained by the facts: two pairs of like runs that went different ways.
_LEAST_OVERLAP = 1.0


def estimate_effects(
    paths: Sequence[RunPath],
    success_mark: float,
    customers: Customers,
    *,
    offered_only: bool = True,
) -> list[Effect]:
    """One for each pair of steps that enough runs took, or several where it varies among runs.

    Where no step has any effect, the chance that one is called clear is about 5%.
    """
    scored = [path for path in reversed(paths) if path.run.score is not None]
    pairs = _pairs(scored, offered_only)
    forks: list[_Fork] = []
    found = _decisions(scored, pairs, success_mark, offered_only)
    for position, decisions in found.items():
        node = _Node(position, decisions)
        forks += (node.fork(step, [other]) for at, step, other in pairs if at == position)
    forks = [fork for fork in forks if fork.is_measurable]
    error_rate = ERROR_RATE / 2 / max(1, len(forks))
    effects = _pooled({fork: list(fork.effects(error_rate)) for fork in forks}, error_rate)
    return [_in_general_words(effect, customers) for effect in effects]


def _in_general_words(effect: Effect, customers: Customers) -> Effect:
    def shown(facts: tuple[Fact, ...]) -> dict[str, object]:
        return {"when": tuple(fact.hashed_unless(customers.is_general) for fact in facts)}

    kinds = tuple(kind.model_copy(update=shown(kind.when)) for kind in effect.kinds)
    return effect.model_copy(update=shown(effect.when) | {"kinds": kinds})


def _pooled(effects: dict["_Fork", list[Effect]], error_rate: float) -> list[Effect]:
    """A check that comes before any of several steps may be clear only against all of them."""
    by_rarer_step: dict[tuple[_Node, str], list[Effect]] = defaultdict(list)
    settled = []
    for fork, found in effects.items():
        if found[1:]:
            settled += found
        else:
            (effect,) = found
            is_rarer = effect.counts.runs <= effect.counts.other_runs
            by_rarer_step[fork.node, effect.better if is_rarer else effect.worse].append(effect)
    for (node, step), group in by_rarer_step.items():
        ahead = [effect for effect in group if effect.better == step]
        if len(ahead) > 1 and not all(effect.is_clear for effect in ahead):
            others = [each.worse if each.better == step else each.better for each in group]
            whole = node.fork(step, others).overall(error_rate)
            if whole and whole.is_clear and whole.better == step and _agree(ahead, whole.gain):
                shared = {"gain": whole.gain, "interval": whole.interval}
                group = [e.model_copy(update=shared) if e in ahead else e for e in group]
        settled += group
    # The facts that tell kinds apart are kept only where advice needs them.
    return [e if e.is_clear else e.model_copy(update={"kinds": ()}) for e in settled]


def _agree(effects: Sequence[Effect], gain: float) -> bool:
    return all(low <= gain <= high for low, high in (effect.interval for effect in effects))


def _pairs(paths: Sequence[RunPath], offered_only: bool) -> list[tuple[str, str, str]]:
    """Each is a position and two steps."""
    runs: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for shared, group in alike(paths):
        visits = (v for v in shared if v.target in v.offered or not offered_only)
        for source, target in dict.fromkeys(v.move for v in visits if v.number <= MOST_VISITS):
            runs[source][target] += len(group)
    support = {
        (position, step, other): 1 / (1 / taken[step] + 1 / taken[other])
        for position, taken in runs.items()
        for step, other in combinations(sorted(s for s in taken if taken[s] >= _FEWEST_RUNS), 2)
    }
    return sorted(support, key=lambda pair: (-support[pair], pair))[:_MOST_PAIRS]


def _decisions(
    paths: Sequence[RunPath],
    pairs: Sequence[tuple[str, str, str]],
    success_mark: float,
    offered_only: bool,
) -> dict[str, list[ScoredChoice]]:
    moves = {(position, step) for position, *steps in pairs for step in steps}
    found: dict[str, list[ScoredChoice]] = defaultdict(list)
    for number, (run, visits) in enumerate(paths):
        wanted = [
            visit
            for visit in visits
            if (visit.source, visit.target) in moves
            and visit.number <= MOST_VISITS
            and (visit.target in visit.offered or not offered_only)
            and len(found[visit.source]) < _MOST_DECISIONS
        ]
        if not wanted:
            continue
        knowledge, read, task, score = Knowledge(run.task), 0, run.task_key, run.score or 0.0
        for visit in wanted:
            for step in run.steps[read : visit.at]:
                knowledge.follow(step)
            read, situation = visit.at, knowledge.situation(visit.done, visit.number)
            origin, succeeded = (run.model, run.version_id), score >= success_mark
            found[visit.source].append(
                ScoredChoice(number, task, origin, situation, visit.target, score, succeeded)
            )
    return found


class _Node:
    """The decisions at one position."""

    def __init__(self, position: str, decisions: list[ScoredChoice]) -> None:
        self.position, self._decisions = position, decisions
        tasks = codes([decision.task for decision in decisions])
        self._facts = FactTable.of([decision.situation for decision in decisions], tasks)

    def fork(self, step: str, others: list[str]) -> "_Fork":
        rows = np.array([d.taken == step or d.taken in others for d in self._decisions], bool)
        decisions = list(compress(self._decisions, rows))
        return _Fork(self, step, others[0], decisions, self._facts.rows(rows))


class _Fork:
    """The decisions for one step, and those for another in its place."""

    def __init__(
        self, node: _Node, step: str, other: str, decisions: list[ScoredChoice], facts: FactTable
    ) -> None:
        self.node, self._steps, self._facts = node, (step, other), facts
        self._all = RunGroup((), np.ones(len(decisions), bool))
        self._visits = np.array([int(decision.situation["visit"]) for decision in decisions])
        took = np.array([decision.taken == step for decision in decisions], bool)
        self.is_measurable = bool(min(took.sum(), (~took).sum()) >= _FEWEST_RUNS)
        if self.is_measurable:
            self._adjusted = Adjusted(decisions, took, facts)
            self.is_measurable = self._is_enough(self._all.rows)

    def overall(self, error_rate: float) -> Effect | None:
        return self._effect(self._all, error_rate) if self.is_measurable else None

    def effects(self, error_rate: float) -> Iterator[Effect]:
        waiting = [self._all]
        for part in waiting:
            if len(part.when) < _MOST_CONDITIONS and (best := self._modifier(part)) is not None:
                fact, holds = self._facts.facts[best], self._facts.holds[:, best]
                waiting.append(RunGroup((*part.when, fact), part.rows & holds))
                waiting.append(RunGroup((*part.when, fact.negated), part.rows & ~holds))
            else:
                yield self._effect(part, error_rate)

    def _is_enough(self, rows: Mask) -> bool:
        adjusted = self._adjusted
        rows = rows & adjusted.compared
        fewest = min((rows & adjusted.took).sum(), (rows & ~adjusted.took).sum())
        if fewest < _FEWEST_RUNS or np.sum(adjusted.choice[rows] ** 2) < _LEAST_OVERLAP:
            return False
        return adjusted.fewest_tasks(rows) >= _FEWEST_TASKS

    def _modifier(self, part: RunGroup) -> int | None:
        """The fact with which the effect differs most, if that is beyond chance."""
        adjusted, facts = self._adjusted, self._facts
        choice, outcome = adjusted.choice * part.rows, adjusted.outcome
        sums, weights = np.array([choice * outcome, choice**2]) @ facts.holds
        rest = np.maximum(choice @ choice - weights, 1e-9)
        weights = np.maximum(weights, 1e-9)
        gaps = sums / weights - (choice @ outcome - sums) / rest
        promise = gaps**2 / (1 / weights + 1 / rest) * facts.is_common
        for best in np.argsort(-promise.round(9), kind="stable")[:5].tolist():
            sides = [part.rows & facts.holds[:, best], part.rows & ~facts.holds[:, best]]
            if facts.is_common[best] and all(map(self._is_enough, sides)):
                (one, one_error), (other, other_error) = map(adjusted.effect, sides)
                beyond = (one - other) ** 2 / (one_error**2 + other_error**2)
                return int(best) if beyond > chance_level(3 * int(facts.is_common.sum())) else None
        return None

    def _effect(self, part: RunGroup, error_rate: float) -> Effect:
        adjusted = self._adjusted
        gain, error = adjusted.effect(part.rows)
        rows = part.rows & adjusted.compared
        tasks = len(np.unique(adjusted.tasks[rows]))
        margin = error * float(scipy.special.stdtrit(tasks - 1, 1 - error_rate))
        better, worse = self._steps if gain >= 0 else self._steps[::-1]
        took, gain = adjusted.took == (gain >= 0), min(1.0, abs(gain))
        kinds = [
            adjusted.counts(k.rows, took, k.when) for k in adjusted.kinds_that_gain(part, took)
        ]
        visits = np.sort(self._visits[rows & took])
        return Effect(
            position=self.node.position,
            better=better,
            worse=worse,
            when=part.when,
            gain=round(gain, 4),
            interval=(round(max(-1, gain - margin), 4), round(min(1, gain + margin), 4)),
            counts=adjusted.counts(rows, took),
            kinds=tuple(filter(_went_both_ways, kinds)),
            worse_runs=adjusted.counts(part.rows, took).other_runs,
            last_visit=int(visits[-_FEWEST_OF_A_KIND]),
        )


def _went_both_ways(kind: Counts) -> bool:
    fewest = max(_FEWEST_OF_A_KIND, _LEAST_SHARE_OF_A_KIND * (kind.runs + kind.other_runs))
    return min(kind.runs, kind.other_runs) >= fewest
