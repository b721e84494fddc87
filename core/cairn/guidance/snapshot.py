"""What training runs say about one version of a graph, as plain JSON."""

from functools import cached_property

import numpy as np
from pydantic import Field

from cairn.graph.model import EdgeKey
from cairn.guidance.effects import Effect
from cairn.models.embedder import HashedEmbedder, Vector, unit
from cairn.runs.recall import RunBrief
from cairn.values import Value


class Reliability(Value):
    """The record of one edge over the scored training runs that took it, each counted once."""

    edge: EdgeKey
    trials: int
    reward: float
    tasks: tuple[float, ...]  # the reward-weighted sum of their tasks' embeddings

    @cached_property
    def direction(self) -> Vector:
        return unit(np.array(self.tasks))

    def success_rate(self, usual: float) -> float:
        """Smoothed towards the usual rate, so that one lucky run proves little."""
        return (self.reward + 2 * usual) / (self.trials + 2)


class Snapshot(Value):
    embedder: str = HashedEmbedder.name
    runs: int = 0
    usual_reward: float = 0.5
    records: tuple[Reliability, ...] = ()
    weights: dict[str, dict[str, float]] = Field(default_factory=dict)  # by cue, then option key
    effects: tuple[Effect, ...] | None = None  # None in one that was fitted without them
    tools: dict[str, str] = Field(default_factory=dict)  # by node: its tool as runs spell it
    briefs: tuple[RunBrief, ...] = ()  # to recall
