"""Backs up and restores a database, and moves a project from one to another."""

from pathlib import Path

from cairn.errors import CairnError
from cairn.records.history import Action
from cairn.store import copies, model_servers, projects, transfer
from cairn.text import listed
from cairn.workspace.graphs import live
from cairn.workspace.project import Project, UserContext, checked_name
from cairn.workspace.team.rights import Right


def back_up(user_context: UserContext, path: Path) -> None:
    """Of one moment, and no writer waits for it."""
    user_context.require_all("back it up")
    with user_context.database.read() as session:
        copies.write(session.connection(), path)


def restore(user_context: UserContext, path: Path, *, trust_models: bool = False) -> Path | None:
    """In one transaction. Gives the backup of what was replaced, if there was anything.

    A model server that was given up since must not get its successor's key. An empty database
    has given up none, and comes back whole.
    """
    user_context.require_all("restore it")
    safety = copies.safety_path(user_context.database.url, "before-restore")
    with copies.read(path) as source, user_context.database.write() as session:
        known, is_empty = model_servers.in_use(session), not projects.every(session)
        transfer.replace_all(session, source, safety)
        for row in projects.every(session):
            if not trust_models and not is_empty:
                model_servers.hold_back(session, row, known)
            user_context.find_or_create(session, row.name).log(
                session, Action.RESTORED, "Database", f"From {path.name}"
            )
    for name in user_context.names():  # a deletion may have emptied the backup's snapshots
        live.replace_outdated_snapshots(user_context.open(name))
    return safety if safety.exists() else None


def export_project(project: Project, path: Path) -> None:
    project.require(Right.ADMINISTER)
    with project.read() as session:
        copies.write(session.connection(), path, project.id)


def import_project(
    user_context: UserContext,
    path: Path,
    only: str = "",
    name: str = "",
    *,
    trust_models: bool = False,
) -> Project:
    """`only` picks one project out of a backup, and `name` renames it."""
    user_context.require_all("import projects")
    with copies.read(path) as source:
        held = transfer.project_names(source)
        chosen = only or (next(iter(held)) if len(held) == 1 else "")
        if chosen not in held:
            choice = listed(f"“{each}”" for each in held) or "no project"
            raise CairnError(f"{path.name} holds {choice}. Name one with --only.")
        name = checked_name(name or chosen)
        with user_context.database.write() as session:
            known = model_servers.in_use(session)
            shifts = transfer.add_project(session, source, held[chosen], name)
            moved = [
                f"{kind} numbers by {shifts[kind]:,}"
                for kind in ("proposal", "run", "evolution")
                if shifts[kind]
            ]
            note = f". This raised {listed(moved)}; earlier entries cite the old ones" * bool(moved)
            project = user_context.find_or_create(session, name)
            if not trust_models:
                model_servers.hold_back(session, projects.get(session, project.id), known)
            project.log(session, Action.IMPORTED, "Project", f"From {path.name}{note}")
    live.replace_outdated_snapshots(project)
    return project
