"""The model servers that projects name. One that a file brings gets no key and no text unasked."""

from sqlmodel import Session, select

from cairn.models.choice import Role
from cairn.models.embedders import UnconfirmedEmbedder, server_of
from cairn.store import projects
from cairn.store.projects import ProjectRow
from cairn.store.versions import SnapshotRow

Servers = set[tuple[Role, str]]  # a role may have a key of its own


def in_use(session: Session) -> Servers:
    rows = projects.every(session)
    return {(role, choice.url) for row in rows for role, choice in row.settings.models.items()}


def hold_back(session: Session, project: ProjectRow, known: Servers) -> None:
    """Sets aside the project's other servers, until an admin chooses them."""
    settings = project.settings
    held = {role: c for role, c in settings.models.items() if (role, c.url) not in known}
    kept = {role: choice for role, choice in settings.models.items() if role not in held}
    project.settings = settings.model_copy(
        update={"models": kept, "unconfirmed_models": settings.unconfirmed_models | held}
    )
    project.runs_stamp += Role.EMBEDDER in held
    for number in session.exec(select(SnapshotRow.id).filter_by(project_id=project.id)).all():
        row = session.get_one(SnapshotRow, number)
        name = row.content.embedder
        if (url := server_of(name)) and (Role.EMBEDDER, url) not in known:
            renamed = f"{UnconfirmedEmbedder.PREFIX}{name}"
            row.content = row.content.model_copy(update={"embedder": renamed})
