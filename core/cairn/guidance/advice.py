"""What an agent is told at one step."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class NextStep:
    tool: str | None  # None means finish
    node: str | None
    label: str
    score: float
    reasons: dict[str, float] = field(default_factory=dict)  # the terms that add up to the score
    conditions: tuple[str, ...] = ()
    guidance: tuple[str, ...] = ()
    pitfalls: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()  # prerequisites that are not yet done


@dataclass(frozen=True)
class Advice:
    text: str  # for the prompt; empty if the graph has nothing to say
    node: str | None
    next: tuple[NextStep, ...]  # best first
    confidence: float  # in the position, from 0 to 1
