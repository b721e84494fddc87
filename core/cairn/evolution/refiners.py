"""The refiners, and what each needs."""

from collections.abc import Callable
from dataclasses import dataclass

from cairn.evolution.by_model.refiner import ModelRefiner
from cairn.evolution.plan import BATCHES_A_ROUND, REPLIES_A_ROUND, RefinerKind
from cairn.evolution.refiner import Refiner, Replies
from cairn.evolution.statistical.refiner import StatisticalRefiner
from cairn.gate.evidence import Evidence
from cairn.models.chat import ChatModel


@dataclass(frozen=True)
class RefinerContext:
    evidence: Evidence
    model: Callable[[], ChatModel]
    before_asking: Callable[[], None]
    after_asking: Callable[[Replies], None]


@dataclass(frozen=True)
class RefinerEntry:
    label: str
    replies_a_round: int  # of a model, at most
    batches_a_round: int  # of fresh runs, at most
    build: Callable[[RefinerContext], Refiner]


REFINERS = {
    RefinerKind.STATISTICAL: RefinerEntry(
        "Statistics",
        replies_a_round=0,
        batches_a_round=BATCHES_A_ROUND,
        build=lambda context: StatisticalRefiner(
            context.evidence.kind.is_controlled,
            with_rules=context.evidence is not Evidence.SIMULATED,  # a script reads no warnings
        ),
    ),
    RefinerKind.MODEL: RefinerEntry(
        "A model",
        replies_a_round=REPLIES_A_ROUND,
        batches_a_round=1,  # it sees only a few runs, so more would not help it to an idea
        build=lambda c: ModelRefiner(c.model(), c.before_asking, c.after_asking),
    ),
}
