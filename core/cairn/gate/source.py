"""What the gate needs from one kind of evidence. A new kind implements this, and nothing else."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from cairn.gate.evidence import Evidence
from cairn.gate.validation import MustPass, Validation
from cairn.guidance.advisor import Advisor
from cairn.guidance.guide import LoadedVersion
from cairn.runs.model import Split
from cairn.text import count
from cairn.values import Value

FEWEST_TASKS = {Split.VALIDATION: 3, Split.TEST: 2}


@dataclass(frozen=True)
class Readiness:
    evidence: Evidence
    tasks: Mapping[Split, int]  # those that can be scored
    lack: str = ""  # what is still needed; empty if nothing
    power: str = ""  # what gain those tasks can show
    shortfall: str = ""  # if the budget is too small: why, and what would fit

    @property
    def obstacle(self) -> str:
        return self.lack or self.shortfall

    def __str__(self) -> str:
        return self.obstacle or self.power


class Cost(Value):
    """The most, which early stops usually keep far off."""

    runs: int
    model_calls: int | None  # None if only the agent knows

    def __str__(self) -> str:
        if not self.runs and not self.model_calls:
            return "It costs no agent runs and no model calls."
        runs = f"It costs at most {count(self.runs, 'run')}"
        if self.model_calls is None:
            return f"{runs}, and the model calls that your agent makes in them."
        return f"{runs} and {count(self.model_calls, 'model call')}."


class EvidenceSource(Protocol):
    """Which edits it can judge, and how far it is trusted, stands in its `Evidence.kind`.

    Where `rounds` is 0, the question is about one validation outside of any evolution. The same
    `seed_key` gives the same runs, which are then not paid for twice.
    """

    @property
    def evidence(self) -> Evidence: ...

    @property
    def gathers(self) -> bool:
        """Whether it can make fresh training runs, and run must-pass tasks."""

    def readiness(self, rounds: int) -> Readiness: ...

    def cost(self, rounds: int) -> Cost: ...

    def gather(self, version: Callable[[], LoadedVersion], seed_key: str) -> None:
        """Raises `OverBudgetError` beforehand if what is left cannot pay for a round."""

    def validate(
        self, base: Advisor, candidate: Advisor, seed_key: str, error_rate: float
    ) -> Validation: ...

    def test(self, before: Advisor, after: Advisor, seed_key: str) -> Validation:
        """On all the test tasks, never to choose between versions."""

    def check_must_pass(self, base: Advisor, candidate: Advisor, seed_key: str) -> MustPass: ...
