import json

import pytest

from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.runs.model import Split
from cairn.workspace.runs import run_records
from cairn.workspace.runs.importing import import_runs
from tests.builders import jsonl, project_with, run, shop_runs

GOOD = jsonl(shop_runs(10))


def take(user_context, *contents):
    return import_runs(
        user_context, "shop", [File.of(f"{n}.jsonl", c) for n, c in enumerate(contents, 1)]
    )


def test_importing_twice_adds_nothing(user_context):
    alike_but_real = jsonl([run("a b")] * 3)
    first, second = (
        take(user_context, GOOD, alike_but_real),
        take(user_context, alike_but_real, GOOD),
    )
    assert (first.runs, first.duplicates, second.runs, second.duplicates) == (13, 0, 0, 13)


def test_two_logs_may_use_the_same_ids(user_context):
    assert take(user_context, jsonl([run("a", id="1")]), jsonl([run("b", id="1")])).runs == 2


def test_a_task_keeps_its_split_as_more_arrives(user_context):
    project = project_with(user_context, shop_runs(20))
    before = {each.task_id: each.split for each in run_records.page(project, 0, 99)}
    repeats = [run("a", task_id=task_id) for task_id in before]
    project_with(user_context, shop_runs(30, seed=1) + repeats)
    after = run_records.page(project, 0, 99)
    assert all(each.split == before.get(each.task_id, each.split) for each in after)
    assert [run_records.counts(project)[split].tasks for split in Split] == [30, 10, 10]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (" \n\n", "is empty"),
        (GOOD[:-20], "is cut off"),
        (
            json.dumps({"messages": [{"role": "user", "content": "Hi"}]}, indent=1)[:-9],
            "is cut off",
        ),
        (b"\x89PNG\r\n\x1a\n\xff\xfe", "2.jsonl"),
        ('{"nodes": [{"id": "a"}]}', "import it as a graph"),
        ("[]", "holds no runs"),
        (jsonl([run("a", task_id="t", split=split) for split in ("train", "test")]), "one split"),
    ],
)
def test_a_refused_file_names_its_cause_and_nothing_is_stored(user_context, content, cause):
    with pytest.raises(CairnError, match=cause):
        take(user_context, jsonl(shop_runs(10, seed=5)), content)
    assert user_context.names() == []


def test_a_bad_record_is_skipped_with_its_place_and_cause(user_context):
    report = take(user_context, '{"steps": [{"tool": "a"}], "score": 7}\n' + GOOD)
    (skipped,) = report.skipped
    assert (report.runs, skipped.where, "score" in skipped.why) == (10, "1.jsonl, line 1", True)


def test_the_retail_logs_give_their_published_counts(user_context, corpus):
    paths = sorted((corpus / "traces" / "tau2-bench").glob("*retail.json"))
    report = import_runs(
        user_context, "retail", [File.of(path.name, path.read_bytes()) for path in paths]
    )
    assert (report.runs, report.steps, report.successes, report.skipped) == (194, 1464, 164, [])


@pytest.mark.parametrize("number", [0, 2**31, 10**30])
def test_a_number_that_no_database_can_hold_names_no_run(shop, number):
    with pytest.raises(CairnError, match=f"has no run {number}"):
        run_records.get(shop, number)
