import json

from cairn.formats.files import File
from cairn.formats.runs.catalog import read_runs
from cairn.runs.model import Run

PAIRED_STEPS = {"patients.csv": 2721, "reviewing.xes": 2278}  # their rows that say "complete"
# The manifest counts observations of the type TOOL, and these frameworks give theirs another.
OTHER_STEPS = {"koog-2025-08-26.trace.json": 2, "langgraph-python-2025-08-22.trace.json": 1}


def test_every_log_gives_the_counts_of_its_manifest(corpus):
    manifest = json.loads((corpus / "manifest.json").read_text("utf-8"))
    manifest += json.loads((corpus / "new" / "manifest.json").read_text("utf-8"))
    logs = [entry for entry in manifest if "traces/" in entry["path"]]
    assert len(logs) > 25
    for entry in logs:
        path, expected = corpus / entry["path"], entry["expected"]
        expected["steps"] = (PAIRED_STEPS | OTHER_STEPS).get(path.name, expected.get("steps"))
        found = list(read_runs(File.of(path.name, path.read_bytes())))
        assert all(isinstance(run, Run) for run in found), path.name
        calls = [call for run in found for call in run.calls]
        assert {
            "runs": len(found),
            "steps": len(calls),
            "successes": sum((run.score or 0) >= 1 for run in found),
            "errors": sum(not call.ok for call in calls) if "tool_errors" in expected else 0,
        } == {
            "runs": expected["runs"],
            "steps": expected.get("events") if expected["steps"] is None else expected["steps"],
            "successes": expected.get("successes", 0),
            "errors": max(
                expected.get(name, 0) for name in ("tool_errors", "results_starting_Error")
            ),
        }, path.name
