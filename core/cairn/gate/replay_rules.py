"""Judges edits of rules by the held-out mistakes that they catch and the good runs they bother."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import scipy  # loads each of its parts on first use

from cairn.analysis.breaches import Case, cases_in, mistakes
from cairn.analysis.rules.significance import chance_of
from cairn.gate.statistics import Verdict
from cairn.graph.edits import Edit, is_wording
from cairn.graph.rules import Duty, Rule
from cairn.guidance.rule_checker import RuleIndex
from cairn.runs.model import Run
from cairn.text import count
from cairn.values import Value

# By run and step: the task, whether the call failed, and whether it or the run did.
_Found = dict[tuple[int, int], tuple[str, bool, bool]]
_MOST_TASKS_KEPT = 12
_MOST_BOTHERED = 0.05  # of the good calls that the new rules judge
_GAINS_FOR_A_LOSS = 2


class Warnings(Value):
    """Those that only one of the two graphs gives."""

    failing_calls: int = 0
    failed_runs: int = 0
    good: int = 0  # calls or, for a duty, runs


class RuleResult(Value):
    rule: str  # its id
    unit: str  # of what is good: "call" or, for a duty, "run"
    new: Warnings
    dropped: Warnings
    tasks: tuple[str, ...]  # the keys of a few in which the warnings differ

    @property
    def sentence(self) -> str:
        return f"In held-out runs, {_in_words(self.new, self.dropped, None, self.unit)}."


class RuleTrial(Value):
    """It says nothing of whether an agent would have heeded the warnings."""

    verdict: Verdict
    does_harm: bool  # some edit bothers or misses more than it catches or spares
    results: tuple[RuleResult, ...]
    new: Warnings
    dropped: Warnings
    good: int  # that the new rules could judge
    unit: str  # of what is good: "call", "run", or "case" for both
    tasks: int

    @property
    def sentence(self) -> str:
        said = _in_words(self.new, self.dropped, self.good, self.unit)
        return f"In {count(self.tasks, 'held-out task')}, {said}."


def _in_words(new: Warnings, dropped: Warnings, good: int | None, unit: str) -> str:
    parts, noun = [], f"good {unit}"
    if good or new != Warnings():
        bothered = count(new.good, noun) if good is None else f"{new.good:,} of {count(good, noun)}"
        caught = mistakes(new.failing_calls, new.failed_runs)
        parts.append(f"it would have caught {caught}, and bothered {bothered}")
    if dropped != Warnings():
        missed = mistakes(dropped.failing_calls, dropped.failed_runs)
        parts.append(f"it would have spared {count(dropped.good, noun)}, and missed {missed}")
    return "; ".join(parts) or "no warning would have changed"


def _unit(rule: Rule) -> str:
    return "run" if isinstance(rule.check, Duty) else "call"


@dataclass
class _Tally:
    """Of one edit, or of all. A call that two rules warn of counts once."""

    new: _Found = field(default_factory=dict)
    dropped: _Found = field(default_factory=dict)

    def tasks(self, gained: bool) -> set[str]:
        return {task for task, _, is_bad in self.new.values() if is_bad == gained} | {
            task for task, _, is_bad in self.dropped.values() if is_bad != gained
        }


def _warnings(found: _Found) -> Warnings:
    failed_runs = {run for (run, _), (_, failed, is_bad) in found.items() if is_bad and not failed}
    return Warnings(
        failing_calls=sum(failed for _, failed, _ in found.values()),
        failed_runs=len(failed_runs),
        good=sum(not is_bad for _, _, is_bad in found.values()),
    )


class RulesOnTrial:
    """Reads each run once, and keeps none."""

    def __init__(self, edits: Sequence[Edit], success_mark: float) -> None:
        self._edits = [edit for edit in edits if edit.kind == "rule" and not is_wording(edit)]
        self._before = RuleIndex(edit.before for edit in self._edits if edit.before)
        self._after = RuleIndex(edit.after for edit in self._edits if edit.after)
        self._mark = success_mark
        self._of_rule: dict[str, _Tally] = defaultdict(_Tally)
        self._all = _Tally()
        self._tasks: set[str] = set()
        self._runs = self._good = 0
        self._by_call: set[tuple[str, bool, bool]] = set()  # task, newly warned, went wrong
        self._by_run: set[tuple[str, bool, bool]] = set()

    def read(self, run: Run) -> None:
        if not self._edits:
            return
        self._runs += 1
        self._tasks.add(task := run.task_key)
        before, after = (self._cases(index, run) for index in (self._before, self._after))
        was, now = (
            {key for key, case in each.items() if case.is_warned} for each in (before, after)
        )
        places_were, places_now = ({at for _, at in keys} for keys in (was, now))
        for key in was ^ now:
            case, (rule_id, at) = after[key] if key in now else before[key], key
            entry = {(self._runs, at): (task, case.call_failed, case.is_bad)}
            tallies = [
                self._of_rule[rule_id],
                *[self._all] * ((at in places_were) != (at in places_now)),
            ]
            for tally in tallies:
                (tally.new if key in now else tally.dropped).update(entry)
        judged = {at: case for (_, at), case in after.items() if at not in places_were}
        self._good += sum(not case.is_bad for case in judged.values())
        self._by_call |= {
            (task, at in places_now, c.call_failed) for at, c in judged.items() if at >= 0
        }
        if worked := {at: case for at, case in judged.items() if not case.call_failed}:
            is_bad = next(iter(worked.values())).is_bad
            self._by_run.add((task, not places_now.isdisjoint(worked), is_bad))

    def _cases(self, index: RuleIndex, run: Run) -> dict[tuple[str, int], Case]:
        """By rule and step. Duties are all about the run's end, which is -1."""
        duties = {rule.id for rule in index.rules if isinstance(rule.check, Duty)}
        found = cases_in(index, run, self._mark)
        return {(name, -1 if name in duties else case.at): case for name, case in found}

    def result(self, error_rate: float) -> RuleTrial | None:
        if not self._edits:
            return None
        tallies = [(edit, self._of_rule[edit.element.id]) for edit in self._edits]
        # One false alarm does not show that a new rule is bad. One missed mistake is a loss.
        does_harm = any(
            len(tally.tasks(gained=False)) > len(tally.tasks(gained=True)) + (edit.action == "add")
            for edit, tally in tallies
        )
        units = {_unit(edit.element) for edit in self._edits}
        return RuleTrial(
            verdict=self._verdict(does_harm, error_rate),
            does_harm=does_harm,
            results=tuple(
                RuleResult(
                    rule=edit.element.id,
                    unit=_unit(edit.element),
                    new=_warnings(tally.new),
                    dropped=_warnings(tally.dropped),
                    tasks=tuple(
                        task
                        for gained in (True, False)
                        for task in sorted(tally.tasks(gained))[: _MOST_TASKS_KEPT // 2]
                    ),
                )
                for edit, tally in tallies
            ),
            new=_warnings(self._all.new),
            dropped=_warnings(self._all.dropped),
            good=self._good,
            unit=units.pop() if len(units) == 1 else "case",
            tasks=len(self._tasks),
        )

    def _verdict(self, does_harm: bool, error_rate: float) -> Verdict:
        gains, losses = (len(self._all.tasks(gained)) for gained in (True, False))

        def by_luck(at_least: int) -> float:
            return float(scipy.stats.binom.sf(at_least - 1, gains + losses, 0.5))

        if by_luck(losses) < error_rate:
            return Verdict.WORSE
        bothered = _warnings(self._all.new).good
        is_loud = bothered > max(1, _MOST_BOTHERED * self._good)
        if does_harm or is_loud or gains < _GAINS_FOR_A_LOSS * losses:
            return Verdict.INCONCLUSIVE
        chances = [chance_of(self._by_call), chance_of(self._by_run)] if self._all.new else []
        chances += [by_luck(gains)] if self._all.dropped else []
        is_clear = any(chance * len(chances) < error_rate for chance in chances)
        return Verdict.BETTER if is_clear else Verdict.INCONCLUSIVE
