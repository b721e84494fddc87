"""Gives outcomes to runs whose logs had none: from a file, by a rule, or by hand."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.formats.runs.outcome_file import ListedOutcome, read_outcomes
from cairn.formats.runs.reading import Reading
from cairn.formats.runs.report import Skipped
from cairn.runs.model import Run, Split, succeeded
from cairn.store import projects, run_search, runs
from cairn.store.database import Session
from cairn.store.run_search import Ending, RunFilter
from cairn.text import count, listed, shorten, slug
from cairn.workspace.exploring import Scope, explore
from cairn.workspace.project import Project
from cairn.workspace.readiness import FEWEST_TASKS, readiness
from cairn.workspace.rights import Right
from cairn.workspace.runs import counts, seen_tools
from cairn.workspace.turns import in_turns


@dataclass
class OutcomeReport:
    """The counts are of the runs whose outcome changed."""

    runs: int = 0
    successes: int = 0
    skipped: list[Skipped] = field(default_factory=list)

    def __str__(self) -> str:
        skipped = f" Skipped {count(len(self.skipped), 'record')}." if self.skipped else ""
        return (
            f"Gave an outcome to {count(self.runs, 'run')}: {self.successes:,} succeeded and "
            f"{self.runs - self.successes:,} failed.{skipped}"
        )


def from_file(project: Project, file: File, reading: Reading | None = None) -> OutcomeReport:
    """By run id or, in a column called `task_id`, for every run of the task."""
    project.require(Right.EDIT)
    skipped: list[Skipped] = []
    listed_outcomes: dict[tuple[bool, str], ListedOutcome] = {}
    for item in read_outcomes(file, reading or Reading()):
        if isinstance(item, Skipped):
            skipped.append(item)
        elif listed_outcomes.setdefault((item.of_task, item.name), item).score != item.score:
            raise CairnError(
                f"{item.where} gives “{shorten(item.name, 60)}” a second, different outcome. "
                "Keep one of the two."
            )
    scores: dict[int, float | None] = {}
    unmatched = dict(listed_outcomes)
    with project.read() as session:
        for of_task in (True, False):  # a run's own outcome has the last word
            for names in runs.batches([name for kind, name in listed_outcomes if kind == of_task]):
                found = run_search.named(session, project.id, names, of_task=of_task)
                for number, name, old in found:
                    unmatched.pop((of_task, name), None)
                    scores.pop(number, None)
                    if old != (new := listed_outcomes[of_task, name].score):
                        scores[number] = new
    report = _store(project, scores)
    report.skipped = skipped + [
        Skipped(
            where=each.where,
            why=f"no run has the {'task ' * each.of_task}id “{shorten(each.name, 60)}”",
        )
        for each in unmatched.values()
    ]
    return report


def by_rule(
    project: Project, step: str, *, others_failed: bool = True, replace: bool = False
) -> OutcomeReport:
    """A run succeeded if it got through the step, which is a tool or a node of the graph."""
    project.require(Right.EDIT)
    lens, wanted = explore(project, Scope(held_out=True)).lens, slug(step.strip())
    nodes = [node for node in lens.graph.nodes if node.is_step]
    stages = {node.id for node in nodes if wanted in (slug(node.id), slug(node.name))}
    if not stages and wanted not in map(slug, seen_tools(project)):
        names = listed([f"“{node.name}”" for node in nodes[:12]], "or")
        raise CairnError(f"No run has a step “{step}”. Choose {names or 'runs to import first'}.")
    which, scores = RunFilter(ending=None if replace else Ending.UNKNOWN), {}
    with project.read() as session:
        numbers = run_search.numbers(session, project.id, 1, which)
        for batch in runs.batches(numbers):
            for run in runs.by_numbers(session, project.id, batch):
                called = any(call.ok and slug(str(call.tool)) == wanted for call in run.calls)
                reached = called or not stages.isdisjoint(lens.course(run, 1).path)
                if (reached or others_failed) and run.score != reached:
                    scores[run.number or 0] = float(reached)
    return _store(project, scores)


def mark(project: Project, number: int, score: float | None) -> None:
    """None makes the outcome unknown again."""
    _store(project, {number: score})


def _store(project: Project, scores: Mapping[int, float | None]) -> OutcomeReport:
    def change(session: Session, batches: Iterator[Sequence[int]]) -> None:
        for batch in batches:
            run_search.set_scores(session, project.id, {number: scores[number] for number in batch})
        projects.get(session, project.id).runs_stamp += 1
        project.log_change(session, "Outcomes of runs")

    list(in_turns(project, runs.batches([*scores]), change))
    success_mark = project.row().settings.success_mark
    good = sum(bool(succeeded(score, success_mark)) for score in scores.values())
    return OutcomeReport(len(scores), good)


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
