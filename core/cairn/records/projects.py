"""A project's settings and counters."""

from dataclasses import dataclass
from datetime import datetime

from pydantic import Field

from cairn.guidance.settings import GuideSettings
from cairn.models.choice import Embedding, ModelChoice, Role
from cairn.values import Value


class ProjectSettings(Value):
    success_mark: float = Field(default=1.0, gt=0, le=1)
    auto_approve: bool = False  # takes passed proposals only
    second_person: bool = False  # nobody approves what they wrote
    dropped_fields: tuple[str, ...] = ()  # of every run, before it is stored
    guide: GuideSettings = GuideSettings()
    embedding: Embedding = Embedding.HASHED
    models: dict[Role, ModelChoice] = Field(default_factory=dict)
    # Those that came in a file. Nothing calls them.
    unconfirmed_models: dict[Role, ModelChoice] = Field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class ProjectState:
    created_at: datetime
    settings: ProjectSettings
    runs_stamp: int
    deletion_stamp: int
    validation_uses: int
    test_looks: int
