"""Whether runs that show a pattern fail more: beyond chance, and among comparable runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # loads each of its parts on first use

from cairn.analysis.adjustment import Adjusted, Codes, ScoredChoice, codes
from cairn.analysis.causes.patterns import CLEAR, Kind, Pattern, request_of
from cairn.analysis.causes.run_table import RunTable
from cairn.analysis.fact_table import FactTable, Mask
from cairn.guidance.facts import Knowledge, Situation
from cairn.models.embedder import Vector
from cairn.runs.model import Run

FEWEST_RUNS, _FEWEST_TASKS = 4, 3  # on each side of a comparison
_MOST_ON_A_SIDE = 300
# That hard tasks alone make the gap; chance was allowed for before. A gap that comparing like
# with like leaves as it was needs less proof.
_DOUBT, _DOUBT_IF_UNCHANGED = 0.005, 0.05
_MOSTLY = 0.75
_LEAST_KEPT = 0.4  # of the gap, once like is compared with like
_LEAST_COMPARED = 0.25  # of the marked runs have a like one that is not


@dataclass(frozen=True, eq=False)
class Suspect:
    pattern: Pattern
    marks: Codes
    rivals: int  # the patterns of its family, any of which might have stood out by luck


def family_of(found: Iterable[tuple[Pattern, Codes]]) -> list[Suspect]:
    """Those that can be tested. Patterns that divide the runs alike are one test."""
    kept = [
        (pattern, marks)
        for pattern, marks in found
        if min((marks >= 0).sum(), (marks == CLEAR).sum()) >= FEWEST_RUNS
    ]
    rivals = len({np.minimum(marks, 0).astype(np.int8).tobytes() for _, marks in kept})
    return [Suspect(pattern, marks, rivals) for pattern, marks in kept]


class Comparison:
    """Its masks have a row for each run. `among` leaves out those that a cause has explained."""

    def __init__(self, table: RunTable, failed: Mask) -> None:
        self._table, self.failed = table, failed
        self._origins = codes([(run.model, run.version_id) for run in table.runs])
        self._task_share = max(0.0, _correlation_within(failed - failed.mean(), table.tasks))

    def log_chances(self, marks: Codes, among: Mask) -> Vector:
        """Fisher's one-sided test for each row of marks, as a logarithm.

        Where repeats of a task both end alike and are marked alike, they count for less.
        """
        marked, clear = (marks >= 0) & among, (marks == CLEAR) & among
        caught, size = (marked & self.failed).sum(axis=1), (marked | clear).sum(axis=1)
        failures = caught + (clear & self.failed).sum(axis=1)
        is_enough = (caught >= FEWEST_RUNS) & (clear.sum(axis=1) >= FEWEST_RUNS)
        rows = np.flatnonzero(is_enough & (caught * size > failures * marked.sum(axis=1)))
        chances = scipy.stats.hypergeom.sf(
            caught[rows] - 1, size[rows], failures[rows], marked[rows].sum(axis=1)
        )
        found = np.zeros(len(marks))
        found[rows] = np.log(np.maximum(chances, 1e-300))
        for row in np.flatnonzero(found < -3) if self._task_share else ():
            had_chance = marked[row] | clear[row]
            centred = marked[row][had_chance] - marked[row][had_chance].mean()
            by_task = np.bincount(self._table.tasks[had_chance], centred)
            found[row] /= 1 + self._task_share * max(0, by_task @ by_task / (centred @ centred) - 1)
        return found

    def gap(self, marks: Codes, among: Mask) -> float:
        """How much more often the marked runs fail, with no adjustment."""
        marked, clear = self.failed[(marks >= 0) & among], self.failed[(marks == CLEAR) & among]
        return float(marked.mean() - clear.mean())

    def kept_share(self, suspect: Suspect, among: Mask) -> float:
        """Of the gap, among runs that were alike before the choice. 0 unless that is clear."""
        marks, gap = suspect.marks, self.gap(suspect.marks, among)
        if self._gap_within_origins(marks, among) < _LEAST_KEPT * gap:
            return 0.0
        sides = (np.flatnonzero(side & among) for side in (marks >= 0, marks == CLEAR))
        rows = np.sort(np.concatenate([side[-_MOST_ON_A_SIDE:] for side in sides]))
        tasks, marked = self._table.tasks[rows], marks[rows] >= 0
        if len(np.unique(tasks[marked & self.failed[rows]])) < _FEWEST_TASKS:
            return 0.0
        varies = np.isin(tasks, np.intersect1d(tasks[marked], tasks[~marked]))
        if suspect.pattern.kind is not Kind.STEP and varies[marked].mean() < _LEAST_COMPARED:
            # The agent makes this mistake at every try of a task, so tasks are compared. A mere
            # step that some tasks always take is more likely what those tasks need.
            rows = np.sort(rows[np.unique(tasks, return_index=True)[1]])
        adjusted = self._adjusted(suspect, rows, within_tasks=varies[marked].mean() >= _MOSTLY)
        everyone, compared = np.ones(len(rows), bool), adjusted.compared[adjusted.took].mean()
        if adjusted.fewest_tasks(everyone) < _FEWEST_TASKS or compared < _LEAST_COMPARED:
            return 0.0
        gain, error = adjusted.effect(everyone)
        is_unchanged = min(gain / gap, compared) >= _MOSTLY
        is_clear = scipy.special.ndtr(-gain / error) < (
            _DOUBT_IF_UNCHANGED if is_unchanged else _DOUBT
        )
        return min(1.0, gain / gap) if is_clear and gain >= _LEAST_KEPT * gap else 0.0

    def _gap_within_origins(self, marks: Codes, among: Mask) -> float:
        """A habit of a weak model, or of an old version, goes with failure without causing it."""
        rows = (marks >= CLEAR) & among
        marked, origins = (marks >= 0)[rows], self._origins[rows]
        centred = marked - (np.bincount(origins, marked) / np.bincount(origins).clip(1))[origins]
        return float(centred @ self.failed[rows] / max(1.0, centred @ centred))

    def _adjusted(self, suspect: Suspect, rows: Codes, within_tasks: bool) -> Adjusted:
        table, choices = self._table, []
        until = suspect.pattern.known_until(table, suspect.marks)
        if within_tasks and suspect.pattern.kind is not Kind.STEP:
            # Tries of one task differ by the agent's habits, of which the mistake is one. Only a
            # step that is taken can be the answer to bad luck earlier on.
            until = np.zeros_like(until)
        for row in rows.tolist():
            run, bad = table.runs[row], bool(self.failed[row])
            situation = _situation(run, until[row], with_words=not within_tasks)
            stratum = run.task_key if within_tasks else None
            choices.append(ScoredChoice(row, run.task_key, stratum, situation, "", bad, not bad))
        facts = _facts([choice.situation for choice in choices], table.tasks[rows])
        return Adjusted(choices, suspect.marks[rows] >= 0, facts)


def _situation(run: Run, until: int, with_words: bool) -> Situation:
    """Between tries of one task, what was asked differs only in its wording."""
    knowledge = Knowledge(request_of(run) if with_words else "")
    for step in run.steps[:until]:
        if step.tool or with_words:
            knowledge.follow(step)
    return {**knowledge.situation((), 1), "type": run.task_type or ""}


def _facts(situations: Sequence[Situation], tasks: Codes) -> FactTable:
    """Less serial numbers, which only say where a run stands in the log."""
    table = FactTable.of(situations, tasks)
    changes = (table.holds[1:] != table.holds[:-1]).sum(axis=0)
    kept = [n for n, fact in enumerate(table.facts) if fact.least is None or changes[n] > 1]
    return FactTable([table.facts[n] for n in kept], table.holds[:, kept], table.is_common[kept])


def _correlation_within(centred: Vector, groups: Codes) -> float:
    """Between two rows of one group."""
    sums, sizes = np.bincount(groups, centred), np.bincount(groups)
    pairs, squares = sizes @ (sizes - 1), centred @ centred
    return float((sums @ sums - squares) / pairs / (squares / len(centred))) if pairs else 0.0
