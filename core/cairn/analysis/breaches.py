"""Where recorded runs broke rules, and how a rule would have done on them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from cairn.graph.rules import Duty, Policy, Rule
from cairn.guidance.rule_checker import Breach, RuleChecker, RuleIndex
from cairn.runs.model import Run, succeeded
from cairn.text import count, listed


def breaches(rules: RuleIndex | Iterable[Rule], run: Run) -> list[Breach]:
    """In the order of the steps. An unmet duty stands at the call with which it began."""
    return _checked(rules if isinstance(rules, RuleIndex) else RuleIndex(rules), run)[0]


def _checked(index: RuleIndex, run: Run) -> tuple[list[Breach], list[tuple[str, int]]]:
    """Also each rule's id with each call that it could judge, or with -1 for a duty that began."""
    checker = RuleChecker(index, run.task)
    found, judged = [], []
    for at, step in enumerate(run.steps if index.rules else ()):
        for rule, finding in checker.findings(step.tool, step.arguments) if step.tool else ():
            if finding.holds is not None:
                judged.append((rule.id, at))
            if finding.holds is False:
                found.append(Breach(rule, at, finding.detail))
        checker.follow(step)
    judged += [(rule_id, -1) for rule_id in checker.begun]
    return sorted([*found, *checker.open_duties], key=lambda each: each.at), judged


@dataclass(frozen=True)
class Case:
    """A call that a rule could judge or, for a duty, a run in which it began."""

    run: Run
    at: int
    is_warned: bool
    call_failed: bool
    run_succeeded: bool | None

    @property
    def is_bad(self) -> bool:
        return self.call_failed or self.run_succeeded is False


@dataclass
class RuleRecord:
    """How one rule would have done."""

    rule: Rule
    cases: list[Case] = field(default_factory=list)

    @property
    def caught_calls(self) -> list[Case]:
        """Warned of, and then the call failed."""
        return [case for case in self.cases if case.is_warned and case.call_failed]

    @property
    def caught_runs(self) -> list[Case]:
        """Warned of where no call failed, in a run that did."""
        return [c for c in self.cases if c.is_warned and c.is_bad and not c.call_failed]

    @property
    def bothered(self) -> list[Case]:
        """Warned of, though nothing is known to have gone wrong."""
        return [case for case in self.cases if case.is_warned and not case.is_bad]

    @property
    def good(self) -> list[Case]:
        return [case for case in self.cases if not case.is_bad]

    @property
    def caught(self) -> list[Case]:
        return [*self.caught_calls, *self.caught_runs]

    @property
    def summary(self) -> str:
        if isinstance(self.rule.check, Policy):
            return "It is shown to the agent, and not checked."
        if not self.cases:
            return "No run shows whether it holds."
        failed_runs = len({id(case.run) for case in self.caught_runs})
        unit = "run" if isinstance(self.rule.check, Duty) else "call"
        return (
            f"It would have caught {mistakes(len(self.caught_calls), failed_runs)}, and bothered "
            f"{len(self.bothered):,} of {count(len(self.good), f'good {unit}')}."
        )


def mistakes(calls: int, runs: int) -> str:
    """Such as "7 failing calls and 2 failed runs"."""
    amounts = ((calls, "failing call"), (runs, "failed run"))
    return listed(count(number, noun) for number, noun in amounts if number) or "nothing"


def records(
    rules: Iterable[Rule], runs: Iterable[Run], success_mark: float = 1.0
) -> list[RuleRecord]:
    """In the order of the rules. Each run is read once for all of them."""
    index = RuleIndex(rules)
    found = {rule.id: RuleRecord(rule) for rule in index.rules}
    for run in runs:
        for rule_id, case in cases_in(index, run, success_mark):
            found[rule_id].cases.append(case)
    return list(found.values())


def cases_in(index: RuleIndex, run: Run, success_mark: float) -> list[tuple[str, Case]]:
    """Each with its rule's id."""
    outcome = succeeded(run.score, success_mark)
    broken, judged = _checked(index, run)
    places = {(b.rule.id, -1 if b.is_duty else b.at): b.at for b in broken}
    return [
        (
            rule_id,
            Case(
                run,
                places.get((rule_id, at), at),
                (rule_id, at) in places,
                at >= 0 and not run.steps[at].ok,
                outcome,
            ),
        )
        for rule_id, at in judged
        if at >= 0 or outcome is not None  # only the outcome shows whether a duty mattered
    ]
