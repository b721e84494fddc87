"""Runs as schema 0006 stored them, with the faults that it let in."""

import json
from collections import Counter

import pytest
import sqlalchemy as sa

from cairn.formats.files import File
from cairn.runs.model import Split
from cairn.store import real_runs, schema
from cairn.values import digest
from cairn.workspace.evolution import agents
from cairn.workspace.runs import run_records
from cairn.workspace.runs.importing import import_runs, store_runs
from cairn.workspace.team import backups
from tests.builders import run
from tests.formats.runs.logs import lines, only
from tests.formats.runs.test_samples import sample

WHEN = "2025-01-01 00:00:00.000000"


@pytest.fixture
def released(user_context, tmp_path):
    """Opens a project of these runs and agent's tasks."""

    def opened(old_runs, old_tasks=(), old_attempts=()):
        path, own = tmp_path / "old.db", {"project_id": 1, "created_at": WHEN}
        with sa.create_engine(f"sqlite:///{path}", poolclass=sa.NullPool).begin() as old:
            schema.migrate(old, "0006")

            def add(table, **row):
                marks = ", ".join(f":{name}" for name in row)
                statement = f"INSERT OR IGNORE INTO {table} ({', '.join(row)}) VALUES ({marks})"
                old.execute(sa.text(statement), row)

            counts = {"runs_stamp": 1, "validation_uses": 0, "test_looks": 0}
            add("project", id=1, name="shop", settings="{}", created_at=WHEN, **counts)
            for number, each in enumerate(old_runs):
                each = {"task": "", "steps": [{"tool": "a"}], "calls": 1, "errors": 0} | each
                key = old_key(each.get("task_id"), each["task"]) or digest(["run", number])
                each["steps"] = json.dumps(each["steps"], separators=(",", ":"))
                add("run", fingerprint=f"{number}-1", task_key=key, **own, **each)
                add("task", project_id=1, key=key, split=each["split"])
            for each in old_tasks:
                key = old_key(each.get("id"), each["text"])
                add("agent_task", key=key, content=json.dumps(each), **own)
                add("task", project_id=1, key=key, split=each["split"])
            for key in old_attempts:
                costs = {"model_calls": 0, "tokens": 0}
                add("attempt", scope="a", key=key, error="", content="{}", **costs, **own)
        backups.restore(user_context, path)
        return user_context.open("shop")

    return opened


def old_key(task_id, text):
    return digest(["id", task_id]) if task_id else text and digest(["text", text.casefold()])


def places(project):
    return [(each.task_key, each.split) for each in run_records.page(project, 0, 999)]


def test_runs_by_text_join_the_held_out_task_with_that_text(released):
    project = released(
        [
            {"task": "Refund 1", "split": "train"},
            {"task": "Refund 1", "task_id": "t1", "split": "validation"},
            {"task": "Refund 2", "split": "train"},
        ],
        [{"text": "Refund 2", "id": "t2", "split": "test"}, {"text": "Refund 1", "split": "train"}],
    )
    store_runs(project, [run("b", task="refund 2")])
    first, second = (old_key("t1", ""), Split.VALIDATION), (old_key("t2", ""), Split.TEST)
    assert places(project) == [first, first, second, second]
    assert [task.split for task in agents.tasks(project)] == [Split.TEST, Split.VALIDATION]
    assert [(c.runs, c.tasks) for c in run_records.counts(project).values()] == [
        (0, 0),
        (2, 1),
        (2, 1),
    ]


def test_chats_that_a_greeting_held_together_are_dealt_anew_but_never_into_training(released):
    project = released(
        {"task": hello, "steps": [{"actor": "user", "text": f"{kind} {n}"}], "split": split}
        for hello, kind, split in (("Hi", "Refund", "train"), ("Hello", "Cancel", "test"))
        for n in range(50)
    )
    found = places(project)
    assert len({key for key, _ in found}) == 100
    assert {split for _, split in found[50:]} == {Split.TEST}
    assert min(Counter(split for _, split in found)[split] for split in Split) >= 10


def test_a_case_that_was_imported_twice_gets_one_split(released):
    whole = [{"tool": "a"}, {"tool": "b"}]
    project = released(
        [
            {"source_id": "T1", "split": "test"},
            {"source_id": "T1", "split": "train", "steps": whole},
            {"task": "Mail ann@x.org", "split": "validation"},
            {"task_id": old_key("", "Mail ann@x.org"), "split": "train"},
        ]
    )
    first, second, third, fourth = places(project)
    assert (first[1], second, third[1], fourth) == (Split.TEST, first, Split.VALIDATION, third)


def take(project, user_context, *records):
    report = import_runs(user_context, "shop", [File.of("log.jsonl", lines(*records))])
    return report.runs, report.updated, [each.score for each in run_records.page(project, 0, 9)]


def test_a_stored_run_with_no_id_gets_its_outcome_from_a_later_export(released, user_context):
    project = released([{"task": "Refund 1", "time": WHEN, "split": "train"}])
    logged = {"task": "Refund 1", "time": WHEN, "steps": [{"tool": "a"}], "score": 1}
    assert take(project, user_context, logged) == (0, 1, [1])


def test_a_field_that_the_stored_runs_lack_stays_dropped(released, user_context):
    steps = [{"tool": "a", "arguments": {"shop": 3}}]
    project = released(
        [{"source_id": "1", "task": "I am [dropped]", "steps": steps, "split": "test"}]
    )
    steps = [{"tool": "a", "arguments": {"shop": 3, "email": "ann@x.org"}}, {"tool": "b"}]
    logged = [{"id": name, "task": "I am ann@x.org", "steps": steps} for name in "12"]
    assert take(project, user_context, *logged) == (1, 1, [None, None])
    assert "ann@" not in str(run_records.page(project, 0, 9))
    assert (project.settings().dropped_fields, places(project)[0][1]) == (("email",), "test")


def test_so_does_one_that_runs_with_no_id_lack(released, user_context):
    steps = [{"tool": "a", "arguments": {"shop": 3}}]
    project = released([{"task": "I am [dropped]", "steps": steps, "split": "test"}])
    steps = [{"tool": "a", "arguments": {"shop": 3, "email": "ann@x.org"}}]
    assert take(project, user_context, {"task": "I am ann@x.org", "steps": steps, "score": 1}) == (
        0,
        1,
        [1],
    )
    assert "ann@" not in str(run_records.page(project, 0, 9))


ASKED, FOUND = "Where is parcel 41?", {"tool": "find_parcel", "arguments": {"id": 41}}
ETA, BYE = FOUND | {"tool": "get_eta"}, {"text": "It arrives on Tuesday."}
TRACED = {"task": ASKED, "time": "2026-03-02 09:00:00.000000"}
TITLED = [each | {"tool": f"running tool: {each['tool']}", "result": "ok"} for each in (FOUND, ETA)]
UNFLAGGED = [FOUND | {"result": "No parcel has that number"}, {"text": "I cannot find it."}]
TWICE = json.dumps({"id": 41, "email": "pat@example.com"})
MISREAD = {
    "langfuse-parts.json": TRACED | {"source_id": "t1", "steps": [BYE]},
    "langfuse-running-tool.json": TRACED | {"source_id": "t1", "steps": [*TITLED, BYE]},
    "otlp-nested-same-call.json": TRACED
    | {"source_id": "ab" * 16, "steps": [FOUND, FOUND, ETA, ETA]},
    "otlp-genai-tool-name-only.json": TRACED  # whose arguments were not dropped, but not read
    | {"source_id": "ab" * 16, "steps": [{"tool": "find_parcel"}, {"tool": "get_eta"}]},
    "chat-camelcase.json": {"task": ASKED, "steps": [BYE]},
    "chat-status-error.json": {"task": ASKED, "steps": UNFLAGGED},
    "chat-double-encoded.json": {
        "task": ASKED,
        "steps": [FOUND | {"arguments": TWICE, "result": "in transit"}, BYE],
    },
}


@pytest.mark.parametrize("name", MISREAD)
def test_a_run_that_was_misread_is_corrected_and_not_doubled(released, user_context, name):
    project = released([MISREAD[name] | {"split": "test"}])
    for updated in (1, 0):
        report = import_runs(user_context, "shop", [File.of(name, sample(name))])
        assert (report.runs, report.updated) == (0, updated)
    (found,) = run_records.page(project, 0, 9)
    assert (found.steps, found.split) == (only(sample(name)).steps, "test")


def test_old_runs_are_marked_as_advised_or_as_trials(released):
    advice = {"real": "Verify", "grown": "", "trial": "Verify"}
    old = [
        {"source_id": name, "split": "train", "steps": [{"tool": "a", "advice": text}]}
        for name, text in advice.items()
    ]
    project = released(old, old_attempts=["trial"])
    with project.read() as session:
        found = real_runs.of_version(session, project.id, None, 10)
    assert [(each.number, each.is_advised) for each in found] == [(1, True), (2, False)]


def test_a_field_that_a_stored_trace_lacks_stays_dropped(released, user_context):
    log = sample("jaeger.json").replace(b'\\"id\\"', b'\\"email\\"')
    steps = [each | {"arguments": {}} for each in (FOUND, ETA)]
    project = released([TRACED | {"source_id": "t1", "task": "", "steps": steps, "split": "test"}])
    assert import_runs(user_context, "shop", [File.of("log", log)]).runs == 0
    assert project.settings().dropped_fields == ("email",)
