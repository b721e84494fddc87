"""What training runs say about one version of a graph, as plain JSON."""

from collections.abc import Iterable
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import Field, field_validator

from cairn.graph.model import EdgeKey
from cairn.guidance.cues import WORD_KINDS, word_code, word_cue
from cairn.guidance.effects import Effect
from cairn.guidance.familiarity import Familiarity
from cairn.guidance.faults import Recovery
from cairn.guidance.settings import GuideSettings, Preplay
from cairn.guidance.users_steps import UsersSteps
from cairn.models.embedder import HashedEmbedder, Vector, unit
from cairn.plain_words import PLAIN_WORDS
from cairn.runs.recall import RunBrief
from cairn.text import words
from cairn.values import Value


class Reliability(Value):
    """The record of one edge over the scored training runs that took it, each counted once."""

    edge: EdgeKey
    trials: int
    reward: float
    tasks: tuple[float, ...]  # the reward-weighted sum of the embeddings of their shared words

    @cached_property
    def direction(self) -> Vector:
        return unit(np.array(self.tasks))

    def success_rate(self, usual: float) -> float:
        """Smoothed towards the usual rate, so that one lucky run proves little."""
        return (self.reward + 2 * usual) / (self.trials + 2)


class PastPath(Value):
    """What preplay needs of a run. It holds no text."""

    words: tuple[int, ...]  # the codes of its task's shared words
    path: tuple[str, ...]
    succeeded: bool | None

    @classmethod
    def of(cls, brief: RunBrief, shared_words: Iterable[str]) -> Self:
        codes = tuple(sorted(set(map(word_code, shared_words))))
        return cls(words=codes, path=brief.path, succeeded=brief.succeeded)


class Snapshot(Value):
    embedder: str = HashedEmbedder.name
    runs: int = 0
    usual_reward: float = 0.5
    records: tuple[Reliability, ...] = ()
    weights: dict[str, dict[str, float]] = Field(default_factory=dict)  # by cue, then option key
    mention_weights: dict[str, float] = Field(default_factory=dict)  # by where a step is named
    effects: tuple[Effect, ...] | None = None  # None in one that was fitted without them
    tools: dict[str, str] = Field(default_factory=dict)  # by node: its tool as runs spell it
    users_steps: UsersSteps = UsersSteps()
    # By node: the steps that nearly all good runs had done when they first took it.
    forerunners: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    recoveries: tuple[Recovery, ...] = ()
    familiarity: Familiarity | None = None  # None if too few runs say
    briefs: tuple[RunBrief, ...] = ()  # to recall
    past_paths: tuple[PastPath, ...] | None = None  # None in one that was fitted without them
    quotations: tuple[str, ...] = ()  # in the graph's pitfalls, that its runs show to be general

    @field_validator("weights")
    @classmethod
    def _hash_words(cls, weights: dict[str, dict[str, float]]) -> dict[str, dict[str, float]]:
        """Release 0.1 stored the words themselves."""
        hashed = {}
        for cue, row in weights.items():
            kind, _, word = cue.partition(":")
            hashed[word_cue(kind, word) if kind in WORD_KINDS and word[:1] != "#" else cue] = row
        return hashed

    @cached_property
    def paths(self) -> tuple[PastPath, ...]:
        if self.past_paths is not None:
            return self.past_paths
        return tuple(PastPath.of(b, PLAIN_WORDS.intersection(words(b.task))) for b in self.briefs)

    def used_by(self, settings: GuideSettings) -> "Snapshot":
        """Less all that advice under these settings does not read."""
        learned = self if settings.reliability else Snapshot()
        records = learned.records
        if self.past_paths is None:  # then its sums are of whole tasks
            records = tuple(record.model_copy(update={"tasks": ()}) for record in records)
        return Snapshot(
            embedder=self.embedder,
            runs=self.runs,
            usual_reward=self.usual_reward,
            records=records,
            weights=learned.weights,
            mention_weights=learned.mention_weights,
            effects=learned.effects and tuple(each for each in learned.effects if each.is_clear),
            tools=self.tools,
            users_steps=self.users_steps,
            forerunners=learned.forerunners,
            recoveries=learned.recoveries,
            familiarity=learned.familiarity,
            briefs=self.briefs if settings.recall else (),
            past_paths=() if settings.preplay is Preplay.OFF else learned.paths,
            quotations=self.quotations,
        )
