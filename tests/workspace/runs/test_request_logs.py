"""A conversation is one run, however its requests are split among an import's files."""

import gzip
import json

import pytest

from cairn.formats.files import File
from cairn.formats.runs.import_context import ImportContext
from cairn.workspace.runs.import_preview import preview
from cairn.workspace.runs.importing import import_runs
from tests.formats.runs.logs import lines
from tests.formats.runs.test_conversations import requests

A, B = ([each | {"id": None} for each in requests(user)] for user in "ab")


@pytest.mark.parametrize(
    "texts",
    [
        [lines(*A[:2], B[0]), gzip.compress(lines(A[2], *B[1:]).encode())],
        [json.dumps(each, indent=1) for each in [*A, *B][::-1]],
        [lines(*A, B[0]), lines(*A, *B)],
    ],
)
def test_requests_in_several_files(user_context, texts):
    def files():
        own = File.of("own", lines({"steps": [{"tool": "look"}]}))
        return [*(File.of(f"log{n}", text) for n, text in enumerate(texts)), own]

    assert preview(user_context, "shop", files(), ImportContext()).runs == 3
    first, again = (import_runs(user_context, "shop", files()) for _ in range(2))
    assert (first.runs, first.steps, again.runs, again.duplicates) == (3, 5, 0, 3)


def test_a_broken_line_is_reported_with_its_own_file(user_context):
    files = [File.of("a", lines(*A[:2])), File.of("b", lines(A[2]) + "{oops}\n")]
    report = import_runs(user_context, "shop", files)
    assert (report.runs, [each.where for each in report.skipped]) == (1, ["b, line 2"])
