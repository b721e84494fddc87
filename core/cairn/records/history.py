"""Who decided what, and why."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum


class Action(StrEnum):
    PROPOSED = "proposed"
    PASSED = "passed"
    INCONCLUSIVE = "inconclusive"
    DOUBTED = "doubted"  # a person's edit that replay scores worse, and so leaves to a reviewer
    APPROVED = "approved"
    REJECTED = "rejected"
    SUPERSEDED = "superseded"
    COMMENTED = "commented"
    LIFTED = "lifted"
    PUBLISHED = "published"
    ROLLED_BACK = "rolled back"
    REFRESHED = "refreshed"
    CONFIGURED = "configured"
    CREATED = "created"
    IMPORTED = "imported"
    CHANGED = "changed"
    DELETED = "deleted"
    STARTED = "started"
    CANCELLED = "cancelled"
    STOPPED = "stopped"
    CONCLUDED = "concluded"  # an experiment, by its verdict
    GRANTED = "granted"
    REVOKED = "revoked"
    RESTORED = "restored"
    DISMISSED = "dismissed"


@dataclass(frozen=True, kw_only=True)
class HistoryEntry:
    id: int
    created_at: datetime
    action: Action
    person: str | None  # None is the gate
    subject: str
    reason: str
    proposal_id: int | None
