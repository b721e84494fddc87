"""A project's members and its API tokens."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum


class TeamRole(StrEnum):
    AGENT = "agent"  # only a token has it
    VIEWER = "viewer"
    EXPERT = "expert"
    REVIEWER = "reviewer"
    ADMIN = "admin"


@dataclass(frozen=True, kw_only=True)
class TeamMember:
    id: int
    address: str  # in lower case; "*@example.com" stands for a whole domain
    role: TeamRole


@dataclass(frozen=True, kw_only=True)
class TokenInfo:
    """All but the token itself, which is never stored."""

    id: int
    created_at: datetime
    name: str
    role: TeamRole
    digest: str
    issuer: str
    revoked_at: datetime | None
