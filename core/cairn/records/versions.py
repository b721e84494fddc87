"""A version of a graph. It never changes."""

from dataclasses import dataclass
from datetime import datetime

from cairn.graph.model import Graph


@dataclass(frozen=True, kw_only=True)
class Version:
    id: int
    project_id: int
    number: int  # within its project
    parent_id: int | None
    author: str
    reason: str
    created_at: datetime
    graph: Graph
