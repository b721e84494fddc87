"""`cairn versions`"""

from cairn.cli.review import Reason
from cairn.cli.shared import Json, ProjectName, group, show, user_context
from cairn.graph.edits import diff
from cairn.graph.sentences import describe
from cairn.workspace import reports
from cairn.workspace.graphs import versions

app = group("Browse, compare and roll back versions.")


@app.command("list")
def list_versions(project: ProjectName, json: Json = False) -> None:
    """List every version, newest first."""
    found = reports.of_versions(user_context().open(project))
    lines = [f"{v['number']} ({v['standing']}) {v['author']}: {v['reason']}" for v in found]
    show(found, json, lines or "There are no versions yet.")


@app.command("diff")
def compare(project: ProjectName, first: int, second: int, json: Json = False) -> None:
    """Show the edits that turn one version into another."""
    opened = user_context().open(project)
    before, after = (versions.get(opened, number).graph for number in (first, second))
    sentences = [describe(edit, before, after) for edit in diff(before, after)]
    show(sentences, json, sentences or "They are the same.")


@app.command()
def rollback(project: ProjectName, number: int, reason: Reason = "", json: Json = False) -> None:
    """Make a version live again, with a reason."""
    versions.roll_back(user_context().open(project), number, reason)
    show({"live": number}, json, f"Version {number} is live.")
