"""The kinds of evidence, and what each can and cannot show."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from cairn.graph.edits import Edit, is_wording


class Evidence(StrEnum):
    REPLAY = "replay"
    SIMULATED = "simulated"
    LIVE = "live"
    PRODUCTION = "production"
    SIMULATED_TRAFFIC = "simulated traffic"  # the tour's

    @property
    def kind(self) -> "EvidenceKind":
        return _KINDS[self]


@dataclass(frozen=True)
class EvidenceKind:
    meaning: str
    score: str  # what its scores of a single graph are called
    is_controlled: bool  # whether Cairn chose who got which advice, so no common cause can hide
    reads_wording: bool
    margin: float  # how much a simpler graph may cost
    is_held_out: bool = True  # whether it reads the validation tasks, and not real traffic

    def can_judge(self, edits: Sequence[Edit]) -> bool:
        return self.reads_wording or not all(map(is_wording, edits))


_ON_TRAFFIC = EvidenceKind(
    "Production: real runs got one graph or the other, by chance.",
    score="score",
    is_controlled=True,
    reads_wording=True,
    margin=0.03,
    is_held_out=False,
)
_KINDS = {
    Evidence.REPLAY: EvidenceKind(
        "Replay reads held-out logs. Effect compares how like runs ended that went one way or the "
        "other. Fit is how high the advice ranks what good runs did, and says nothing of outcomes.",
        score="fit",
        is_controlled=False,
        reads_wording=False,
        margin=0.03,
    ),
    Evidence.SIMULATED: EvidenceKind(
        "Simulated: a scripted agent in a sandbox, not a real one.",
        score="score",
        is_controlled=True,
        reads_wording=False,
        margin=0.05,
    ),
    Evidence.LIVE: EvidenceKind(
        "Live: the agent ran each task under both graphs.",
        score="score",
        is_controlled=True,
        reads_wording=True,
        margin=0.05,
    ),
    Evidence.PRODUCTION: _ON_TRAFFIC,
    Evidence.SIMULATED_TRAFFIC: replace(
        _ON_TRAFFIC, meaning="Simulated traffic: an experiment on a scripted agent's runs."
    ),
}
