"""Learns rules from training runs: those whose warnings go with failing calls or failed runs."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, zip_longest

from cairn.analysis.breaches import Case, RuleRecord, records
from cairn.analysis.rules.candidates import candidates
from cairn.analysis.rules.duties import DutyFinding, find_duties
from cairn.analysis.rules.significance import chance_of
from cairn.analysis.rules.vocabulary import Use, Vocabulary
from cairn.graph.rules import Rule, Shape, ShapeTest, Source, State
from cairn.runs.customers import Customers
from cairn.runs.model import Run
from cairn.runs.splits import Training
from cairn.text import slug

_Kinds = Counter[tuple[str, str, str]]  # the checks that ever warn, by tool and kind
MOST_RUNS, _MOST_STEPS = 1_000, 30_000
MOST_RULES = 50
_ERROR_RATE = 0.05
_MOST_BOTHERED = 0.05  # of a tool's good calls
_CATCHES_FOR_A_BOTHER = 3
_LOOKS_OF_A_LIMIT = 10  # or of a list of values, which is chosen to fit
_FEWEST_GOOD_TASKS, _TASKS_OF_AN_INVARIANT = 5, 20


@dataclass(frozen=True)
class _Evidence:
    """What counts as going wrong: the call, or else the run in which a call worked."""

    is_of_runs: bool
    fewest_tasks: int

    def is_bad(self, ok: bool, run_succeeded: bool | None) -> bool | None:
        if not self.is_of_runs:
            return not ok
        return None if not ok or run_succeeded is None else not run_succeeded

    def units(self, cases: Iterable[Case]) -> list[tuple[Case, bool]]:
        """Each with whether it went wrong. A run counts once, as warned if any call was."""
        judged = [(c, self.is_bad(not c.call_failed, c.run_succeeded)) for c in cases]
        known = [(case, is_bad) for case, is_bad in judged if is_bad is not None]
        if self.is_of_runs:
            known = [
                *{id(u[0].run): u for u in sorted(known, key=lambda u: u[0].is_warned)}.values()
            ]
        return known

    def caught(self, record: RuleRecord) -> list[Case]:
        return record.caught_runs if self.is_of_runs else record.caught_calls


_CALLS, _RUNS = _Evidence(False, fewest_tasks=2), _Evidence(True, fewest_tasks=3)


def mine_rules(training: Training, known: Collection[Rule] = ()) -> list[RuleRecord]:
    """Those that catch most first, each with how it did on the runs that were read.

    A rule must catch something that the known ones and the others miss. None is about the same
    thing as a known one.
    """
    runs, mark = sample(training), training.success_mark
    if not any(_went_wrong(run, training) for run in runs):
        return []
    customers = training.customers if len(runs) == len(training.runs) else Customers(runs)
    vocabulary = Vocabulary(runs, customers)
    chosen = _Choice(records(known, runs, mark))
    for evidence in (_CALLS, _RUNS):
        tried = records(_candidates(vocabulary, evidence, training), runs, mark)
        chosen.take_from(tried, evidence, vocabulary)
    for duty in find_duties(runs, vocabulary, mark, most_bothered=_MOST_BOTHERED):
        chosen.consider(duty)
    rules = chosen.rules
    ids = {rule.id for rule in known}
    found = records([rule for rule in rules if rule.id not in ids], runs, mark)
    return sorted(found, key=lambda r: -len(r.caught))[:MOST_RULES]


def sample(training: Training) -> Sequence[Run]:
    """All of a small log. Of a large one, the latest that went wrong and that did not, by turns."""
    runs = training.runs
    if len(runs) <= MOST_RUNS and sum(len(run.steps) for run in runs) <= _MOST_STEPS:
        return runs
    kinds: tuple[list[Run], list[Run]] = ([], [])
    for run in reversed(runs):
        kinds[_went_wrong(run, training)].append(run)
    # Three good runs for each bad one, so that rare false alarms still show.
    turns = zip_longest(kinds[True], *(kinds[False][start::3] for start in range(3)))
    mixed = [run for run in chain.from_iterable(turns) if run][:MOST_RUNS]
    sizes = accumulate(len(run.steps) for run in mixed)
    return [run for run, size in zip(mixed, sizes, strict=True) if size <= _MOST_STEPS]


def _went_wrong(run: Run, training: Training) -> bool:
    return training.succeeded(run) is False or not all(step.ok for step in run.steps)


def _candidates(vocabulary: Vocabulary, evidence: _Evidence, training: Training) -> Iterator[Rule]:
    def is_bad(use: Use) -> bool | None:
        return evidence.is_bad(use.ok, training.succeeded(use.run))

    if not any(is_bad(use) for tool in vocabulary.tools.values() for use in tool.calls):
        return
    for number, (name, tool) in enumerate(vocabulary.tools.items()):
        for place, check in enumerate(candidates(tool, vocabulary, is_bad)):
            if len(name) <= 300 and name.strip():
                yield Rule(id=f"{number}.{place}", tools=(name,), check=check)


def _subject(rule: Rule, tool: str) -> str:
    return rule.model_copy(update={"tools": (slug(tool),)}).subject


class _Choice:
    """Takes the best rule, sets aside what it catches, and judges the others on what is left."""

    def __init__(self, known: list[RuleRecord]) -> None:
        self.rules: list[Rule] = []
        self._subjects: set[str] = set()
        self._calls: set[tuple[int, int]] = set()
        self._runs: set[int] = set()
        self._note(known)

    def _note(self, taken: list[RuleRecord]) -> None:
        for each in taken:
            self._subjects.update(_subject(each.rule, tool) for tool in each.rule.tools)
            self._calls.update((id(case.run), case.at) for case in each.caught_calls)
            self._runs.update(id(case.run) for case in each.caught_runs)

    def _is_new(self, rule: Rule) -> bool:
        return _subject(rule, rule.tools[0]) not in self._subjects

    def _is_left(self, case: Case, evidence: _Evidence) -> bool:
        if evidence.is_of_runs:
            return id(case.run) not in self._runs
        return (id(case.run), case.at) not in self._calls

    def take_from(
        self, tried: list[RuleRecord], evidence: _Evidence, vocabulary: Vocabulary
    ) -> None:
        kinds = Counter(_kind(each.rule) for each in tried if any(c.is_warned for c in each.cases))
        families = _families(tried, evidence)
        while families:
            weighed = []
            for family in families:
                new = [each for each in family if self._is_new(each.rule)]
                caught = [c for e in new for c in evidence.caught(e) if self._is_left(c, evidence)]
                if len({case.run.task_key for case in caught}) >= _fewest_tasks(new, evidence):
                    weighed.append((len(caught) - sum(len(each.bothered) for each in new), new))
            families = [family for _, family in sorted(weighed, key=lambda each: -each[0])]
            clear = (
                f for f in families if self._chance(f, evidence, kinds, vocabulary) < _ERROR_RATE
            )
            if (best := next(clear, None)) is None:
                return
            self.rules += _joined(each.rule for each in best)
            self._note(best)

    def _chance(
        self, family: list[RuleRecord], evidence: _Evidence, kinds: _Kinds, vocabulary: Vocabulary
    ) -> float:
        if _fewest_tasks(family, evidence) == 1:
            return 0  # the good calls show that it is safe, whatever made that call fail
        # Tools that never fail would make any check of one that does look telling.
        telling = [each for each in family if evidence.caught(each)]
        cases = (case for each in telling for case in each.cases if self._is_left(case, evidence))
        units = ((case.run.task_key, case.is_warned, bad) for case, bad in evidence.units(cases))
        return chance_of(units) * _looks(telling[0].rule, evidence, kinds, vocabulary)

    def consider(self, duty: DutyFinding) -> None:
        new = [run for run in duty.caught if id(run) not in self._runs]
        is_clear = duty.chance * duty.tried < _ERROR_RATE
        if is_clear and 2 * len(new) > len(duty.caught) and self._is_new(duty.rule):
            self.rules.append(duty.rule)
            self._runs.update(map(id, new))


def _families(tried: list[RuleRecord], evidence: _Evidence) -> list[list[RuleRecord]]:
    """One check, on all the tools where it bothers few calls. They stand or fall together.

    So a tool whose calls have not yet failed for an order's status can learn from those that have.
    """
    groups: dict[object, list[RuleRecord]] = defaultdict(list)
    for record in tried:
        if _is_quiet(record, evidence):
            groups[_subject(record.rule, ""), _kind(record.rule)[1:]].append(record)
    return list(groups.values())


def _fewest_tasks(family: list[RuleRecord], evidence: _Evidence) -> int:
    """One failing call is enough for a check that many tasks' good calls all pass.

    Not for a state or a limit, since some field or number will always single that call out.
    """
    if evidence.is_of_runs or not family or _is_fitted(family[0].rule):
        return evidence.fewest_tasks
    tasks = {case.run.task_key for each in family for case in each.good}
    is_invariant = len(tasks) >= _TASKS_OF_AN_INVARIANT and not any(e.bothered for e in family)
    return 1 if is_invariant else evidence.fewest_tasks


def _is_fitted(rule: Rule) -> bool:
    check = rule.check
    if isinstance(check, Shape):
        is_one_form = check.test is ShapeTest.LOOKS_LIKE and len(check.values) == 1
        return check.test.needs in ("limit", "values") and not is_one_form
    return not isinstance(check, Source)


def _kind(rule: Rule) -> tuple[str, str, str]:
    check = rule.check
    variant = check.origin + bool(check.beside) * "+" if isinstance(check, Source) else ""
    return rule.tools[0], check.kind, check.test if isinstance(check, Shape) else variant


def _looks(rule: Rule, evidence: _Evidence, kinds: _Kinds, vocabulary: Vocabulary) -> int:
    """How many checks had the same chance to look good by luck.

    Runs fail for many reasons, so there every check counts. A call fails for few.
    """
    tools = vocabulary.tools.values() if evidence.is_of_runs else [vocabulary.tools[rule.tools[0]]]
    states = sum(len(uses) for tool in tools for uses in tool.states.values() if len(uses) > 1)
    earlier = sum(len(uses) for tool in tools for uses in tool.earlier.values() if len(uses) > 1)
    if evidence.is_of_runs:
        return kinds.total() + states + earlier
    if isinstance(rule.check, State):
        return max(1, states if rule.check.argument else states + earlier)
    is_chosen = isinstance(rule.check, Shape) and _is_fitted(rule)
    return max(1, kinds[_kind(rule)]) * (_LOOKS_OF_A_LIMIT if is_chosen else 1)


def _is_quiet(record: RuleRecord, evidence: _Evidence) -> bool:
    good, bothered, caught = record.good, len(record.bothered), len(evidence.caught(record))
    if bothered > min(caught / _CATCHES_FOR_A_BOTHER, _MOST_BOTHERED * len(good)):
        return False
    if caught:
        return len({case.run.task_key for case in good}) >= evidence.fewest_tasks
    check = record.rule.check
    is_narrow = isinstance(check, State) and check.argument and len(check.values) == 1
    travels = is_narrow or isinstance(check, Source) or (isinstance(check, Shape) and check.other)
    return bool(travels) and len({case.run.task_key for case in good}) >= _FEWEST_GOOD_TASKS


def _joined(rules: Iterable[Rule]) -> list[Rule]:
    """One rule for the tools that share a check. A state stays each tool's own."""
    groups: dict[object, list[Rule]] = defaultdict(list)
    for rule in rules:
        groups[rule.id if isinstance(rule.check, State) else rule.check].append(rule)
    return [Rule.of(same[0].check, *sorted(r.tools[0] for r in same)) for same in groups.values()]
