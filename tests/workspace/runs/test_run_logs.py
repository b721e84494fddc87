"""Imports that are long, interrupted or thinned out, and searching."""

from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.formats.runs.import_context import ImportContext, ImportOptions
from cairn.runs.model import Run, Split, Step
from cairn.store.database import Database
from cairn.workspace import batched_writes
from cairn.workspace.project import UserContext
from cairn.workspace.runs import importing, outcomes, run_records, run_search
from cairn.workspace.runs.import_preview import preview
from cairn.workspace.runs.run_search import RunFilter
from cairn.workspace.team import backups
from tests.builders import jsonl, project_with, run, shop_runs
from tests.workspace.helpers import delete


def take(user_context, content, *arguments, **options):
    return importing.import_runs(
        user_context, "shop", [File.of("log", content)], *arguments, **options
    )


def total(project, field="runs"):
    return sum(getattr(each, field) for each in run_records.counts(project).values())


def scores(project):
    return [each.score for each in run_records.page(project, 0, 999)]


@pytest.fixture
def short_turns(monkeypatch):
    monkeypatch.setattr(importing, "_BATCH", 10)
    for name in ("_SECONDS_A_TURN", "_SECONDS_BETWEEN_TURNS"):
        monkeypatch.setattr(batched_writes, name, 0)


def test_others_can_write_during_an_import_and_an_interrupted_one_is_run_again(
    user_context, short_turns
):
    other, log, shares = user_context.create("other"), jsonl(shop_runs(40) + [run("a")] * 10), []

    def interrupt(share, text):
        shares.append(share)
        importing.store_runs(other, [run("a", id=text)])  # would wait for ever under the lock
        if text == "Stored 20 of 50 runs":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        take(user_context, log, interrupt)
    assert (shares, total(other), total(user_context.open("shop"))) == (sorted(shares), 7, 20)
    report = take(user_context, log)
    assert (report.runs, report.duplicates, total(user_context.open("shop"))) == (30, 20, 50)


def test_a_fault_at_the_end_of_a_long_file_stores_nothing(user_context, short_turns):
    project = project_with(user_context, [run("a", task_id="t", split="test")])
    with pytest.raises(CairnError, match="one split"):
        take(user_context, jsonl([*shop_runs(50), run("b", task_id="t", split="train")]))
    assert total(project) == 1


def test_a_split_that_is_given_late_in_a_file_holds_for_the_whole_task(user_context, short_turns):
    take(
        user_context,
        jsonl([run("a", task_id="t"), *shop_runs(30), run("b", task_id="t", split="test")]),
    )
    assert run_records.get(user_context.open("shop"), 1).split is Split.TEST


def test_the_list_of_skips_does_not_grow_with_the_file(user_context, monkeypatch):
    monkeypatch.setattr(importing, "MOST_SKIPS_LISTED", 2)
    report = take(user_context, jsonl([run("a")]) + "{}\n" * 9)
    assert [each.where for each in report.skipped][1:] == ["log, line 3", "7 more records"]
    assert "Skipped 9 records" in str(report)


def on_disk(db):
    """PostgreSQL frees deleted text in its own time, so there it is what a backup holds."""
    if not isinstance(db, Path):
        with TemporaryDirectory() as folder, closing(Database(db)) as database:
            backups.back_up(UserContext(database, "Test"), Path(folder, "copy"))
            return Path(folder, "copy").read_bytes()
    return b"".join(path.read_bytes() for path in db.parent.glob(f"{db.name}*"))


def test_a_dropped_field_is_not_previewed_or_stored(user_context, db):
    log = jsonl(
        [Run(task="I am zz@x.org", steps=[Step(tool="a", arguments={"email": "zz@x.org"})])]
    )
    choices = ImportOptions(drop=["email", "phone"])
    seen = preview(user_context, "shop", [File.of("log", log)], ImportContext(choices))
    assert (seen.runs, seen.fields, user_context.names()) == (1, ["email"], [])
    report = take(user_context, log, choices=choices)
    assert b"zz@x.org" not in on_disk(db) + seen.model_dump_json().encode()
    assert report.notes == seen.notes == ["No run has a field “phone” to drop. Check the spelling."]


def test_one_project_cannot_change_anothers_runs(user_context):
    ours, theirs = (
        project_with(user_context, [run("a")]),
        project_with(user_context, [run("a")], "other"),
    )
    with pytest.raises(CairnError, match="Run 2"):
        outcomes.mark(ours, 2, 0, 1)
    assert (delete(ours, [2]), scores(theirs)) == (0, [1])


@pytest.mark.parametrize(
    ("wanted", "numbers"),
    [
        ({"text": "REFUND refused"}, [2]),
        ({"text": "100%"}, [1]),
        ({"text": "müller"}, [3]),
        ({"text": '"hi"'}, [3]),
        ({"text": "result"}, []),
        ({"ending": "failed"}, [2]),
        ({"ending": "unknown"}, [3]),
        ({"tool": "pay"}, [2, 1]),
        ({"with_errors": True, "model": "small"}, [2]),
        ({"before": datetime(2021, 1, 1, tzinfo=UTC)}, [1]),
    ],
)
def test_search_and_filters(user_context, wanted, numbers):
    note = Step(tool="pay_later", arguments={"tool": "pay"}, result='MÜLLER said "hi"')
    logged = [
        run("look pay", task="Refund 100%", time="2020-01-01T00:00Z"),
        run("pay!", 0, task="Refund 1000", model="small"),
        Run(steps=[note]),
    ]
    assert run_search.matching(project_with(user_context, logged), RunFilter(**wanted)) == numbers
