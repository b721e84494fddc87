"""A proposal, without its graphs and its validation."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from cairn.gate.decision import GateOutcome
from cairn.graph.edits import Edit


class Status(StrEnum):
    WAITING = "waiting"
    APPROVED = "approved"
    REJECTED = "rejected"
    SUPERSEDED = "superseded"


@dataclass(frozen=True, kw_only=True)
class ProposalSummary:
    id: int
    created_at: datetime
    base_id: int
    candidate_id: int
    author: str
    title: str
    rationale: str
    runs: tuple[int, ...]
    status: Status
    outcome: GateOutcome | None  # None until it is gated
    evolution_id: int | None
    round: int | None
    builds_on_id: int | None
    combines: tuple[int, ...]
    writers: tuple[str, ...]
    refiner_edits: tuple[Edit, ...]
    replaced_by_id: int | None
