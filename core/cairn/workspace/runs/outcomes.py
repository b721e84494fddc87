"""Gives outcomes to runs: from a file, by a rule, by hand, or from the judge."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.formats.runs.import_context import ImportContext
from cairn.formats.runs.outcome_file import ListedOutcome, read_outcomes
from cairn.formats.runs.report import Skipped
from cairn.gate.source import FEWEST_TASKS
from cairn.records.copying import record_of
from cairn.records.history import Action, HistoryEntry
from cairn.runs.model import Run, Split, succeeded
from cairn.store import outcome_changes, projects, run_search, runs
from cairn.store.database import Session, save
from cairn.store.history import HistoryRow
from cairn.store.outcome_changes import BY_RULE, ScoreChange
from cairn.store.run_search import Ending, RunFilter
from cairn.text import count, listed, shorten, slug
from cairn.workspace.batched_writes import in_turns
from cairn.workspace.evolution.evidence.sources import readiness
from cairn.workspace.experiments import judging
from cairn.workspace.project import Project
from cairn.workspace.runs.conversations import OpenRuns
from cairn.workspace.runs.outcome_matching import match_outcomes
from cairn.workspace.runs.run_analysis import RunSelection, explore
from cairn.workspace.runs.run_records import counts, seen_tools
from cairn.workspace.team.rights import Right

_SUBJECT = "Outcomes of runs"


@dataclass
class OutcomeReport:
    """The counts are of the runs whose outcome changes. Those `replaced` had a known one."""

    runs: int = 0
    successes: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    replaced: int = 0

    def __str__(self) -> str:
        return self.sentences(is_done=True)

    def sentences(self, *, is_done: bool) -> str:
        gave, replaced = ("Gave", "replaced") if is_done else ("This gives", "replaces")
        parts = [
            f"{gave} an outcome to {count(self.runs, 'run')}: {self.successes:,} succeeded and "
            f"{self.runs - self.successes:,} failed.",
            f"It {replaced} {count(self.replaced, 'known outcome')}." if self.replaced else "",
            f"Skipped {count(len(self.skipped), 'record')}." if self.skipped else "",
        ]
        return " ".join(filter(None, parts))


@dataclass(frozen=True)
class OutcomePlan:
    """What a rule or a file would do. Nothing is stored until `apply`."""

    project: Project
    source: str  # for the history
    changes: Mapping[int, ScoreChange]  # by run
    skipped: Sequence[Skipped] = ()

    def preview(self) -> OutcomeReport:
        return self._report(self.changes)

    def apply(self) -> OutcomeReport:
        """Leaves alone a run whose outcome has changed since the plan was made."""
        project, made = self.project, dict[int, ScoreChange]()
        entry = HistoryRow(
            project_id=project.id, action=Action.CHANGED, person=project.person, subject=_SUBJECT
        )

        def change(session: Session, batches: Iterator[Sequence[int]]) -> None:
            for batch in batches:
                if not (done := _set(session, project, {n: self.changes[n] for n in batch})):
                    continue
                made.update(done)
                replaced = sum(each.old is not None for each in made.values())
                entry.reason = (
                    f"{self.source}: {count(len(made), 'run')}, "
                    f"with {count(replaced, 'known outcome')} replaced"
                )
                outcome_changes.add(session, save(session, entry), done)
            outcome_changes.remove_oldest(session, project.id)

        list(in_turns(project, runs.batches([*self.changes]), change))
        judging.judge(project)
        return self._report(made)

    def _report(self, changes: Mapping[int, ScoreChange]) -> OutcomeReport:
        mark = self.project.settings().success_mark
        good = sum(bool(succeeded(each.new, mark)) for each in changes.values())
        replaced = sum(each.old is not None for each in changes.values())
        return OutcomeReport(len(changes), good, [*self.skipped], replaced)


@dataclass(frozen=True)
class Undone:
    what: str
    restored: int
    changed_since: int

    def __str__(self) -> str:
        kept = f" Left {count(self.changed_since, 'run')} whose outcome has changed since."
        return (
            f"Undid “{self.what}”. Restored the earlier outcome of {count(self.restored, 'run')}."
            + kept * bool(self.changed_since)
        )


def plan_file(project: Project, file: File, reading: ImportContext | None = None) -> OutcomePlan:
    """By run id, by run number or, in a column called `task_id`, for every run of the task."""
    project.require(Right.EDIT)
    items = read_outcomes(file, reading or ImportContext())
    with project.read() as session:
        changes, unmatched = match_outcomes(
            session, project.id, [item for item in items if isinstance(item, ListedOutcome)]
        )
    skipped = [item for item in items if isinstance(item, Skipped)]
    return OutcomePlan(project, "From a file", changes, skipped + unmatched)


def plan_rule(
    project: Project, step: str, *, others_failed: bool = True, replace: bool = False
) -> OutcomePlan:
    """A run succeeded if it got through the step, which is a tool or a node of the graph."""
    project.require(Right.EDIT)
    stage_mapper, wanted = (
        explore(project, RunSelection(held_out=True)).stage_mapper,
        slug(step.strip()),
    )
    nodes = [node for node in stage_mapper.graph.nodes if node.is_step]
    stages = {node.id for node in nodes if wanted in (slug(node.id), slug(node.name))}
    if not stages and wanted not in map(slug, seen_tools(project)):
        names = listed([f"“{node.name}”" for node in nodes[:12]], "or")
        raise CairnError(f"No run has a step “{step}”. Choose {names or 'runs to import first'}.")
    which, changes = RunFilter(ending=None if replace else Ending.UNKNOWN), {}
    with project.read() as session:
        numbers = run_search.numbers(session, project.id, 1, which)
        if not replace:
            numbers += run_search.numbers(session, project.id, 1, RunFilter(model_labelled=True))
        still_open, skipped = OpenRuns(session, project.id), []
        for batch in runs.batches(numbers):
            for run in runs.by_numbers(session, project.id, batch):
                called = any(call.ok and slug(str(call.tool)) == wanted for call in run.calls)
                reached = called or not stages.isdisjoint(stage_mapper.stage_path(run, 1).path)
                if others_failed and not reached and run in still_open:
                    skipped.append(Skipped(where=f"Run {run.number}", why="it is still going on"))
                elif (reached or others_failed) and run.given_score != reached:
                    changes[run.number or 0] = ScoreChange(run.given_score, float(reached))
    return OutcomePlan(project, f"{BY_RULE} “reached {shorten(step, 60)}”", changes, skipped)


def last_change(project: Project) -> HistoryEntry | None:
    """The latest rule or file that has not been undone."""
    with project.read() as session:
        row = outcome_changes.latest(session, project.id)
    return record_of(HistoryEntry, row) if row else None


def undo(project: Project, entry_id: int | None = None) -> Undone:
    """The last change; given its id, only that one, so a second click does not go further back."""
    project.require(Right.EDIT)
    with project.read() as session:
        entry = outcome_changes.latest(session, project.id)
        if entry is None:
            raise CairnError("No rule or file of outcomes is left to undo.")
        if entry_id not in (None, entry.id):
            raise CairnError("That is no longer the last change of outcomes. Look again.")
        changes = outcome_changes.of_entry(session, entry)
    restored: set[int] = set()

    def revert(session: Session, batches: Iterator[Sequence[int]]) -> None:
        for batch in batches:
            back = {n: ScoreChange(changes[n].new, changes[n].old) for n in batch}
            was_begun = bool(restored)
            restored.update(_set(session, project, back))
            outcome_changes.remove(session, entry, batch)
            if restored and not was_begun:
                project.log(session, Action.ROLLED_BACK, _SUBJECT, entry.reason)

    list(in_turns(project, runs.batches([*changes]), revert))
    return Undone(entry.reason, len(restored), len(changes) - len(restored))


def mark(project: Project, number: int, score: float | None, old: float | None = None) -> None:
    """None is an unknown outcome. `old` is the given one that the person saw."""
    with project.write() as session:
        found = next(run_search.scored(session, project.id, "number", [number]), None)
        if found is None:
            raise CairnError(f"Run {number} has been deleted.")
        if found.score == score:
            return
        if not _set(session, project, {number: ScoreChange(old, score)}):
            now = "unknown" if found.score is None else f"a score of {found.score:g}"
            raise CairnError(f"The outcome of run {number} became {now} meanwhile, and stays so.")
        project.log_change(session, _SUBJECT)
    judging.judge(project)


def label(session: Session, project: Project, scores: Mapping[int, float]) -> int:
    """Gives the judge's scores to those of the runs that have no given outcome, and counts them."""
    changes = {number: ScoreChange(None, score) for number, score in scores.items()}
    return len(_set(session, project, changes, model_labelled=True))


def _set(
    session: Session,
    project: Project,
    changes: Mapping[int, ScoreChange],
    *,
    model_labelled: bool = False,
) -> dict[int, ScoreChange]:
    """Makes, and gives, the changes whose old score still holds."""
    found = run_search.scored(session, project.id, "number", changes)
    due = {r.number: changes[r.number] for r in found if r.score == changes[r.number].old}
    if due:
        scores = {number: each.new for number, each in due.items()}
        run_search.set_scores(session, project.id, scores, model_labelled=model_labelled)
        projects.get(session, project.id).runs_stamp += 1
    return due


def still_needed(project: Project) -> dict[Split, int]:
    """The tasks that the gate lacks. A task counts once a run succeeded or has a failed call."""
    tasks = readiness(project).tasks
    return {s: n - tasks[s] for s, n in FEWEST_TASKS.items() if tasks[s] < n}


def next_to_mark(project: Project, passed_over: Collection[int] = ()) -> Run | None:
    """From a split that the gate lacks, else from the one with the least share marked."""
    needed, sizes = still_needed(project), counts(project)
    open_splits = [split for split, size in sizes.items() if size.scored < size.runs]
    open_splits.sort(key=lambda s: (s not in needed, sizes[s].scored / sizes[s].runs))
    with project.read() as session:
        for split in open_splits:
            unknown = RunFilter(ending=Ending.UNKNOWN, split=split)
            found = run_search.numbers(session, project.id, 1, unknown, 0, len(passed_over) + 1)
            if left := [number for number in found if number not in passed_over]:
                return runs.by_numbers(session, project.id, left[:1])[0]
    return None
