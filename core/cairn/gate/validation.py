"""What a validation reports. Outcomes and fit are never mixed."""

from typing import Self

from cairn.gate.evidence import Evidence
from cairn.gate.replay_rules import RuleTrial
from cairn.gate.statistics import Comparison, Estimate, Verdict, compare_all, estimate
from cairn.guidance.effects import Counts
from cairn.values import Value


class TaskScores(Value):
    task: str  # its key
    base: float
    candidate: float
    name: str = ""  # of an agent's task, which may have no stored run to name it


class MustPass(Value):
    kept: tuple[str, ...] = ()  # by key
    broken: tuple[str, ...] = ()  # by name
    unknown: tuple[str, ...] = ()  # by name: the agent gave no score


class Difference(Value):
    """A place where the first suggestions differ, and how the runs ended that took each."""

    place: str
    candidate: str  # the name of its step; empty if it has no advice here
    base: str
    counts: Counts  # with the candidate's step, and without


class Validation(Value):
    evidence: Evidence
    comparison: Comparison  # of outcomes
    measurable: bool = True  # whether the comparison says anything
    abstained: bool = False  # since this evidence cannot judge such edits
    # Each graph's own score: outcomes where an agent ran, and fit on replay.
    base: Estimate
    candidate: Estimate
    tasks: tuple[TaskScores, ...]

    fit: Comparison | None = None  # only on replay, as are the next four
    differing: int | None = None  # tasks in which a first suggestion differs
    differences: tuple[Difference, ...] = ()  # the weightiest of those that could be measured
    may_harm: bool = False  # the runs speak against it, or leave room for a large loss
    rules: RuleTrial | None = None  # if it changes what rules check

    missing: tuple[int, int] = (0, 0)  # the base's and the candidate's runs that gave no score
    model_labelled: int = 0  # of the outcomes that it read
    must_pass: MustPass = MustPass()
    by_published_rule: bool = False

    @classmethod
    def abstention(cls, evidence: Evidence) -> Self:
        return cls(
            evidence=evidence,
            comparison=compare_all([]),
            measurable=False,
            abstained=True,
            base=estimate([]),
            candidate=estimate([]),
            tasks=(),
        )

    @property
    def is_incomplete(self) -> bool:
        """Whether missing scores could hide harm, as when the candidate makes the agent hang."""
        if not self.evidence.kind.is_held_out:
            return False  # an experiment's arms differ in size, and its verdict allows for them
        excess = self.missing[1] - self.missing[0]
        return bool(self.must_pass.unknown) or excess > max(2, self.comparison.n / 10)

    @property
    def verdict(self) -> Verdict:
        return self.comparison.verdict

    @property
    def scored_higher(self) -> list[TaskScores]:
        return [task for task in self.tasks if task.candidate > task.base]

    @property
    def scored_lower(self) -> list[TaskScores]:
        return [task for task in self.tasks if task.candidate < task.base]
