"""The steps of an evolution. Each reads where it stands from the database, so any can be redone."""

from dataclasses import dataclass, replace

from cairn.agents.runner import OverBudgetError
from cairn.errors import CairnError, OutageError
from cairn.evolution.memory import Rejection, RejectionMemory, traces_of
from cairn.evolution.refiner import MOST_RUNS_CITED, Idea, Refiner
from cairn.evolution.round import Choice, GateOutcome, choose_idea, is_worth_carrying
from cairn.graph.model import Graph
from cairn.runs.model import Split
from cairn.runs.splits import Training
from cairn.store import projects, versions
from cairn.store import proposals as stored_proposals
from cairn.store.database import Session, save
from cairn.store.evolutions import Progress
from cairn.store.proposals import ProposalRow, RejectionRow, Status
from cairn.store.versions import VersionRow
from cairn.text import count
from cairn.workspace import decisions, evolutions, proposals
from cairn.workspace.evolutions import Evolution
from cairn.workspace.fitting import Bench, RunsDeletedError
from cairn.workspace.gating import PendingValidation
from cairn.workspace.project import Project
from cairn.workspace.proposals import Proposal
from cairn.workspace.work import Work, Workplace, amend


@dataclass(frozen=True)
class Footing:
    """What the next round builds on: the last passed round, and any edits carried since."""

    base: VersionRow
    passed: Proposal | None = None
    carried: Proposal | None = None

    @classmethod
    def of(cls, evolution: Evolution) -> "Footing":
        footing = cls(evolution.base)
        for proposal in evolution.rounds:
            row, validation = proposal.row, proposal.validation
            did_no_worse = validation is not None and is_worth_carrying(validation)
            if row.status is Status.APPROVED or (
                proposal.is_waiting and row.outcome is GateOutcome.PASSED
            ):
                footing = cls(proposal.candidate, passed=proposal)
            elif proposal.is_waiting and row.base_id == footing.base.id and did_no_worse:
                footing = replace(footing, carried=proposal)
        return footing

    @property
    def top(self) -> VersionRow:
        return self.carried.candidate if self.carried else self.base

    @property
    def graph(self) -> Graph:
        return self.top.graph

    @property
    def draw(self) -> str:
        """Names the runs that its rounds share. Scores that chose it are never used again."""
        return f"{self.base.number} {self.top.number}"

    @property
    def builds_on_id(self) -> int | None:
        last = self.carried or self.passed
        return last.row.id if last else None


def play_round(
    project: Project,
    evolution_id: int,
    number: int,
    refiner: Refiner | None = None,
    place: Workplace | None = None,
) -> bool:
    """Gather, propose, gate. Gives False if the evolution should go no further."""
    try:
        while True:  # again only if a reviewer decided something, or runs were deleted
            evolution = evolutions.get(project, evolution_id)
            if not evolution.is_running or len(evolution.rounds) >= number:
                return evolution.is_running
            work = Work(project, evolution.row, place)
            try:
                if (went := _play(work, evolution, number, refiner or work.refiner())) is not None:
                    return went
            except RunsDeletedError:
                work.amend(pending=None)  # the idea may quote them
    except OverBudgetError:
        amend(project, evolution_id, stopped_because="the budget is spent", pending=None)
    except OutageError:
        raise  # the job waits for the database, and does this step again
    except CairnError as error:
        fail(project, evolution_id, str(error))
    return False


def _play(work: Work, evolution: Evolution, number: int, refiner: Refiner) -> bool | None:
    project, footing = work.project, Footing.of(evolution)
    with project.read() as session:
        rejections = len(stored_proposals.rejections(session, project.id))
        standing = proposals.memory(session, project, footing.base.graph)
    if footing.carried and standing.repeats(footing.carried.edits, footing.base.graph):
        footing = replace(footing, carried=None)

    bench, choice = _propose(work, footing, number, refiner, evolution.row.pending)
    if choice.idea is None:
        work.amend(stopped_because="the refiner found nothing more to propose")
        return False
    work.amend(note=f"Round {number}: validating “{choice.idea.title}”")
    base, candidate = bench.fit_version(footing.base), bench.fit(choice.candidate)
    gated = PendingValidation.of(
        work.validator(bench, Split.VALIDATION, footing.draw), base, candidate
    )

    with project.write() as session:
        now = evolutions.load(session, project, evolution.row.id)
        now.row.pending = None
        unchanged = _statuses(now) == _statuses(evolution) and rejections == len(
            stored_proposals.rejections(session, project.id)
        )
        if not (now.is_running and unchanged):
            return None
        if gated.validation.base.n:
            now.row.start_score = now.row.start_score or gated.validation.base
        _record(session, project, now, footing, choice.idea, gated, refiner.name)
        return True


def _propose(
    work: Work, footing: Footing, number: int, refiner: Refiner, pending: Idea | None
) -> tuple[Bench, Choice]:
    """An idea that was at the gate when the process died is taken up again, not asked for anew."""
    project = work.project
    if pending:
        bench = Bench(project)
        with project.read() as session:
            memory = _memory(session, project, footing.base, bench.runs_stamp)
        choice = choose_idea(footing.graph, bench.training, _Resumed(pending), memory)
        if choice.idea:
            return bench, choice
    for batch in range(work.batches):
        if work.agent_runs:
            work.amend(note=f"Round {number}: running the agent on training tasks")
            work.gather(footing.top, f"{footing.draw} {batch}")
        work.amend(note=f"Round {number}: studying the training runs")
        bench = Bench(project)
        with project.read() as session:
            memory = _memory(session, project, footing.base, bench.runs_stamp)
        choice = choose_idea(footing.graph, bench.training, refiner, memory)
        if choice.idea:
            break
    bench.require_no_deletion()
    work.amend(pending=choice.idea, more_repeats=choice.repeats)
    return bench, choice


@dataclass(frozen=True)
class _Resumed:
    idea: Idea
    name = ""

    def propose(self, graph: Graph, training: Training, memory: RejectionMemory) -> list[Idea]:
        return [self.idea]


def finish(project: Project, evolution_id: int, place: Workplace | None = None) -> None:
    """Scores the first and the final version on the test split. That look is counted."""
    evolution = evolutions.get(project, evolution_id)
    if not evolution.is_running:
        return
    try:
        work, bench = Work(project, evolution.row, place), Bench(project)
        work.amend(note="Scoring the first and the final version on the test tasks")
        ends = (evolution.base, Footing.of(evolution).base)
        before, after = work.test(bench, [bench.fit_version(end).advisor for end in ends])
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
            if after.n:
                row.test_before, row.test_after = before, after
                projects.get(session, project.id).test_looks += 1


def fail(project: Project, evolution_id: int, why: str) -> None:
    with project.write() as session:
        row = evolutions.find_row(session, project, evolution_id)
        if row.progress is Progress.RUNNING:
            row.progress, row.note = Progress.FAILED, why


def _record(
    session: Session,
    project: Project,
    evolution: Evolution,
    footing: Footing,
    idea: Idea,
    gated: PendingValidation,
    author: str,
) -> None:
    base, graph = footing.base, gated.candidate.advisor.graph
    parts: list[Idea | ProposalRow] = [footing.carried.row, idea] if footing.carried else [idea]
    title = "; ".join(dict.fromkeys(t for part in parts for t in part.title.split("; ")))
    candidate = versions.add(session, project.id, graph, base.id, author, title)
    row = ProposalRow(
        project_id=project.id,
        base_id=base.id,
        candidate_id=candidate.id,
        author=author,
        title=title,
        rationale="\n".join(part.rationale for part in parts),
        runs=tuple(dict.fromkeys(n for part in parts for n in part.runs))[-2 * MOST_RUNS_CITED :],
        evolution_id=evolution.row.id,
        round=len(evolution.rounds) + 1,
        builds_on_id=footing.builds_on_id,
        new_traces=traces_of(idea.edits, base.graph, footing.graph),
    )
    stored = gated.store(session, save(session, row), base, candidate)
    if gated.outcome is GateOutcome.REJECTED:
        rejection = Rejection(edits=idea.edits, traces=row.new_traces, by_gate=True)
        save(session, RejectionRow(project_id=project.id, proposal_id=row.id, content=rejection))
        return
    if footing.carried and (
        gated.outcome is GateOutcome.PASSED or is_worth_carrying(gated.validation)
    ):
        carried = proposals.find_row(session, project, footing.carried.row.id)
        decisions.decide(
            session, carried, Status.SUPERSEDED, None, f"Carried into proposal {row.id}"
        )
    if gated.outcome is GateOutcome.PASSED and evolution.row.auto_approve:
        fitted = replace(gated.candidate, snapshot_id=stored.candidate_snapshot_id)
        why = f"Auto-approve, in an evolution started by {evolution.row.author}"
        decisions.go_live(session, project, row, candidate, fitted, why, None)


def _memory(
    session: Session, project: Project, base: VersionRow, runs_stamp: int
) -> RejectionMemory:
    """The rejections, and the edits that were inconclusive on this base and these runs."""
    memory = proposals.memory(session, project, base.graph)
    for row in stored_proposals.find(
        session, project.id, base_id=base.id, outcome=GateOutcome.INCONCLUSIVE
    ):
        validation = stored_proposals.last_validation(session, row.id)
        if validation and validation.runs_stamp == runs_stamp and row.status is not Status.REJECTED:
            memory.hold_back(row.new_traces)
    return memory


def _statuses(evolution: Evolution) -> list[Status]:
    return [proposal.row.status for proposal in evolution.rounds]
