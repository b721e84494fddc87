"""What an agent is told at one step."""

from dataclasses import dataclass, field

from cairn.runs.actors import AGENT
from cairn.runs.recall import RunBrief


@dataclass(frozen=True)
class NextStep:
    tool: str | None  # None means finish
    node: str | None
    label: str
    score: float = 0.0
    reasons: dict[str, float] = field(default_factory=dict)  # the terms that add up to the score
    conditions: tuple[str, ...] = ()
    guidance: tuple[str, ...] = ()
    pitfalls: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()  # prerequisites that are not yet done
    evidence: tuple[str, ...] = ()  # how comparable runs ended, where that decides its rank
    actor: str = AGENT  # "user" for a step that the agent must ask for
    title: str = ""  # how the advice names it, if not by its label


FINISHING = NextStep(None, None, "Finish")


@dataclass(frozen=True)
class Advice:
    text: str  # for the prompt; empty if the graph has nothing to say
    node: str | None
    next: tuple[NextStep, ...]  # best first
    confidence: float  # in the position, from 0 to 1
    plan: tuple[NextStep, ...] = ()  # the whole path suggested before the run
    recalled: tuple[RunBrief, ...] = ()
    model_error: str = ""  # why this run last had to do without a model that it was meant to use
    unfamiliar: bool = False  # the task is unlike the runs learned from, so fewer steps are named


@dataclass(frozen=True)
class Permission:
    """True if the call may go ahead. If not, the reason is worded for the agent."""

    allowed: bool
    reason: str = ""
    warnings: list[str] = field(default_factory=list)  # a sentence for each rule that it breaks

    def __bool__(self) -> bool:
        return self.allowed
