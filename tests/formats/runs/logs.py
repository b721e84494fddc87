"""Short ways to read a log."""

import json

from cairn.formats.files import File
from cairn.formats.runs.catalog import read_runs
from cairn.formats.runs.import_context import ImportContext, ImportOptions
from cairn.formats.runs.report import Skipped
from cairn.runs.model import Run


def items(content, name="log", context=None, **choices):
    text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
    return list(read_runs(File.of(name, text), context or ImportContext(ImportOptions(**choices))))


def runs(content, name="log", **options):
    found = items(content, name, **options)
    assert [item for item in found if isinstance(item, Skipped)] == []
    return found


def only(content, **options):
    (run,) = runs(content, **options)
    return run


def skips(content, **options):
    return [(s.where, s.why) for s in items(content, **options) if not isinstance(s, Run)]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def tools(run):
    """A failed call ends in !."""
    return " ".join(call.tool + "!" * (not call.ok) for call in run.calls)
