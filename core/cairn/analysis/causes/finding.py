"""Chooses a few causes among the suspects, and gives each failed run to at most one."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cairn.analysis.adjustment import Codes
from cairn.analysis.causes.comparison import FEWEST_RUNS, Comparison, Suspect
from cairn.analysis.causes.patterns import CLEAR, Kind, Pattern
from cairn.analysis.causes.rule_suspects import RuleSuspects
from cairn.analysis.causes.run_table import RunTable, commonest
from cairn.analysis.causes.step_suspects import StepSuspects
from cairn.analysis.fact_table import Mask
from cairn.graph.model import Graph
from cairn.runs.customers import Customers
from cairn.runs.model import Run
from cairn.runs.rates import Rate
from cairn.runs.splits import Sample

ERROR_RATE = 0.08  # of showing any cause where outcomes are chance; exact tests stay well below
MOST_CAUSES = 6
_MOST_RUNS, _MOST_STEPS = 1_000, 30_000  # that are searched; causes are then counted in all
_MOST_COMPARISONS = 40
_MOSTLY = 0.75
_MOST_MERGED, _MOST_MOVES = 3, 2


@dataclass(frozen=True)
class Cause:
    """Its counts leave out the runs that another cause explains."""

    pattern: Pattern
    examples: list[tuple[Run, int]]  # its failed runs, latest first, each with its deciding step
    failed: Rate  # of the runs that show it
    otherwise: Rate  # of those that had the chance to, and did not
    excess: float  # the failures beyond what comparable runs would have had
    node: str  # at which it is most often decided
    approaches: list[str]  # the nodes from which its runs most often came there
    departures: list[str]  # those to which they most often went on; empty for a run's end
    missing: list[str]  # the nodes of what those runs should have done
    merged: list[Pattern]  # other ways to describe the same runs

    @property
    def sentence(self) -> str:
        return sentence_of(self.pattern)

    @property
    def evidence(self) -> str:
        return f"{self.failed} such runs failed, against {self.otherwise} that did otherwise."

    def is_like(self, other: "Cause") -> bool:
        """Whether it says the same, though it was found in other runs."""
        return other.pattern in (self.pattern, *self.merged) or self.pattern in other.merged


def sentence_of(pattern: Pattern) -> str:
    return f"Runs fail when {pattern.clause}."


@dataclass(frozen=True)
class _Chosen:
    pattern: Pattern
    marks: Codes
    kept_share: float
    merged: list[Pattern]


def find_causes(sample: Sample, graph: Graph, error_rate: float = ERROR_RATE) -> list[Cause]:
    """The weightiest first. `graph` gives the rules, and a node for each step of the runs."""
    scored = [run for run in sample.runs if run.score is not None and run.steps]
    searched = RunTable(_searched(scored, sample), graph)
    failed = _failed(searched, sample)
    if min(failed.sum(), (~failed).sum()) < FEWEST_RUNS:
        return []
    customers = Customers(searched.runs)
    rules = RuleSuspects(searched, customers, failed, sample.success_mark)
    # Each family has an equal share of the error rate, so plain suspects do not pay for rare ones.
    families = [*filter(None, rules.families() + StepSuspects(searched, customers).families())]
    chosen = _Search(searched, failed, families, error_rate).choose() if families else []
    table = searched if len(searched.runs) == len(scored) or not chosen else RunTable(scored, graph)
    return sorted(_counted(chosen, table, _failed(table, sample)), key=lambda cause: -cause.excess)


def likeliest(causes: Sequence[Cause], run: Run, graph: Graph) -> tuple[Cause, int] | None:
    """Of a failed run, with its deciding step. It need not be one of those that were read."""
    for cause in causes:
        for example, at in cause.examples:
            if example.number == run.number and example.steps == run.steps:
                return cause, at
    table = RunTable([run], graph)
    marks = ((cause, int(cause.pattern.marks(table)[0])) for cause in causes if run.steps)
    shown = [(cause, at) for cause, at in marks if at >= 0]
    return min(shown, key=lambda each: each[0].pattern.is_symptom, default=None)


def _failed(table: RunTable, sample: Sample) -> Mask:
    return np.array([not sample.succeeded(run) for run in table.runs], bool)


def _searched(runs: list[Run], sample: Sample) -> list[Run]:
    """All of a small log. Of a large one, the latest failed and successful runs, one to two."""
    if len(runs) <= _MOST_RUNS and sum(len(run.steps) for run in runs) <= _MOST_STEPS:
        return runs
    bad, good = (
        [n for n in reversed(range(len(runs))) if sample.succeeded(runs[n]) is outcome]
        for outcome in (False, True)
    )
    # Each side is thinned evenly over the whole log, so that a change in time sets neither apart.
    share = min(1.0, _MOST_STEPS / _MOST_RUNS * len(runs) / sum(len(run.steps) for run in runs))
    most = max(3 * FEWEST_RUNS, int(share * _MOST_RUNS))
    bad = _thinned(bad, max(most // 3, most - len(good)))
    return [runs[n] for n in sorted(bad + _thinned(good, most - len(bad)))]


def _thinned(rows: list[int], most: int) -> list[int]:
    chosen = np.random.default_rng(0).permutation(len(rows))[:most]
    return [rows[n] for n in chosen.tolist()]


def _counted(chosen: list[_Chosen], table: RunTable, failed: Mask) -> Iterator[Cause]:
    left = np.ones(len(failed), bool)
    for each in chosen:
        marks = each.marks if len(each.marks) == len(failed) else each.pattern.marks(table)
        marked, clear = (marks >= 0) & left, (marks == CLEAR) & left
        own, others = (Rate(int(failed[r].sum()), int(r.sum())) for r in (marked, clear))
        rows = np.flatnonzero(marked & failed)[::-1].tolist()
        deciding = {row: table.act_before(row, marks[row] + 1) for row in rows}
        node = commonest(act.node for act in deciding.values() if act)
        there = [row for row, act in deciding.items() if act and act.node == node]
        earlier = (table.act_before(row, marks[row]) for row in there)
        later = (table.act_after(row, marks[row]) for row in there)
        approaches = Counter(act.node for act in earlier if act and act.node)
        departures = Counter(act.node if act else "" for act in later if not act or act.node)
        left &= ~marked
        yield Cause(
            each.pattern,
            [(table.runs[row], int(marks[row])) for row in rows],
            own,
            others,
            own.of * (own.share - others.share) * each.kept_share,
            node,
            [source for source, _ in approaches.most_common(_MOST_MOVES)],
            [target for target, _ in departures.most_common(_MOST_MOVES)],
            [node for node in each.pattern.missing(table) if node],
            each.merged,
        )


class _Search:
    """Takes the clearest suspect, sets its runs aside, and tests the others on what is left."""

    def __init__(
        self, table: RunTable, failed: Mask, families: list[list[Suspect]], error_rate: float
    ) -> None:
        self._table, self._failed, self._error_rate = table, failed, error_rate
        self._comparison = Comparison(table, failed)
        self._suspects = [suspect for family in families for suspect in family]
        self._marks = np.array([suspect.marks for suspect in self._suspects])
        self._tests = np.log([suspect.rivals * len(families) for suspect in self._suspects])
        self._is_symptom = np.array([suspect.pattern.is_symptom for suspect in self._suspects])
        self._is_open = np.ones(len(self._suspects), bool)
        self._left = np.ones(len(failed), bool)
        self._comparisons = 0

    def choose(self) -> list[_Chosen]:
        chosen: list[_Chosen] = []
        while len(chosen) < MOST_CAUSES and (found := self._next()):
            chosen.append(found)
        return chosen

    def _next(self) -> _Chosen | None:
        chances = self._comparison.log_chances(self._marks, self._left) + self._tests
        is_clear = chances < math.log(self._error_rate)
        order = np.lexsort((chances.round(6), self._is_symptom))
        while self._comparisons < _MOST_COMPARISONS:
            if not (clear := order[(is_clear & self._is_open)[order]].tolist()):
                break
            best = self._source(clear)
            alike = [n for n in clear if n != best and self._are_alike(n, best)]
            self._comparisons += 1
            self._is_open[best] = False
            if kept_share := self._comparison.kept_share(self._suspects[best], self._left):
                self._left &= self._marks[best] < 0
                pattern = self._suspects[best].pattern
                others = {self._suspects[n].pattern.kind: n for n in reversed(alike)}
                others.pop(pattern.kind, None)
                merged = [self._suspects[n].pattern for n in alike if n in others.values()]
                return _Chosen(pattern, self._marks[best], kept_share, merged[:_MOST_MERGED])
            self._is_open[alike] = False  # or one of them would pass by luck
        return None

    def _source(self, clear: list[int]) -> int:
        """The first or, if its runs had gone wrong before, the suspect that says where."""
        chain = [clear[0]]
        while earlier := [n for n in clear if n not in chain and self._explains(n, chain[-1])]:
            chain.append(earlier[0])
        return chain[-1]

    def _caught(self, n: int) -> Mask:
        return np.asarray((self._marks[n] >= 0) & self._left & self._failed)

    def _are_alike(self, n: int, other: int) -> bool:
        ours, theirs = ((self._marks[each] >= 0) & self._left for each in (n, other))
        return bool((ours & theirs).sum() >= _MOSTLY * (ours | theirs).sum())

    def _explains(self, n: int, other: int) -> bool:
        """It has most of the same failed runs, it comes first, and it is about as fatal."""
        shared = self._caught(n) & self._caught(other)
        fewest = max(_MOSTLY * self._caught(n).sum(), self._caught(other).sum() / 2)
        if self._is_symptom[n] or shared.sum() < fewest:
            return False
        ours, theirs = (set(self._suspects[k].pattern.missing(self._table)) for k in (n, other))
        if ours & theirs and not self._are_alike(n, other):
            return False  # it is only a part of the same omission
        own, others = (self._failed[(self._marks[k] >= 0) & self._left].mean() for k in (n, other))
        is_earlier = (self._moments(n) < self._moments(other))[shared].mean() >= _MOSTLY
        return bool(is_earlier and own >= others - 0.1)

    def _moments(self, n: int) -> np.ndarray:
        pattern = self._suspects[n].pattern
        tie_break = [*Kind].index(pattern.kind) / len(Kind)
        return np.asarray(pattern.moments(self._table, self._marks[n]) + tie_break)
