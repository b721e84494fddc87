"""The steps of an evolution. Each reads where it stands from the database, so any can be redone."""

from dataclasses import dataclass, replace

from cairn.evolution.memory import Rejection, RejectionMemory, traces_of
from cairn.evolution.refiner import MOST_RUNS_CITED, Idea, Refiner
from cairn.evolution.round import Outcome, choose_idea, is_worth_carrying
from cairn.evolution.statistical.refiner import StatisticalRefiner
from cairn.graph.model import Graph
from cairn.runs.model import Split
from cairn.store import projects, versions
from cairn.store import proposals as stored_proposals
from cairn.store.database import Session, save
from cairn.store.evolutions import Progress
from cairn.store.proposals import ProposalRow, RejectionRow, Status
from cairn.store.versions import VersionRow
from cairn.text import count
from cairn.workspace import evolutions, proposals, review
from cairn.workspace.evolutions import Evolution
from cairn.workspace.fitting import Bench
from cairn.workspace.gating import Trial
from cairn.workspace.project import Project
from cairn.workspace.proposals import Proposal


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
                proposal.is_waiting and row.outcome is Outcome.PASSED
            ):
                footing = cls(proposal.candidate, passed=proposal)
            elif proposal.is_waiting and row.base_id == footing.base.id and did_no_worse:
                footing = replace(footing, carried=proposal)
        return footing

    @property
    def graph(self) -> Graph:
        return self.carried.candidate.graph if self.carried else self.base.graph

    @property
    def builds_on_id(self) -> int | None:
        last = self.carried or self.passed
        return last.row.id if last else None


def play_round(
    project: Project, evolution_id: int, number: int, refiner: Refiner | None = None
) -> bool:
    """Gather, propose, gate. Gives False if the evolution should go no further."""
    refiner = refiner or StatisticalRefiner()
    while True:  # again only if a reviewer decided something while the round was played
        evolution = evolutions.get(project, evolution_id)
        if not evolution.is_running or len(evolution.rounds) >= number:
            return evolution.is_running
        bench, footing = Bench(project), Footing.of(evolution)
        with project.read() as session:
            memory = _memory(session, project, footing.base, bench.runs_stamp)
            rejections = len(stored_proposals.rejections(session, project.id))
            standing = proposals.memory(session, project, footing.base.graph)
        if footing.carried and standing.repeats(footing.carried.edits, footing.base.graph):
            footing = replace(footing, carried=None)

        _say(project, evolution_id, f"Round {number}: studying the training runs")
        choice = choose_idea(footing.graph, bench.training, refiner, memory)
        if choice.idea is None:
            _say(project, evolution_id, "The refiner found nothing more to propose", choice.repeats)
            return False
        _say(project, evolution_id, f"Round {number}: validating “{choice.idea.title}”")
        base, candidate = bench.fit_version(footing.base), bench.fit(choice.candidate)
        trial = Trial.of(bench.replay(Split.VALIDATION), base, candidate)

        with project.write() as session:
            now = evolutions.load(session, project, evolution_id)
            unchanged = _statuses(now) == _statuses(evolution) and rejections == len(
                stored_proposals.rejections(session, project.id)
            )
            if now.is_running and unchanged:
                now.row.repeats += choice.repeats
                now.row.start_score = now.row.start_score or trial.validation.base
                _record(session, project, now, footing, choice.idea, trial, refiner.name)
                return True


def finish(project: Project, evolution_id: int) -> None:
    """Scores the first and the final version on the test split. That look is counted."""
    evolution = evolutions.get(project, evolution_id)
    if not evolution.is_running:
        return
    _say(project, evolution_id, "Scoring the first and the final version on the test tasks")
    bench = Bench(project)
    first, final = (
        bench.fit_version(v).advisor for v in (evolution.base, Footing.of(evolution).base)
    )
    test = bench.replay(Split.TEST)
    before, after = test.score(first), test.score(final)
    played = len(evolution.rounds)
    with project.write() as session:
        row = evolutions.find_row(session, project, evolution_id)
        if row.progress is Progress.RUNNING:
            row.progress, row.test_before, row.test_after = Progress.FINISHED, before, after
            row.note = f"Finished after {count(played, 'round')}"
            if played < row.rounds:
                row.note += ": the refiner found nothing more to propose"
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
    trial: Trial,
    author: str,
) -> None:
    base, graph = footing.base, trial.candidate.advisor.graph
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
    stored = trial.store(session, save(session, row), base, candidate)
    if trial.outcome is Outcome.REJECTED:
        rejection = Rejection(edits=idea.edits, traces=row.new_traces, by_gate=True)
        save(session, RejectionRow(project_id=project.id, proposal_id=row.id, content=rejection))
        return
    if footing.carried and (trial.outcome is Outcome.PASSED or is_worth_carrying(trial.validation)):
        carried = proposals.find_row(session, project, footing.carried.row.id)
        review.decide(session, carried, Status.SUPERSEDED, None, f"Carried into proposal {row.id}")
    if trial.outcome is Outcome.PASSED and evolution.row.auto_approve:
        fitted = replace(trial.candidate, snapshot_id=stored.candidate_snapshot_id)
        why = f"Auto-approve, in an evolution started by {evolution.row.author}"
        review.go_live(session, project, row, candidate, fitted, why, None)


def _memory(
    session: Session, project: Project, base: VersionRow, runs_stamp: int
) -> RejectionMemory:
    """The rejections, and the edits that were inconclusive on this base and these runs."""
    memory = proposals.memory(session, project, base.graph)
    for row in stored_proposals.find(
        session, project.id, base_id=base.id, outcome=Outcome.INCONCLUSIVE
    ):
        validation = stored_proposals.last_validation(session, row.id)
        if validation and validation.runs_stamp == runs_stamp and row.status is not Status.REJECTED:
            memory.hold_back(row.new_traces)
    return memory


def _statuses(evolution: Evolution) -> list[Status]:
    return [proposal.row.status for proposal in evolution.rounds]


def _say(project: Project, evolution_id: int, note: str, repeats: int = 0) -> None:
    with project.write() as session:
        row = evolutions.find_row(session, project, evolution_id)
        if row.progress is Progress.RUNNING:
            row.note = note
            row.repeats += repeats
