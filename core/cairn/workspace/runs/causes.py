"""Why a project's runs fail, and the proposal that a cause leads to.

The list reads held-out runs too, since teams have few and a list changes nothing. A proposal is
made only of what training runs show by themselves.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from threading import Lock

from cairn.analysis.causes.finding import Cause, find_causes, likeliest, sentence_of
from cairn.analysis.causes.patterns import Kind
from cairn.analysis.stage_mapper import StageMapper
from cairn.errors import CairnError
from cairn.evolution.by_model import explanation
from cairn.evolution.refiner import cite
from cairn.evolution.remedies import with_remedy
from cairn.models.choice import Role
from cairn.records.versions import Version
from cairn.runs.model import Run, Split
from cairn.runs.rates import Rate
from cairn.runs.splits import Sample
from cairn.store import run_search, runs
from cairn.store.run_search import Ending, RunFilter
from cairn.text import count, shorten
from cairn.values import Value
from cairn.workspace.graphs import live
from cairn.workspace.project import Project
from cairn.workspace.review import proposing
from cairn.workspace.review.proposing import Submitted
from cairn.workspace.runs.run_analysis import RunSelection
from cairn.workspace.team import models
from cairn.workspace.team.rights import Right

ALL_SPLITS = RunSelection(held_out=True)
_FEWEST_TO_LAG = 300
_MOST_UNREAD = 0.02  # of the runs, before a page searches again
_ERROR_RATE_OF_A_PROPOSAL = 0.5  # training runs are fewer, and the gate is still to come


class CauseReport(Value):
    """A failed run is in the `runs` of at most one cause."""

    sentence: str
    runs: list[int]  # the numbers of its failed runs, latest first
    steps: list[int]  # the deciding step of each, from 1
    kind: Kind
    evidence: str
    accounts_for: int  # the failures beyond what comparable runs would have had
    failed: Rate
    otherwise: Rate
    node: str | None  # of the live graph
    also: list[str]  # other ways to describe the same runs


@dataclass(frozen=True)
class Diagnosis:
    project: Project
    scope: RunSelection
    sample: Sample
    version: Version | None
    stage_mapper: StageMapper  # its graph has a node for every step of the runs
    causes: list[Cause]

    def __str__(self) -> str:
        read = self.sample.runs
        which = count(len(read), "run" if self.scope.held_out else "training run")
        if len(read) == self.scope.latest:
            which += f" up to run {read[-1].number}"
        labelled = sum(run.model_labelled for run in read)
        return (
            f"From the {which} with an outcome{', held-out ones included' * self.scope.held_out}."
            + f" Model-labelled: {count(labelled, 'outcome')}." * bool(labelled)
        )

    @property
    def failed(self) -> Rate:
        return Rate.among(not self.sample.succeeded(run) for run in self.sample.runs)

    @property
    def summary(self) -> str:
        failed = self.failed
        if not failed.of:
            return "No run has an outcome yet."
        if not failed.hits:
            return "No run has failed."
        if failed.hits == failed.of:
            return "Every run failed, so there is no successful one to compare them with."
        if not self.causes:
            return f"{failed} failed. Nothing sets them apart from like runs by more than chance."
        explained = sum(len(cause.examples) for cause in self.causes)
        return f"{failed} failed, and {explained:,} of those show a cause."

    @property
    def reports(self) -> list[CauseReport]:
        return [
            CauseReport(
                sentence=cause.sentence,
                runs=[run.number or 0 for run, _ in cause.examples],
                steps=[at + 1 for _, at in cause.examples],
                kind=cause.pattern.kind,
                evidence=cause.evidence,
                accounts_for=round(cause.excess),
                failed=cause.failed,
                otherwise=cause.otherwise,
                node=self.live_node(cause.node),
                also=[*map(sentence_of, cause.merged)],
            )
            for cause in self.causes
        ]

    def live_node(self, *nodes: str) -> str | None:
        """The first that the live graph has."""
        known = self.version.graph.node_by_id if self.version else {}
        return next((node for node in nodes if node in known), None)

    def of_run(self, run: Run) -> tuple[Cause, int] | None:
        """A failed run's likeliest cause, and the index of the deciding step."""
        return likeliest(self.causes, run, self.stage_mapper.graph)


@dataclass(frozen=True)
class _Kept:
    diagnosis: Diagnosis
    basis: object  # all else that it depends on
    states: dict[int, object]  # of its runs, by number
    runs_stamp: int  # at which those were the latest


def diagnose(
    project: Project, scope: RunSelection = ALL_SPLITS, *, may_lag: bool = False
) -> Diagnosis:
    """A busy agent adds runs between two clicks, so a page's answer may lag by a few."""
    project.require(Right.READ)
    with _lock(project, scope):  # a second click waits for the first search, and does not repeat it
        return _diagnose(project, scope, may_lag)


def _diagnose(project: Project, scope: RunSelection, may_lag: bool) -> Diagnosis:
    row, place = project.state(), _place(project, scope)
    mark = row.settings.success_mark
    with project.read() as session:
        basis = live.version_id(session, project), mark, row.deletion_stamp
        kept = place[0] if place[0] and place[0].basis == basis else None
        if kept and kept.runs_stamp == row.runs_stamp:
            return kept.diagnosis
        split = None if scope.held_out else Split.TRAIN
        filters = (RunFilter(split=split, ending=e) for e in (Ending.SUCCEEDED, Ending.FAILED))
        both = (
            run_search.numbers(session, project.id, mark, f, limit=scope.latest) for f in filters
        )
        numbers = sorted(number for each in both for number in each)[-scope.latest :]
        states = run_search.states(session, project.id, numbers)
        if kept and kept.states == states:
            place[0] = replace(kept, runs_stamp=row.runs_stamp)
            return kept.diagnosis
        if kept and may_lag and _only_gains_a_few(kept.states, states):
            return kept.diagnosis
        read = sorted(runs.by_numbers(session, project.id, numbers), key=lambda r: r.number or 0)
    version, sample = live.version(project), Sample(read, mark)
    mapper = StageMapper(version.graph if version else None, read)
    found = Diagnosis(project, scope, sample, version, mapper, find_causes(sample, mapper.graph))
    place[0] = _Kept(found, basis, states, row.runs_stamp)
    return found


def _only_gains_a_few(old: dict[int, object], new: dict[int, object]) -> bool:
    oldest = min(new, default=0)
    is_unchanged = all(new.get(number) == old[number] for number in old if number >= oldest)
    is_large = len(old) >= _FEWEST_TO_LAG
    return is_large and is_unchanged and len(new.keys() - old.keys()) <= _MOST_UNREAD * len(old)


@lru_cache(maxsize=64)
def _lock(_project: Project, _scope: RunSelection) -> Lock:
    return Lock()


@lru_cache(maxsize=4)
def _place(_project: Project, _scope: RunSelection) -> list[_Kept | None]:
    return [None]


def propose(seen: Diagnosis, cause: Cause) -> Submitted:
    """The edit, its counts and its runs all come from a search of the training runs alone."""
    project = seen.project
    project.require(Right.EDIT)
    base = live.required_version(project)
    training = diagnose(project, replace(seen.scope, held_out=False))
    found = training.causes
    if not any(map(cause.is_like, found)):
        found = find_causes(training.sample, training.stage_mapper.graph, _ERROR_RATE_OF_A_PROPOSAL)
    if (own := next(filter(cause.is_like, found), None)) is None:
        raise CairnError(
            "The training runs alone do not show this cause yet, and the gate cannot test an edit "
            "on the held-out runs that inspired it. Add runs, or make the change in the Editor."
        )
    return proposing.propose(
        project,
        with_remedy(base.graph, training.stage_mapper, own),
        shorten(f"Fix: {own.pattern.clause.replace('they', 'runs', 1)}", 120),
        f"{own.sentence} {own.evidence} {training}",
        base=base,
        runs=cite(run for run, _ in own.examples),
    )


def explain(seen: Diagnosis, cause: Cause) -> str:
    """In the refiner model's words, which are shown and never stored."""
    seen.project.require(Right.EDIT)
    return explanation.explain(
        models.required_model(seen.project, Role.REFINER), cause, seen.sample
    )
