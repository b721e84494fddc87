"""How a project's webhook is doing. Nothing here is a secret."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum


class DeliveryState(StrEnum):
    WAITING = "waiting"
    DELIVERED = "delivered"
    FAILED = "failed"


@dataclass(frozen=True, kw_only=True)
class Delivery:
    type: str
    state: DeliveryState
    tries: int
    tried_at: datetime
    problem: str

    def __str__(self) -> str:
        if self.state is DeliveryState.DELIVERED:
            return "Delivered."
        again = " It will be tried again." * (self.state is DeliveryState.WAITING)
        return f"Not delivered. {self.problem}{again}"


@dataclass(frozen=True, kw_only=True)
class WebhookState:
    host: str
    is_gone: bool
    waiting: int
    last_delivery: Delivery | None
    has_worker: bool  # whether any process is there to send
