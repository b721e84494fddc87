"""A project's whole history, for an auditor."""

from typing import Any

from cairn.formats.tables import write_csv
from cairn.store import history
from cairn.workspace.project import Project

_COLUMNS = ("time", "person", "action", "subject", "reason", "proposal")


def entries(project: Project) -> list[dict[str, Any]]:
    """Oldest first. No person means the gate."""
    with project.read() as session:
        found = history.find(session, project.id)
    rows = (
        (e.created_at.isoformat(), e.person, e.action, e.subject, e.reason, e.proposal_id)
        for e in reversed(found)
    )
    return [dict(zip(_COLUMNS, row, strict=True)) for row in rows]


def as_csv(project: Project) -> str:
    named = (entry | {"person": entry["person"] or "The gate"} for entry in entries(project))
    return write_csv([_COLUMNS, *([str(cell or "") for cell in e.values()] for e in named)])
