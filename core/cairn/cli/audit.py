"""`cairn audit`"""

import sys

from cairn.cli.shared import Json, ProjectName, show, user_context
from cairn.workspace.team import audit as audit_log


def audit(project: ProjectName, json: Json = False) -> None:
    """Print who changed, approved, rejected or rolled back what, as CSV, oldest first."""
    opened = user_context().open(project)
    if json:
        show(audit_log.entries(opened), json, "")
    else:
        sys.stdout.buffer.write(audit_log.as_csv(opened).encode())
