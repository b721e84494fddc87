import json

from cairn.formats.files import File
from cairn.formats.runs.catalog import read_runs
from cairn.runs.model import Run

PAIRED_STEPS = {"patients.csv": 2721, "reviewing.xes": 2278}  # their rows that say "complete"


def test_every_log_gives_the_counts_of_its_manifest(corpus):
    manifest = json.loads((corpus / "manifest.json").read_text("utf-8"))
    logs = [entry for entry in manifest if entry["path"].startswith("traces/")]
    assert len(logs) > 25
    for entry in logs:
        path, expected = corpus / entry["path"], entry["expected"]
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
            "steps": expected.get("steps", PAIRED_STEPS.get(path.name, expected.get("events"))),
            "successes": expected.get("successes", 0),
            "errors": max(
                expected.get(name, 0) for name in ("tool_errors", "results_starting_Error")
            ),
        }, path.name
