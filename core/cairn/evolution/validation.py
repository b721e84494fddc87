"""What a validator is, and what it reports."""

from enum import StrEnum
from typing import Protocol

from cairn.evolution.gate import Comparison, Estimate, Verdict
from cairn.guidance.advisor import Advisor
from cairn.values import Value


class Evidence(StrEnum):
    REPLAY = "replay"  # fit to recorded runs
    SIMULATED = "simulated"  # a scripted agent in a sandbox
    LIVE = "live"  # a real agent


class TaskScores(Value):
    task: str  # its key
    base: float
    candidate: float
    name: str = ""  # of an agent's task, which may have no stored run to name it


class MustPass(Value):
    kept: tuple[str, ...] = ()  # by key
    broken: tuple[str, ...] = ()  # by name
    unknown: tuple[str, ...] = ()  # by name: the agent gave no score


class Validation(Value):
    evidence: Evidence
    comparison: Comparison
    base: Estimate
    candidate: Estimate
    tasks: tuple[TaskScores, ...]
    measurable: bool = True  # replay cannot see a change of wording
    missing: tuple[int, int] = (0, 0)  # the base's and the candidate's runs that gave no score
    must_pass: MustPass = MustPass()
    by_published_rule: bool = False

    @property
    def is_incomplete(self) -> bool:
        """Whether missing scores could hide harm, as when the candidate makes the agent hang."""
        excess = self.missing[1] - self.missing[0]
        return bool(self.must_pass.unknown) or excess > max(2, self.comparison.n / 10)

    @property
    def verdict(self) -> Verdict:
        return self.comparison.verdict

    @property
    def helped(self) -> list[TaskScores]:
        return [task for task in self.tasks if task.candidate > task.base]

    @property
    def hurt(self) -> list[TaskScores]:
        return [task for task in self.tasks if task.candidate < task.base]


class Validator(Protocol):
    """Holds the tasks of one held-out split. A task that cannot be scored is left out."""

    @property
    def evidence(self) -> Evidence: ...

    @property
    def margin(self) -> float:
        """How much score a simpler graph may cost."""

    def validate(self, base: Advisor, candidate: Advisor) -> Validation: ...
