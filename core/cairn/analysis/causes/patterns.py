"""The kinds of thing that a run can do wrong. Each finds itself in any runs, and has a sentence."""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import ClassVar

import numpy as np

from cairn.analysis.adjustment import Codes
from cairn.analysis.breaches import Case, cases_in
from cairn.analysis.causes.run_table import NEVER, Act, RunTable
from cairn.graph.rules import Duty, Repeat, Rule, State
from cairn.guidance.facts import CHARACTERS_READ, Fact
from cairn.guidance.faults import kind_of_result, shows_fault
from cairn.guidance.rule_checker import RuleIndex
from cairn.runs.model import Run, as_text
from cairn.text import listed, slug

# A run's *mark* is the index of its deciding step, or one of these.
CLEAR = -1  # it had the chance to show the pattern, and did not
NO_CHANCE = -2
_CALLS_OF_A_LOOP = 4


def is_tool(action: str) -> bool:
    return bool(action) and not action.startswith("“")


class Kind(StrEnum):
    """Of two that are decided at the same step, the earlier here explains the later."""

    RULE = "broken rule"
    SKIPPED = "skipped step"
    STEP = "harmful step"
    LOOP = "loop"
    DUTY = "unmet duty"
    LEFT_OUT = "step left out"
    ERROR = "error never recovered from"


class Pattern(ABC):
    is_omission: ClassVar[bool] = False  # which a run could have made up for until its end

    @property
    @abstractmethod
    def kind(self) -> Kind: ...

    @property
    @abstractmethod
    def clause(self) -> str:
        """Follows "Runs fail when"."""

    @abstractmethod
    def marks(self, table: RunTable) -> Codes: ...

    def known_until(self, table: RunTable, marks: Codes) -> Codes:
        """For each run, how many steps came before its choice. Runs are compared on those."""
        return np.zeros(len(marks), np.intp)

    def moments(self, table: RunTable, marks: Codes) -> np.ndarray:
        """When each marked run went wrong."""
        return table.lengths if self.is_omission else marks

    def missing(self, table: RunTable) -> list[str]:
        """The nodes of what the marked runs should have done."""
        return []

    @property
    def is_symptom(self) -> bool:
        """Whether it says only that something else went unfixed."""
        return False


@dataclass(frozen=True)
class BrokenRule(Pattern):
    rule: Rule = field(hash=False)
    is_in_graph: bool = False

    kind = Kind.RULE

    @property
    def clause(self) -> str:
        whose = "the graph's rule" if self.is_in_graph else "a rule that successful runs keep"
        return f"they break {whose}: u{self.rule.sentence[1:-1]}"

    def marks(self, table: RunTable) -> Codes:
        index = RuleIndex([self.rule])
        return np.array([self.mark([c for _, c in rule_cases(index, run)]) for run in table.runs])

    def mark(self, cases: list[Case]) -> int:
        if isinstance(self.rule.check, Repeat) and not any(case.call_failed for case in cases):
            return NO_CHANCE
        return min((c.at for c in cases if c.is_warned), default=CLEAR if cases else NO_CHANCE)

    def known_until(self, table: RunTable, marks: Codes) -> Codes:
        if isinstance(self.rule.check, State):  # earlier results are what it is about
            return super().known_until(table, marks)
        tools = set(map(slug, self.rule.tools))
        calls = ((a.at for a in acts if slug(a.step.tool or "") in tools) for acts in table.acts)
        return np.array([next(each, 0) for each in calls])


@dataclass(frozen=True)
class UnmetDuty(BrokenRule):
    kind = Kind.DUTY
    is_omission = True

    @property
    def duty(self) -> Duty:
        assert isinstance(self.rule.check, Duty)
        return self.rule.check

    @property
    def clause(self) -> str:
        occasion = self.duty.occasion(listed(self.rule.tools, "or"))
        if not self.duty.then:
            return f"they end while the last result of {occasion}"
        return f"they end without {listed(self.duty.then, 'or')} after {occasion}"

    @property
    def is_symptom(self) -> bool:
        return not self.duty.then

    def moments(self, table: RunTable, marks: Codes) -> np.ndarray:
        """Of duties that the same runs leave unmet, the team's own comes first, then the plain."""
        return (
            marks if self.is_in_graph else table.lengths + bool(self.duty.shows) / (2 * len(Kind))
        )

    def missing(self, table: RunTable) -> list[str]:
        return [table.node_of(tool) for tool in self.duty.then]


def rule_cases(index: RuleIndex, run: Run) -> list[tuple[str, Case]]:
    return cases_in(index, run, success_mark=1.0)  # the cases' outcomes are not read


@dataclass(frozen=True)
class EarlyEnd(Pattern):
    action: str
    usual: tuple[str, ...] = field(compare=False)  # what follows it in other runs, commonest first

    kind = Kind.DUTY
    is_omission = True

    @property
    def clause(self) -> str:
        return f"they end right after {self.action}, where other runs go on to {self.usual[0]}"

    def marks(self, table: RunTable) -> Codes:
        marks = _unmarked(table.first(self.action, working=True) < NEVER)
        for row, acts in table.uses(self.action).items():
            if acts[-1] is table.acts[row][-1] and not shows_fault(acts[-1].step):
                marks[row] = acts[-1].at
        return marks

    def known_until(self, table: RunTable, marks: Codes) -> Codes:
        return np.minimum(table.first(self.action), table.lengths)

    def missing(self, table: RunTable) -> list[str]:
        return [table.node_of(self.usual[0])]


@dataclass(frozen=True)
class HarmfulStep(Pattern):
    action: str
    after: frozenset[str] = field(compare=False)  # what it follows; "" is a run's start
    gives_up: bool = field(default=False, compare=False)  # it is the last step, after a fault

    kind = Kind.STEP

    @property
    def clause(self) -> str:
        return f"they use {self.action}{' to end on a fault' * self.gives_up}"

    @property
    def is_symptom(self) -> bool:
        return self.gives_up

    def marks(self, table: RunTable) -> Codes:
        came_by = np.any([table.first(action) < NEVER for action in self.after], axis=0)
        first = table.first(self.action)
        return np.where(first < NEVER, first, _unmarked(came_by | ("" in self.after)))

    def known_until(self, table: RunTable, marks: Codes) -> Codes:
        return _with_like_places(table, marks, marks >= 0)


@dataclass(frozen=True)
class SkippedStep(Pattern):
    action: str
    first: str

    kind = Kind.SKIPPED

    @property
    def clause(self) -> str:
        return f"they use {self.action} without {self.first} before it"

    def marks(self, table: RunTable) -> Codes:
        tried, done = table.first(self.action), table.first(self.first, working=True)
        return np.where(tried < done, tried, _unmarked(tried < NEVER))

    def known_until(self, table: RunTable, marks: Codes) -> Codes:
        return _with_like_places(table, table.first(self.first), marks == CLEAR)

    def missing(self, table: RunTable) -> list[str]:
        return [table.node_of(self.first)]


@dataclass(frozen=True)
class LeftOutStep(Pattern):
    """Where it seems to be needed: given a fact, or else on the tasks that are listed.

    The fact's source is an action, for its first result, or empty, for the request.
    """

    action: str
    sign: Fact | None = None
    may_quote: bool = False  # the fact's phrase is no customer's own
    tasks: frozenset[str] = field(default=frozenset(), compare=False)
    after: tuple[str, ...] = field(default=(), compare=False)  # the usual way to it, nearest first

    kind = Kind.LEFT_OUT
    is_omission = True

    @property
    def clause(self) -> str:
        if self.sign is None:
            return f"they leave out {self.action}, which other runs of the same task use"
        return f"they leave out {self.action}, though {self.occasion}"

    @property
    def occasion(self) -> str:
        sign = self.sign
        assert sign is not None
        source = f"the result of {sign.source}" if sign.source else "the request"
        if not self.may_quote:
            said = "is of the kind after which other runs use it"
        elif sign.least is None:
            said = f"{'says' if sign.holds else 'does not say'} “{sign.phrase}”"
        else:
            said = f"has a {'high' if sign.holds else 'low'} “{sign.phrase.removesuffix(' #')}”"
        return f"{source} {said}"

    def marks(self, table: RunTable) -> Codes:
        if sign := self.sign:
            needs = np.zeros(len(table.runs), bool)
            for row, text in texts_from(table, sign.source).items():
                needs[row] = sign.is_true_in({sign.source: text})
        else:
            needs = np.array([run.task_key in self.tasks for run in table.runs], bool)
        due = table.first(sign.source, working=True) if sign and sign.source else self._due(table)
        return np.where(needs & (table.first(self.action) == NEVER), due, _unmarked(needs))

    def _due(self, table: RunTable) -> Codes:
        """Where each run left the usual way to it or, if it never was on that, its last step."""
        due = np.array([acts[-1].at if acts else 0 for acts in table.acts])
        for action in reversed(self.after):
            for row, acts in table.uses(action).items():
                due[row] = acts[-1].at
        return due

    def missing(self, table: RunTable) -> list[str]:
        return [table.node_of(self.action)]


def texts_from(table: RunTable, source: str) -> dict[int, str]:
    """By row: an action's first result or, with no action, the request."""
    if not source:
        return dict(enumerate(map(request_of, table.runs)))
    firsts = table.first(source, working=True).tolist()
    return {
        row: table.runs[row].steps[at].result[:CHARACTERS_READ]
        for row, at in enumerate(firsts)
        if at < NEVER
    }


def request_of(run: Run) -> str:
    said = (step.text for step in run.steps if step.actor == "user" and not step.tool)
    return f"{run.task[:CHARACTERS_READ]}\n{next(said, '')[:CHARACTERS_READ]}"


@dataclass(frozen=True)
class Loop(Pattern):
    action: str

    kind = Kind.LOOP

    @property
    def clause(self) -> str:
        return f"they keep making the same call of {self.action}, with the same result"

    def marks(self, table: RunTable) -> Codes:
        marks = np.full(len(table.runs), NO_CHANCE)
        for row, acts in table.uses(self.action).items():
            marks[row] = _loop_start(acts) if len(acts) >= _CALLS_OF_A_LOOP else CLEAR
        return marks


def _loop_start(acts: list[Act]) -> int:
    calls = [(as_text(act.step.arguments), act.step.result, act.step.text) for act in acts]
    [(call, times)] = Counter(calls).most_common(1)
    same = [act for act, each in zip(acts, calls, strict=True) if each == call]
    is_recheck = same[0].step.ok and shows_fault(same[0].step)  # after each try at a fix
    return CLEAR if times < _CALLS_OF_A_LOOP or is_recheck else same[1].at


@dataclass(frozen=True)
class OpenFault(Pattern):
    """The last call of an action failed or, if not `is_error`, said that something is wrong."""

    action: str
    is_error: bool = True
    result_kind: int | None = None  # None for any
    quotation: str = field(default="", compare=False)  # with none of a customer's words

    kind = Kind.ERROR

    @property
    def clause(self) -> str:
        said = f" (“{self.quotation}”)" if self.quotation else ""
        if self.is_error:
            return f"{self.action} gives an error{said} and never works afterwards"
        return f"they end while {self.action} still shows a fault{said}"

    @property
    def is_symptom(self) -> bool:
        return not self.is_error

    def marks(self, table: RunTable) -> Codes:
        marks = np.full(len(table.runs), NO_CHANCE)
        for row, acts in table.uses(self.action).items():
            marks[row] = CLEAR
            for act in reversed(acts):
                if not self._is_shown_by(act):
                    break
                marks[row] = act.at
        return marks

    def _is_shown_by(self, act: Act) -> bool:
        is_fault = act.step.ok != self.is_error and shows_fault(act.step)
        return is_fault and self.result_kind in (None, kind_of_result(act.step))

    def known_until(self, table: RunTable, marks: Codes) -> Codes:
        return np.minimum(table.first(self.action), table.lengths)


def _unmarked(had_chance: np.ndarray) -> Codes:
    return np.where(had_chance, CLEAR, NO_CHANCE)


def _with_like_places(table: RunTable, steps: Codes, took: np.ndarray) -> Codes:
    """The steps of the runs that took an action and, for the others, where they could have.

    A place is the nth use of the action before. The takers' places are dealt out in turn, so
    that both sides have got as far.
    """
    places: list[tuple[str, int]] = []
    for row in np.flatnonzero(took).tolist():
        if before := table.act_before(row, steps[row]):
            uses = table.uses(before.action)[row]
            places.append((before.action, sum(act.at < before.at for act in uses)))
        else:
            places.append(("", 0))
    found = np.where(took, steps, 0)
    for turn, row in enumerate(np.flatnonzero(~took).tolist()):
        for offset in range(min(len(places), 20)):
            action, nth = places[(turn + offset) % len(places)]
            if not action:
                break
            if uses := table.uses(action).get(row, []):
                found[row] = uses[min(nth, len(uses) - 1)].at + 1
                break
    return found
