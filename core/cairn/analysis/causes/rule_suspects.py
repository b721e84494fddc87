"""Suspects among rules and duties: those of the graph, and those that the miner would try."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from cairn.analysis.breaches import Case
from cairn.analysis.causes.comparison import FEWEST_RUNS, Suspect, family_of
from cairn.analysis.causes.patterns import CLEAR, NO_CHANCE, BrokenRule, UnmetDuty, rule_cases
from cairn.analysis.causes.run_table import NEVER, RunTable
from cairn.analysis.fact_table import Mask
from cairn.analysis.rules.candidates import candidates
from cairn.analysis.rules.duties import find_duties
from cairn.analysis.rules.vocabulary import Use, Uses, Vocabulary
from cairn.graph.rules import Duty, Policy, Rule, State
from cairn.guidance.rule_checker import RuleIndex
from cairn.runs.customers import Customers
from cairn.runs.model import Run, succeeded
from cairn.runs.rates import Rate

_MOST_DUTIES, _MOST_PAIRED, _LONGEST_NAME = 60, 50, 300
_SELDOM, _NEARLY_ALWAYS = 0.2, 0.8


class RuleSuspects:
    def __init__(
        self, table: RunTable, customers: Customers, failed: Mask, success_mark: float
    ) -> None:
        self._table, self._failed, self._mark = table, failed, success_mark
        self._vocabulary = Vocabulary(table.runs, customers)

    def families(self) -> list[list[Suspect]]:
        """The graph's rules, learnable ones, duties that a call begins, and those a result does."""
        runs, rules = self._table.runs, self._table.graph.rules
        found = find_duties(runs, self._vocabulary, self._mark, mostly=0.4, most_bothered=0.4)
        duties = [UnmetDuty(each.rule) for each in sorted(found, key=lambda each: each.chance)]
        duties = [d for d in duties if not d.duty.then[1:]]  # a choice of tools fits any failures
        known, learned, plain, shown = self._checked(
            [
                (UnmetDuty if isinstance(rule.check, Duty) else BrokenRule)(rule, is_in_graph=True)
                for rule in rules
                if not isinstance(rule.check, Policy)
            ],
            self._candidates(),
            [each for each in duties if not each.duty.shows][:_MOST_DUTIES],
            [each for each in duties if each.duty.shows][:_MOST_DUTIES],
        )
        tried = max((finding.tried for finding in found), default=0)
        pairs = max(1, min(tried, _pairs_that_vary(runs)))
        return [
            known,
            self._plausible(learned),
            [replace(each, rivals=pairs) for each in plain],
            [replace(each, rivals=tried) for each in shown if self._is_called_for(each)],
        ]

    def _checked(self, *families: Sequence[BrokenRule]) -> list[list[Suspect]]:
        """Each run is read once for all of them."""
        patterns = [pattern for family in families for pattern in family]
        index = RuleIndex(p.rule.model_copy(update={"id": str(n)}) for n, p in enumerate(patterns))
        marks = np.full((len(patterns), len(self._table.runs)), NO_CHANCE)
        for row, run in enumerate(self._table.runs):
            cases: dict[int, list[Case]] = defaultdict(list)
            for rule_id, case in rule_cases(index, run):
                cases[int(rule_id)].append(case)
            for number, own in cases.items():
                marks[number, row] = patterns[number].mark(own)
        rows = iter(marks)
        return [family_of([(pattern, next(rows)) for pattern in family]) for family in families]

    def _candidates(self) -> list[BrokenRule]:
        def is_bad(use: Use) -> bool:
            return not use.ok or not succeeded(use.run.score, self._mark)

        return [
            BrokenRule(Rule.of(check, name))
            for name, tool in self._vocabulary.tools.items()
            if 0 < len(name.strip()) <= _LONGEST_NAME and len(tool.calls) >= 2 * FEWEST_RUNS
            for check in candidates(tool, self._vocabulary, is_bad)
        ]

    def _plausible(self, tried: list[Suspect]) -> list[Suspect]:
        tools = self._vocabulary.tools
        # The outcomes chose each rule's values, so all that it could have named count.
        own = sum(_values(tool.states.values()) + len(tool.arguments) for tool in tools.values())
        others = sum(_values(tool.earlier.values()) for tool in tools.values())
        found, unproven = [], {}
        # Of the calls that all such runs make, the last that names the thing is the likeliest.
        for each in sorted(tried, key=lambda s: (_names_it(s), s.marks[s.marks >= 0].mean())):
            state = _state_of(each)
            rivals = len(tried) + own + (others if state and not state.argument else 0)
            if (matters := not state or self._call_matters(each, state)) is None and state:
                unproven[state.field] = replace(each, rivals=rivals)
            elif matters:
                found.append(replace(each, rivals=rivals))
        return [*found, *unproven.values()]

    def _call_matters(self, suspect: Suspect, state: State) -> bool | None:
        """The state may only be the sign of a hard task. None if no run in it held back."""
        runs, marks = self._table.runs, suspect.marks
        rows = np.flatnonzero(marks >= 0).tolist()
        if np.mean([not runs[row].steps[marks[row]].ok for row in rows]) >= _NEARLY_ALWAYS:
            return True
        listed = set(map(str.casefold, state.values))
        saw_it = np.array(
            [
                any(
                    name == state.field and (value.casefold() in listed) == state.negated
                    for _, shown in showings
                    for name, value in shown
                )
                for showings in self._vocabulary.showings
            ]
        )
        went_on = Rate.among(self._failed[rows].tolist())
        held_back = Rate.among(self._failed[saw_it & (marks < 0)].tolist())
        is_fatal = went_on.share >= _NEARLY_ALWAYS
        if held_back.of < FEWEST_RUNS:
            return None if is_fatal else False
        # Some field of some other tool's result will single out any unlucky runs.
        return (is_fatal or bool(state.argument)) and went_on.above(held_back, 0.99)[0] > 0

    def _is_called_for(self, suspect: Suspect) -> bool:
        """The result is why runs take the step, and those that owe it did not try it in vain."""
        table, pattern, marks = self._table, suspect.pattern, suspect.marks
        assert isinstance(pattern, UnmetDuty)
        if not pattern.duty.then:
            return True
        begun = table.first(pattern.rule.tools[0], working=True)
        last = np.full(len(marks), -1)
        for row, acts in table.uses(pattern.duty.then[0]).items():
            last[row] = acts[-1].at
        follows, others = last > begun, (marks == NO_CHANCE) & (begun < NEVER)
        if others.sum() < FEWEST_RUNS or follows[marks >= 0].mean() > _SELDOM:
            return False
        return bool(follows[others].mean() <= follows[marks == CLEAR].mean() / 2)


def _state_of(suspect: Suspect) -> State | None:
    check = suspect.pattern.rule.check if isinstance(suspect.pattern, BrokenRule) else None
    return check if isinstance(check, State) else None


def _names_it(suspect: Suspect) -> bool:
    state = _state_of(suspect)
    return bool(state and state.argument)


def _values(fields: Iterable[Uses]) -> int:
    varied = (uses for uses in fields if len(uses) > 1)
    return sum(len(each) >= FEWEST_RUNS for uses in varied for each in uses.values())


def _pairs_that_vary(runs: Sequence[Run]) -> int:
    """How many pairs of tools are such that the one often follows the other, but not always."""
    calls, followed = Counter[str](), Counter[tuple[str, str]]()
    for run in runs:
        last = {step.tool: at for at, step in enumerate(run.steps) if step.tool and step.ok}
        calls.update(last.keys())
        in_order = sorted(last, key=last.__getitem__)[-_MOST_PAIRED:]
        followed.update((a, b) for n, a in enumerate(in_order) for b in in_order[n + 1 :])
    return sum(
        max(FEWEST_RUNS, 0.1 * calls[first]) <= times <= calls[first] - FEWEST_RUNS
        for (first, _), times in followed.items()
    )
