"""`cairn backup` and `cairn restore`"""

from pathlib import Path
from typing import Annotated

import typer

from cairn.cli.shared import Json, TrustModels, show, tell, user_context
from cairn.errors import CairnError
from cairn.text import count
from cairn.workspace.team import backups, models


def back_up(file: Path, json: Json = False) -> None:
    """Copy every project to one new file. Safe while Cairn is serving."""
    backups.back_up(user_context(), file)
    show({"file": str(file), "bytes": file.stat().st_size}, json, f"Backed up to {file}.")


def restore(
    file: Path,
    replace: Annotated[
        bool, typer.Option("--replace", help="Needed if the database holds projects.")
    ] = False,
    trust_models: TrustModels = False,
    json: Json = False,
) -> None:
    """Make the database what a backup holds. Safe while Cairn is serving."""
    if (held := user_context().names()) and not replace:
        raise CairnError(
            f"This would replace the {count(len(held), 'project')} in the database. To do so, add "
            "--replace. To take one project out of a backup, use `cairn projects import`."
        )
    safety = backups.restore(user_context(), file, trust_models=trust_models)
    names = user_context().names()
    for name in names:
        for sentence in models.unconfirmed(user_context().open(name)):
            tell(sentence)
    lines = [f"Restored {count(len(names), 'project')}."]
    lines += [f"What was replaced is in {safety}."] if safety else []
    show({"projects": names, "replaced": safety}, json, lines)
