"""Suspects among the steps that runs take or leave out. No outcome is read to list them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, pairwise, permutations
from statistics import median

import numpy as np

from cairn.analysis.adjustment import Codes, chance_level
from cairn.analysis.causes.comparison import FEWEST_RUNS, Suspect, family_of
from cairn.analysis.causes.patterns import (
    EarlyEnd,
    HarmfulStep,
    LeftOutStep,
    Loop,
    OpenFault,
    Pattern,
    SkippedStep,
    texts_from,
)
from cairn.analysis.causes.run_table import NEVER, Act, RunTable, commonest
from cairn.analysis.fact_table import FactTable, Mask
from cairn.guidance.facts import Fact, phrases
from cairn.guidance.familiarity import topics
from cairn.guidance.faults import kind_of_result, shows_fault
from cairn.models.embedder import Vector
from cairn.runs.customers import FEWEST_CUSTOMERS, Customers
from cairn.text import words

_MOST_ACTIONS, _MOST_PAIRED = 300, 50
_USUAL = 0.3  # of the runs that had the chance take a step, before others can be said to skip it
_LONGEST_QUOTATION = 100


class StepSuspects:
    def __init__(self, table: RunTable, customers: Customers) -> None:
        self._table, self._customers = table, customers
        self._actions = table.actions[:_MOST_ACTIONS]

    def families(self) -> list[list[Suspect]]:
        single = chain(self._steps(), self._early_ends(), self._left_out())
        return [
            family_of((pattern, pattern.marks(self._table)) for pattern in patterns)
            for patterns in (single, self._skips(), self._mishaps())
        ]

    def _early_ends(self) -> Iterator[Pattern]:
        following: dict[str, Counter[str]] = defaultdict(Counter)
        for acts in self._table.acts:
            for action, then in {a.action: b.action for a, b in pairwise(acts)}.items():
                following[action][then] += then != action
        for action in self._actions:
            if usual := (+following[action]).most_common():
                yield EarlyEnd(action, tuple(then for then, _ in usual))

    def _steps(self) -> Iterator[Pattern]:
        table = self._table
        for action in self._actions:
            uses = table.uses(action)
            if all(
                acts[0].step.actor != "agent" and not acts[0].step.tool for acts in uses.values()
            ):
                continue  # what a user says is not the agent's doing
            before = {row: table.act_before(row, acts[0].at) for row, acts in uses.items()}
            endings = sum(
                uses[row][0] is table.acts[row][-1] and act is not None and shows_fault(act.step)
                for row, act in before.items()
            )
            after = frozenset(act.action if act else "" for act in before.values())
            yield HarmfulStep(action, after, gives_up=endings >= _USUAL * len(uses))

    def _skips(self) -> Iterator[Pattern]:
        table = self._table
        for action, first in permutations(self._actions[:_MOST_PAIRED], 2):
            tried = table.first(action)
            in_order = (tried < NEVER) & (table.first(first, working=True) < tried)
            if in_order.sum() >= _USUAL * (tried < NEVER).sum():
                yield SkippedStep(action, first)

    def _left_out(self) -> Iterator[Pattern]:
        table = self._table
        is_repeated = np.bincount(table.tasks)[table.tasks] > 1
        for action in self._actions[:_MOST_PAIRED]:
            uses = table.first(action) < NEVER
            tasks = {
                table.runs[row].task_key for row in np.flatnonzero(uses & is_repeated).tolist()
            }
            after = self._usually_before(action)
            yield LeftOutStep(action, tasks=frozenset(tasks), after=after)
            if sign := self._sign_that_calls_for(action):
                is_general = all(map(self._customers.is_general, sign.phrase.strip("# ").split()))
                may_quote = is_general and bool(words(sign.phrase))
                yield LeftOutStep(action, sign, may_quote, after=after)

    def _usually_before(self, action: str) -> tuple[str, ...]:
        """The nearest first."""
        uses = self._table.uses(action)
        gaps: dict[str, list[int]] = defaultdict(list)
        for row, (first, *_) in uses.items():
            latest = {act.action: act.at for act in self._table.acts[row] if act.at < first.at}
            for earlier, at in latest.items():
                gaps[earlier].append(first.at - at)
        usual = (each for each in gaps if len(gaps[each]) >= len(uses) / 2)
        return tuple(sorted(usual, key=lambda each: median(gaps[each])))

    def _sign_that_calls_for(self, action: str) -> Fact | None:
        """The fact of the request or an earlier result that best foretells it."""
        table = self._table
        used_at, best = table.first(action), (0.0, 0, "", True)
        for source, (rows, facts) in self._facts.items():
            uses = used_at[rows] < NEVER
            is_late = (
                source and (table.first(source)[rows] >= used_at[rows]).sum() > uses.sum() / 10
            )
            if is_late or min(uses.sum(), (~uses).sum()) < FEWEST_RUNS or not facts.facts:
                continue
            holds, centred = facts.holds.astype(float), uses - uses.mean()
            size, takers = holds.sum(axis=0), uses @ holds
            z = centred @ holds / np.sqrt(size * (1 - size / len(rows)) * np.mean(centred**2))
            share = np.where(z > 0, takers / size, (uses.sum() - takers) / (len(rows) - size))
            strength = z**2 * facts.is_common * (share >= _USUAL)
            naming = (z > 0) & (False if source else self._naming(action))
            n = _best_sign(strength, facts, naming, len(self._facts))
            if n is not None and strength[n] > best[0]:
                best = strength[n], n, source, z[n] > 0
        if not best[0]:
            return None
        fact = self._facts[best[2]][1].facts[best[1]]
        return fact if best[3] else self._opposite(fact)

    def _naming(self, action: str) -> Mask:
        """Which facts of the request have a word of the action's name."""
        named = topics(words(action))
        return np.array([not named.isdisjoint(each) for each in self._request_topics])

    @cached_property
    def _request_topics(self) -> list[set[int]]:
        return [topics(words(fact.phrase)) for fact in self._facts[""][1].facts]

    def _opposite(self, fact: Fact) -> Fact:
        """What the other texts say instead, if they all say the same."""
        sides: tuple[list[set[str]], list[set[str]]] = ([], [])
        for text in set(texts_from(self._table, fact.source).values()):
            sides[fact.is_true_in({fact.source: text})].append(set(phrases(text)))
        instead = set.intersection(*sides[False]).difference(*sides[True])
        if fact.least is not None or not (worded := sorted(p for p in instead if p[-1] != "#")):
            return fact.negated
        return Fact(source=fact.source, phrase=max(worded, key=len))

    @cached_property
    def _facts(self) -> dict[str, tuple[Codes, FactTable]]:
        """By source, with the rows that have it."""
        found = {}
        for source in ("", *self._actions[:_MOST_PAIRED]):
            texts = texts_from(self._table, source)
            rows, situations = np.array([*texts], np.intp), [{source: t} for t in texts.values()]
            found[source] = rows, FactTable.of(situations, self._table.tasks[rows])
        return found

    def _mishaps(self) -> Iterator[Pattern]:
        for action in self._actions:
            yield Loop(action)
            lasts = {row: acts[-1] for row, acts in self._table.uses(action).items()}
            faults = {row: act for row, act in lasts.items() if shows_fault(act.step)}
            for is_error in (True, False):
                own = {row: act for row, act in faults.items() if act.step.ok != is_error}
                yield OpenFault(action, is_error, None, self._quotation(own))
                kinds: dict[int, dict[int, Act]] = defaultdict(dict)
                for row, act in own.items():
                    kinds[kind_of_result(act.step)][row] = act
                for kind, alike in kinds.items():
                    if len(alike) >= FEWEST_RUNS and (quotation := self._quotation(alike)):
                        yield OpenFault(action, is_error, kind, quotation)

    def _quotation(self, acts: dict[int, Act]) -> str:
        """What nearly all of these results say, if no part of that is a customer's own."""
        if len(acts) < FEWEST_RUNS:
            return ""
        customers, runs = self._customers, self._table.runs
        said = {
            row: customers.template(act.step.result.strip()[:300].partition("\n")[0])
            for row, act in [*acts.items()][:50]
        }
        text = commonest(said.values())
        sharing = [runs[row] for row in said if said[row] == text]
        is_usual = len(sharing) >= 0.8 * len(said) and len(text) <= _LONGEST_QUOTATION
        is_shared = len({run.task_key for run in sharing}) >= FEWEST_CUSTOMERS
        may_quote = is_usual and is_shared and words(text) and customers.may_quote(text, sharing)
        return text.rstrip(".") if may_quote else ""


def _best_sign(strength: Vector, facts: FactTable, naming: Mask, sources: int) -> int | None:
    """Few phrases name the step itself, so those need less proof.

    Otherwise a step that the agent mostly leaves out would never seem to be called for.
    """
    least = np.where(naming, chance_level(naming.sum()), chance_level(len(naming) * sources))
    if not (is_clear := strength > least).any():
        return None
    best = int(np.argmax(strength.round(6) * is_clear))
    # “replacement for” may beat “replacement” by luck, and would cover fewer runs.
    wider = is_clear & naming & facts.holds[facts.holds[:, best]].all(axis=0)
    return int(np.argmax(facts.holds.sum(axis=0) * wider)) if naming[best] else best
