"""`cairn audit`"""

import sys

from cairn.cli.shared import Json, ProjectName, show, user_context
from cairn.workspace.team import audit as state_after


def audit(project: ProjectName, json: Json = False) -> None:
    """Print who changed, approved, rejected or rolled back what, as CSV, oldest first."""
    opened = user_context().open(project)
    if json:
        show(state_after.run_state(opened), json, "")
    else:
        sys.stdout.buffer.write(state_after.as_csv(opened).encode())
