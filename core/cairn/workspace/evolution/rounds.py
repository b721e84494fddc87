"""The steps of an evolution. Each reads where it stands from the database, so any can be redone."""

from dataclasses import replace
from functools import partial

from cairn.agents.runner import OverBudgetError
from cairn.errors import CairnError, OutageError
from cairn.evolution.by_model.refiner import UnusableRepliesError
from cairn.evolution.refiner import Idea, Refiner
from cairn.evolution.refiners import REFINERS
from cairn.evolution.round import ChosenIdea, choose_idea
from cairn.gate.source import EvidenceSource
from cairn.gate.statistics import error_rate_of_round
from cairn.graph.ownership import apply_learned
from cairn.guidance.guide import LoadedVersion
from cairn.records.evolutions import EvolutionSummary, Progress
from cairn.store import projects
from cairn.text import count
from cairn.workspace.evolution import evolutions, round_records
from cairn.workspace.evolution.evolutions import Evolution, RoundBase
from cairn.workspace.evolution.worker_context import SpendingGuard, WorkerContext
from cairn.workspace.graphs.fitting import RunsDeletedError, SnapshotFitter
from cairn.workspace.project import Project
from cairn.workspace.review.gating import PendingValidation


def play_round(
    project: Project,
    evolution_id: int,
    number: int,
    refiner: Refiner | None = None,
    worker: WorkerContext | None = None,
) -> bool:
    """Gives False if the evolution should go no further."""
    try:
        while True:  # again only if a reviewer decided something, or runs were deleted
            evolution = evolutions.get(project, evolution_id)
            if not evolution.is_running or len(evolution.rounds) >= number:
                return evolution.is_running
            meter = SpendingGuard(project, evolution, worker)
            try:
                if not _play(project, evolution, meter.source(), refiner or meter.refiner()):
                    return False
            except RunsDeletedError:
                evolutions.update(project, evolution_id, pending=None)  # the idea may quote them
    except OverBudgetError:
        why = "the budget cannot pay for another round"
        evolutions.update(project, evolution_id, stopped_because=why, pending=None)
    except UnusableRepliesError as error:
        evolutions.update(project, evolution_id, stopped_because=str(error).removesuffix("."))
    except OutageError:
        raise  # the job waits for the database, and does this step again
    except CairnError as error:
        fail(project, evolution_id, str(error))
    return False


def _play(project: Project, evolution: Evolution, source: EvidenceSource, refiner: Refiner) -> bool:
    """Gather, propose, gate, record. False if the refiner has nothing more."""
    number = len(evolution.rounds) + 1
    update = partial(evolutions.update, project, evolution.id)
    start = round_records.starting_point(project, evolution)
    on, seed_key = start.round_base, f"{_seed_key(evolution)} {start.round_base.seed_key}"

    # An idea that was at the gate when the process died is taken up again, not asked for anew.
    fitter = SnapshotFitter(project)
    choice = (
        _choose(project, fitter, on, evolution)
        if evolution.pending
        else ChosenIdea(None, on.graph, 0)
    )
    for batch in range(REFINERS[evolution.plan.refiner].batches_a_round if source.gathers else 1):
        if choice.idea:
            break
        if source.gathers:
            update(note=f"Round {number}: running the agent on training tasks")
            source.gather(partial(_loaded, project, on), f"{seed_key} {batch}")
        update(note=f"Round {number}: studying the training runs")
        fitter = SnapshotFitter(project)
        choice = _choose(project, fitter, on, evolution, refiner)
    fitter.require_no_deletion()
    update(pending=choice.idea, more_repeats=choice.repeats)
    if (idea := choice.idea) is None:
        update(stopped_because="the refiner found nothing more to propose")
        return False

    graph = choice.candidate
    if not source.evidence.kind.can_judge(idea.edits):  # it must not pass along with carried edits
        on, graph = replace(on, carried=None), apply_learned(on.base.graph, idea.edits)

    update(note=f"Round {number}: validating “{idea.title}”")
    base, candidate = fitter.fit_version(on.base), fitter.fit(graph)
    error_rate = error_rate_of_round(number, evolution.most_rounds)
    gated = PendingValidation.of(source, base, candidate, seed_key, error_rate)

    round_records.record(project, replace(start, round_base=on), idea, gated, refiner.name)
    return True


def _choose(
    project: Project,
    fitter: SnapshotFitter,
    on: RoundBase,
    row: EvolutionSummary,
    refiner: Refiner | None = None,
) -> ChosenIdea:
    """Among the refiner's ideas or, with none, the pending one."""
    memory = round_records.memory(project, on.base, fitter.runs_stamp)
    pending = [row.pending] if row.pending else []
    ideas = refiner.propose(on.graph, fitter.training, memory) if refiner else pending
    usable = (idea for idea in ideas if row.evidence.kind.can_judge(idea.edits) or _fits(idea, on))
    return choose_idea(on.graph, fitter.training, usable, memory)


def _fits(idea: Idea, on: RoundBase) -> bool:
    """Whether it needs none of the carried edits."""
    return all(on.base.graph.find(edit.element) == edit.before for edit in idea.edits)


def _loaded(project: Project, on: RoundBase) -> LoadedVersion:
    return LoadedVersion(SnapshotFitter(project).fit_version(on.top).advisor, on.top.id)


def _seed_key(row: EvolutionSummary) -> str:
    return f"{row.plan.seed} {row.id}"


def finish(project: Project, evolution_id: int, worker: WorkerContext | None = None) -> None:
    """Scores the first and the final version on the test split. That look is counted."""
    evolution = evolutions.get(project, evolution_id)
    if not evolution.is_running:
        return
    try:
        note = "Scoring the first and the final version on the test tasks"
        evolutions.update(project, evolution_id, note=note)
        fitter, ends = SnapshotFitter(project), (evolution.base, evolution.round_base.base)
        before, after = (fitter.fit_version(end).advisor for end in ends)
        source = SpendingGuard(project, evolution, worker).source()
        test = source.test(before, after, _seed_key(evolution))
    except OutageError:
        raise  # the job waits for the database, and does this step again
    except CairnError as error:
        fail(project, evolution_id, str(error))
        return
    with project.write() as session:
        row = evolutions.find_row(session, project, evolution_id)
        if row.progress is Progress.RUNNING:
            row.progress = Progress.FINISHED
            row.note = f"Finished after {count(len(evolution.rounds), 'round')}"
            if row.stopped_because:
                row.note += f": {row.stopped_because}"
            if test.candidate.n:
                row.test_before, row.test_after = test.base, test.candidate
                row.test_effect = test.comparison if test.measurable else None
                projects.get(session, project.id).test_looks += 1


def fail(project: Project, evolution_id: int, why: str) -> None:
    evolutions.update(project, evolution_id, progress=Progress.FAILED, note=why)
