"""`cairn audit`"""

import sys

from cairn.cli.shared import Json, ProjectName, desk, show
from cairn.workspace import audit as trail_of


def audit(project: ProjectName, json: Json = False) -> None:
    """Print who changed, approved, rejected or rolled back what, as CSV, oldest first."""
    opened = desk().open(project)
    if json:
        show(trail_of.trail(opened), json, "")
    else:
        sys.stdout.buffer.write(trail_of.as_csv(opened).encode())
