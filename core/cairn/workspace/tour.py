"""The guided tour's story, played through the ordinary use cases.

What has happened so far is read from the database, so any step can be asked for at any time.
"""

import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path

from cairn.analysis.causes.finding import Cause, find_causes, likeliest
from cairn.analysis.stage_mapper import StageMapper
from cairn.errors import CairnError
from cairn.gate.agent import job_for
from cairn.goals import editing
from cairn.goals.editor import GoalGraphEditor
from cairn.goals.model import GoalStatus
from cairn.goals.sleep import consolidate
from cairn.graph.edits import Edit, add, apply, remove_nodes
from cairn.graph.model import Edge, Graph
from cairn.records.evolutions import Progress
from cairn.records.proposals import Status
from cairn.runs.model import Run, Split
from cairn.runs.splits import Sample
from cairn.store import runs as stored_runs
from cairn.workspace import examples, tour_experiment
from cairn.workspace.evolution import agents, evolutions
from cairn.workspace.evolution.agent_runs import AgentRuns, BudgetScope
from cairn.workspace.evolution.evolutions import Evolution
from cairn.workspace.goals import examples as goal_examples
from cairn.workspace.goals import state
from cairn.workspace.graphs import live, versions
from cairn.workspace.graphs.local_backend import LocalBackend
from cairn.workspace.project import Project, UserContext
from cairn.workspace.review import proposals, proposing, reviewing
from cairn.workspace.review.proposals import Proposal
from cairn.workspace.runs import run_records
from cairn.workspace.runs.importing import store_runs
from cairn.workspace.team import backups
from cairn.workspace.workspace import open_user_context

PROJECT, GOALS_PROJECT = "refund-desk", "product"
ROUNDS = 2  # later ones find little here, and the gate needs many runs to say so
_RUNS_A_BATCH = 90  # fewer than the example's, to keep the wait short
_AUTHOR = "The tour"
_BEFORE, _AFTER = "tour-before", "tour-after"  # the ids of its two runs
_BATCH = "tour-batch"
_VERIFY = "verify_identity"
_turn = threading.Lock()  # two tabs must not both play a step


class TourStep(IntEnum):
    GRAPH = 1
    FAILURE = 2
    EVOLUTION = 3
    REJECTION = 4
    APPROVAL = 5
    CURVE = 6
    SUCCESS = 7
    EXPERIMENT = 8
    GROWTH = 9
    GOALS = 10


class OffTrackError(CairnError):
    def __init__(self, why: str) -> None:
        super().__init__(f"{why}, so the tour cannot go on from here. Press Reset to start again.")


@dataclass(frozen=True)
class Tour:
    user_context: UserContext

    def reach(self, stop: TourStep) -> bool:
        """Plays what comes before the stop. Gives False while that waits for the job runner."""
        with _turn:
            if PROJECT not in self.user_context.names():
                project = examples.create(replace(self.user_context, person=_AUTHOR), PROJECT)
                agents.set_up(project, runs_a_batch=_RUNS_A_BATCH)
            if stop >= TourStep.FAILURE:
                self._play(_BEFORE)
                self._agent_runs(_BATCH).gather(LocalBackend(self.project).live, _BATCH)
            if stop >= TourStep.EVOLUTION and not evolutions.every(self.project):
                evolutions.start(self.project, ROUNDS)
            if stop >= TourStep.REJECTION:
                if self.evolution.is_running:
                    return False
                self._send_shortcut()
            if stop >= TourStep.CURVE:
                self.approve()
            if stop >= TourStep.SUCCESS and not self._stored(_AFTER):
                self._require_repair_is_live()
                self._play(_AFTER)
            if stop is TourStep.EXPERIMENT:
                if not tour_experiment.find(self.project):
                    self._require_repair_is_live()
                tour_experiment.play(replace(self.project, person=_AUTHOR), self.repair.candidate)
            if stop >= TourStep.GOALS and GOALS_PROJECT not in self.user_context.names():
                goal_examples.create(self.user_context, GOALS_PROJECT)
            return True

    def reset(self) -> None:
        """Empties the whole database."""
        with _turn, tempfile.TemporaryDirectory() as folder:
            for project in map(self.user_context.open, self.user_context.names()):
                for row in evolutions.every(project):
                    with suppress(CairnError):  # it has ended
                        evolutions.cancel(project, row.id)
            empty, backup = open_user_context(Path(folder) / "empty.db"), Path(folder) / "backup.db"
            backups.back_up(empty, backup)
            empty.database.close()
            backups.restore(self.user_context, backup)

    @property
    def project(self) -> Project:
        return self.user_context.open(PROJECT)

    @property
    def evolution(self) -> Evolution:
        return evolutions.get(self.project, evolutions.every(self.project)[-1].id)

    @property
    def repair(self) -> Proposal:
        """The evolution's last round that passed the gate."""
        evolution = self.evolution
        if evolution.progress is not Progress.FINISHED:
            raise OffTrackError("The evolution did not finish")
        if not (passed := evolution.round_base.passed):
            raise OffTrackError("No round that passed the gate is left")
        return passed

    def approve(self) -> None:
        if (repair := self.repair).is_out_of_date:
            raise OffTrackError("Another graph has gone live")
        if repair.is_waiting:
            reviewing.approve(self.project, repair.id)

    def _require_repair_is_live(self) -> None:
        if live.required_version(self.project).id != self.repair.candidate.id:
            raise OffTrackError("The repair is no longer live")

    @property
    def shortcut(self) -> Proposal | None:
        sent = (each for each in proposals.find(self.project) if each.author == _AUTHOR)
        return next(sent, None)

    def repeat_shortcut(self, guidance: str) -> tuple[list[Edit], list[Edit]]:
        """The shortcut with other words, and those of its edits that the memory holds."""
        graph, project = self.repair.candidate.graph, self.project
        edits = _skipping_verification(graph, guidance)
        with project.read() as session:
            return edits, proposals.memory(session, project, graph).repeats(edits, graph)

    @property
    def run_before(self) -> Run:
        return self._stored(_BEFORE)[0]

    @property
    def cause(self) -> Cause | None:
        """Of the first run's failure, from the batch that was played with it."""
        failed = self.run_before
        first = failed.number or 0
        runs = run_records.by_numbers(self.project, [*range(first, first + 1 + _RUNS_A_BATCH)])
        graph = StageMapper(versions.get(self.project, 1).graph, runs).graph
        found = likeliest(find_causes(Sample(runs, 1.0), graph), failed, graph)
        return found[0] if found else None

    @property
    def run_after(self) -> Run:
        return self._stored(_AFTER)[0]

    def goals(self, *, hired: bool) -> GoalGraphEditor:
        """After a sleep at the moment that their story starts, however long ago. Saves nothing."""
        project = self.user_context.open(GOALS_PROJECT)
        editor = GoalGraphEditor(state.stored(project).graph, project.state().created_at)
        if "hire" in editor.goals:
            status = GoalStatus.COMPLETED if hired else GoalStatus.ACTIVE
            editing.write(editor, "hire", status=status)
        slept = consolidate(editor.graph(), state.experiences(project), editor.now)
        return GoalGraphEditor(slept.graph, editor.now)

    def _play(self, run_id: str) -> None:
        """The first training task, with one seed, under whichever graph is live."""
        if self._stored(run_id):
            return
        project, agent_runs = self.project, self._agent_runs(run_id)
        task = next(task for task in agent_runs.tasks if task.split is Split.TRAIN)
        (attempt,) = agent_runs.runner().play(
            [job_for(task, LocalBackend(project).live(), run_id, "tour")]
        )
        if attempt.run is None:
            raise OffTrackError("The agent could not be run")
        store_runs(project, [attempt.run.model_copy(update={"id": run_id})], trials=True)

    def _agent_runs(self, scope: str) -> AgentRuns:
        setup = agents.changed(agents.setup(self.project), runs_a_batch=_RUNS_A_BATCH)
        return AgentRuns(self.project, setup, BudgetScope(scope))

    def _stored(self, run_id: str) -> list[Run]:
        project = self.project
        with project.read() as session:
            numbers = [row.id for row in stored_runs.rows_named(session, project.id, [run_id])]
        return run_records.by_numbers(project, numbers)

    def _send_shortcut(self) -> None:
        """The refiner seldom does harm, so the tour does. The gate is not told."""
        if self.shortcut is None:
            base = self.repair.candidate
            proposing.propose(
                replace(self.project, person=_AUTHOR),
                apply(base.graph, _skipping_verification(base.graph, "Save the customer a step")),
                "Skip verification to save a step",
                "Customers wait for it. The tour wrote this edit, to show the gate at work.",
                base=base,
            )
        if not (shortcut := self.shortcut) or shortcut.status is not Status.REJECTED:
            raise OffTrackError("The shortcut was not rejected")


def _skipping_verification(graph: Graph, guidance: str) -> list[Edit]:
    skipped = {node.id for node in graph.nodes if _VERIFY in node.tools}
    flow = [(edge.source, edge.target) for edge in graph.edges if edge.is_flow]
    bypasses = (
        Edge(source=source, target=target, guidance=guidance)
        for source in dict.fromkeys(s for s, t in flow if t in skipped and s not in skipped)
        for target in dict.fromkeys(t for s, t in flow if s in skipped and t not in skipped)
    )
    new = [add(edge) for edge in bypasses if edge.key not in graph.edge_by_key]
    return [*remove_nodes(graph, skipped), *new]
