"""Looks into a project's runs: what recurs, and what is like what."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from cairn.analysis.stage_mapper import StageMapper
from cairn.errors import CairnError
from cairn.evolution.refiner import cite
from cairn.evolution.remedies import with_workflow
from cairn.graph.model import END, START, Graph
from cairn.models.choice import Role
from cairn.models.embedder import Vector
from cairn.models.embedders import chosen_embedder
from cairn.records.versions import Version
from cairn.runs import health
from cairn.runs.model import Run, Split
from cairn.runs.stage_paths import StagePath
from cairn.runs.workflows import Workflow
from cairn.store import run_search, runs, versions
from cairn.store.run_search import RunFilter
from cairn.text import count, shorten
from cairn.values import Value
from cairn.workspace.graphs import live
from cairn.workspace.project import Project
from cairn.workspace.review import proposing
from cairn.workspace.review.proposing import Submitted

LATEST, MOST_READ = 1_000, 25_000
_LEAST_LIKENESS = 0.15  # unrelated texts score about this much by chance
_MOST_TWINS = 50
_TWIN_MARGIN = 0.1  # of the likeness of the likest task
_TASK_READ = 2_000


@dataclass(frozen=True)
class RunSelection:
    held_out: bool = False  # whether validation and test runs are in it too
    latest: int = LATEST


class Recalled(Value):
    """A past run in brief. `succeeded` is null if its outcome is unknown."""

    number: int | None
    task: str
    likeness: float
    succeeded: bool | None
    score: float | None
    model_labelled: bool
    split: Split | None
    path: tuple[str, ...]


class Exploration:
    """The latest runs of a scope, read as stages of the live graph."""

    def __init__(
        self, project: Project, scope: RunSelection, earlier: "Exploration | None"
    ) -> None:
        """A busy agent adds runs between two clicks, so what `earlier` has read is used again."""
        self.project, self.scope = project, scope
        row = project.state()
        self.runs_stamp, self._settings = row.runs_stamp, row.settings
        mark = self._settings.success_mark
        wanted = RunFilter(split=None if scope.held_out else Split.TRAIN)
        known = earlier._by_state if earlier and earlier._settings == self._settings else {}
        if earlier and earlier.runs_stamp < row.deletion_stamp:
            known = {}  # their advice may have been blanked
        with project.read() as session:
            numbers = run_search.numbers(session, project.id, mark, wanted, limit=scope.latest)
            states = run_search.states(session, project.id, numbers)
            found = {state: known[state].run for state in states.values() if state in known}
            unread = [number for number, state in states.items() if state not in known]
            for run in runs.by_numbers(session, project.id, unread):
                found[states[run.number or 0]] = run
        self.version = live.version(project)
        in_order = sorted(found.values(), key=lambda run: run.number or 0)
        self.stage_mapper: StageMapper = StageMapper(
            self.version.graph if self.version else None, in_order
        )
        if earlier and earlier.stage_mapper.graph != self.stage_mapper.graph:
            known = {}
        self._by_state: dict[object, StagePath] = {
            state: known.get(state) or self.stage_mapper.stage_path(run, mark)
            for state, run in found.items()
        }
        self.stage_paths = health.oldest_first(self._by_state.values())

    def __str__(self) -> str:
        """What every view of it must say."""
        size = len(self.stage_paths)
        which = count(size, "run" if self.scope.held_out else "training run")
        labelled = sum(each.run.model_labelled for each in self.stage_paths)
        return (
            f"From the {'latest ' * (size == self.scope.latest)}{which}"
            f"{', held-out ones included' * self.scope.held_out}."
            + f" Model-labelled: {count(labelled, 'outcome')}."
            * bool(labelled)
        )

    def recall(self, case: str, most: int) -> list[Recalled]:
        """Likest first, then latest first. A run with no task is found by its stages."""
        if not case.strip() or not self.stage_paths:
            return []
        likeness = self._likeness(case)
        rows = np.argsort(likeness, kind="stable")[::-1][:most]
        return [
            Recalled(
                number=(stage_path := self.stage_paths[row]).run.number,
                task=shorten(stage_path.run.task, 300),
                likeness=likeness[row],
                succeeded=stage_path.succeeded,
                score=stage_path.run.score,
                model_labelled=stage_path.run.model_labelled,
                split=stage_path.run.split,
                path=tuple(map(self.stage_mapper.name, stage_path.path)),
            )
            for row in rows
            if likeness[row] >= _LEAST_LIKENESS
        ]

    def twin(self, run: Run) -> tuple[StageMapper, StagePath, StagePath] | None:
        """A run's stages and the most similar successful one, of its own task if there is one."""
        mark = self._settings.success_mark
        with self.project.read() as session:
            own = run_search.successes_of_task(
                session, self.project.id, run.task_key, mark, _MOST_TWINS
            )
        stage_mapper = StageMapper(self.stage_mapper.graph, [run, *own])
        stage_path = stage_mapper.stage_path(run, mark)
        if own:
            return (
                stage_mapper,
                stage_path,
                max((stage_mapper.stage_path(r, mark) for r in own), key=stage_path.likeness),
            )
        if not (good := [at for at, other in enumerate(self.stage_paths) if other.succeeded]):
            return None
        by_task = self._likeness(run.task)
        # The task comes first: a run often fails by taking the very steps that suit another task.
        nearest = by_task[good].max()
        alike = (at for at in good if by_task[at] >= nearest - _TWIN_MARGIN * abs(nearest))
        best = max(alike, key=lambda at: by_task[at] + stage_path.likeness(self.stage_paths[at]))
        return stage_mapper, stage_path, stage_mapper.stage_path(self.stage_paths[best].run, mark)

    def _likeness(self, text: str) -> Vector:
        likeness: Vector = self._vectors @ self._embed([text])[0]
        return likeness.round(3)

    @cached_property
    def _vectors(self) -> Vector:
        texts = [
            c.run.task or " ".join(map(self.stage_mapper.name, c.path)) for c in self.stage_paths
        ]
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        return self._embed(list(rows))[[rows[text] for text in texts]]

    def _embed(self, texts: Sequence[str]) -> Vector:
        embedder = chosen_embedder(
            self._settings.embedding, self._settings.models.get(Role.EMBEDDER)
        )
        return embedder.embed([text[:_TASK_READ] or " " for text in texts])


def explore(project: Project, scope: RunSelection = RunSelection()) -> Exploration:
    with project.read() as session:
        version_id = live.version_id(session, project)
    kept = _kept(project, scope)
    last, now = kept[0], (project.state().runs_stamp, version_id)
    if not last or (last.runs_stamp, last.version and last.version.id) != now:
        last = kept[0] = Exploration(project, scope, last)
    return last


@lru_cache(maxsize=4)
def _kept(_project: Project, _scope: RunSelection) -> list[Exploration | None]:
    """A place for the last exploration."""
    return [None]


def propose_workflow(seen: Exploration, workflow: Workflow) -> Submitted:
    _require_training(seen)
    base = seen.version.graph if seen.version else Graph(nodes=(START, END))
    graph = with_workflow(base, seen.stage_mapper, workflow.path, workflow.stage_paths)
    steps = ", ".join(map(seen.stage_mapper.name, workflow.path))
    why = f"{count(workflow.support, 'run')} share these steps: {steps}. {seen}"
    good = cite(stage_path.run for stage_path in workflow.stage_paths if stage_path.succeeded)
    title = shorten(f"Add the workflow {steps}", 100)
    return proposing.propose(seen.project, graph, title, why, base=seen.version, runs=good)


def _require_training(seen: Exploration) -> None:
    if seen.scope.held_out:
        raise CairnError(
            "Edits must come from training runs, or the gate would test them on what inspired "
            "them. Leave out the held-out runs, and try again."
        )


def live_versions(project: Project) -> list[Version]:
    """The latest of those that agents have had, oldest first."""
    with project.read() as session:
        ids = dict.fromkeys(entry.version_id for entry in versions.live_log(session, project.id))
        return [versions.get(session, version_id) for version_id in sorted([*ids][:30])]


def version_for(project: Project, run: Run) -> Version | None:
    """The one that guided the run, or else the live one."""
    if run.version_id is None:
        return live.version(project)
    with project.read() as session:
        return versions.get(session, run.version_id)
