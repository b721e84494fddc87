"""A run that comes again is updated: never doubled, and never lost under another."""

from collections import Counter

import pytest
from sqlmodel import select

from cairn.formats.files import File
from cairn.formats.runs.import_context import ImportContext, ImportOptions, QuestionError
from cairn.guidance.guide import Guide
from cairn.records.team import TeamRole
from cairn.runs.model import Split
from cairn.store.run_search import RunFilter
from cairn.store.versions import SnapshotRow
from cairn.workspace.graphs import live
from cairn.workspace.graphs.local_backend import LocalBackend
from cairn.workspace.runs import deletion, import_preview, outcomes, run_records
from cairn.workspace.runs.importing import import_runs, store_runs
from cairn.workspace.team import members
from tests.builders import graph, jsonl, run
from tests.formats.runs.logs import lines, tools


def tickets(steps=("look", "pay"), end="solved", day="03/04/2025", cases=range(30)):
    return "ticket,activity,phase,timestamp,email,reason,outcome\n" + "".join(
        f"T{n},{step},p{at},{day} 09:0{at},c{n}@x.org,Refund {n},{end}\n"
        for n in cases
        for at, step in enumerate(steps)
    )


def chats(named=True, **more):
    steps = [[{"tool": "find", "arguments": {"email": f"c{n}@x.org"}}] for n in range(30)]
    return lines(
        *(
            {"id": f"r{n}" if named else None, "task": f"I am c{n}@x.org", "steps": each} | more
            for n, each in enumerate(steps)
        )
    )


def take(user_context, *contents, **choices):
    """Checks that the preview foretold it, and that the counts are in step."""

    def files():
        return [File.of(f"log-{n}", content) for n, content in enumerate(contents)]

    seen = import_preview.preview(
        user_context, "shop", files(), ImportContext(ImportOptions(**choices))
    )
    report = import_runs(user_context, "shop", files(), choices=ImportOptions(**choices))
    assert (seen.new, seen.updated, seen.duplicates, seen.notes) == (*counts(report), report.notes)
    project, found = user_context.open("shop"), stored(user_context)
    assert run_records.seen_tools(project) == Counter(call.tool for r in found for call in r.calls)
    for split, counted in run_records.counts(project).items():
        own = [r for r in found if r.split is split]
        assert (counted.runs, counted.tasks) == (len(own), len({r.task_key for r in own}))
        assert counted.successes == sum(r.score == 1 for r in own)
    return report


def counts(report):
    return report.runs, report.updated, report.duplicates


def stored(user_context):
    return run_records.page(user_context.open("shop"), 0, 999)


def places(user_context):
    return [(each.number, each.split) for each in stored(user_context)]


def has_emails(user_context):
    return any("@x.org" in each.model_dump_json() for each in stored(user_context))


@pytest.mark.parametrize(
    "choices",
    [
        {"drop": ["email"]},
        {"drop": ["id", "arguments"]},
        {"success": ["solved"], "failure": ["x"], "dates": "day-first"},
        {"columns": {"activity": "phase"}},
        {"columns": {"task": "reason"}},
        {"columns": {"task_id": "reason"}, "drop": ["task_id"]},
    ],
    ids=str,
)
def test_a_file_read_with_other_choices_updates_its_runs(user_context, choices):
    take(user_context, tickets())
    before = places(user_context)
    assert counts(take(user_context, tickets(), **choices)) == (0, 30, 0)
    assert counts(take(user_context, tickets(), **choices)) == (0, 0, 30)
    assert take(user_context, tickets()).runs == 0
    assert places(user_context) == before


def test_a_file_is_not_grouped_into_other_cases_beside_the_first(user_context):
    take(user_context, tickets())
    with pytest.raises(QuestionError, match="30 runs numbered from 1 to 30"):
        import_runs(
            user_context,
            "shop",
            [File.of("a", tickets())],
            choices=ImportOptions(columns={"case": "email"}),
        )
    assert len(stored(user_context)) == 30


def test_a_transcript_with_no_case_column_is_one_run_whoever_is_the_agent(user_context):
    log = "speaker,text\nAnn,Order 17\nBob,Order 18\n"
    take(user_context, log, agents=["Ann"])
    assert counts(take(user_context, log, agents=["Bob"])) == (0, 1, 0)
    assert [each.task for each in stored(user_context)] == ["Order 17"]


@pytest.mark.parametrize("together", [False, True])
def test_the_whole_of_a_case_replaces_its_half_and_never_the_reverse(user_context, together):
    half, whole = tickets(["look"], end=""), tickets(cases=range(35))
    if not together:
        take(user_context, half)
    before = [] if together else places(user_context)
    report = take(user_context, *[half] * together, whole)
    assert "Updated 30 runs (30 with more steps and 30 with a first outcome)." in str(report)
    assert counts(take(user_context, half)) == (0, 0, 30)
    assert [(tools(r), r.score) for r in stored(user_context)] == [("look pay", 1)] * 35
    assert places(user_context)[: len(before)] == before


@pytest.mark.parametrize("named", [True, False])
def test_added_scores_are_taken_and_missing_ones_erase_nothing(user_context, named):
    take(user_context, chats(named))
    assert counts(take(user_context, chats(named, score=1))) == (0, 30, 0)
    assert counts(take(user_context, chats(named), chats(named, score=1))) == (0, 0, 60)
    assert {each.score for each in stored(user_context)} == {1}


def test_a_log_changes_its_own_outcomes_but_not_a_persons(user_context):
    take(user_context, chats(score=0.5))
    outcomes.mark(user_context.open("shop"), 1, 0, 0.5)
    assert counts(take(user_context, chats(score=0.5))) == (0, 0, 30)
    report = take(user_context, chats(score=1))
    assert (report.rescored, "outcome of 1 run is not taken" in report.notes[0]) == (29, True)
    assert [each.score for each in stored(user_context)] == [0] + [1] * 29


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (tickets(), tickets(["cancel"])),
        (tickets(day="2025-01-20"), tickets(day="2025-02-20")),
        (tickets(), tickets().replace("@x", "@y")),
        (chats(task_id="a"), chats(task_id="b")),
        (chats(model="a"), chats(model="b")),
    ],
    ids=range(5),
)
def test_other_runs_with_the_same_ids_are_kept_and_named(user_context, first, second):
    take(user_context, first)
    before = stored(user_context)
    report = take(user_context, second)
    assert (counts(report), "The id of 30 new runs" in report.notes[-1]) == ((30, 0, 0), True)
    assert stored(user_context)[:30] == before
    assert counts(take(user_context, second + "\n", first + "\n")) == (0, 0, 60)


def test_trials_that_share_an_id_in_one_log_all_count(user_context):
    log = jsonl([run("a", 0, id="t"), run("a b", 1, id="t"), run("a", 1, id="t")])
    assert (counts(take(user_context, log)), counts(take(user_context, log))) == (
        (3, 0, 0),
        (0, 0, 3),
    )


def test_runs_with_no_id_and_other_outcomes_are_other_runs(user_context):
    take(user_context, jsonl([run("a", 1), run("a", 0)]))
    assert counts(take(user_context, jsonl([run("a", 0)]), jsonl([run("a", 0.5)]))) == (1, 0, 1)


@pytest.mark.parametrize("named", [True, False])
def test_dropped_fields_stay_dropped_until_they_are_asked_for(user_context, named):
    take(user_context, chats(named), drop=["email"])
    before = places(user_context)
    report = take(user_context, chats(named, score=1), tickets())
    assert (counts(report), has_emails(user_context)) == ((30, 30, 0), False)
    guided = Guide(LocalBackend(user_context.open("shop"))).start("I am c1@x.org")
    guided.record("find", {"email": "c1@x.org"})
    guided.finish()
    assert (has_emails(user_context), stored(user_context)[-1].task_key) == (
        False,
        stored(user_context)[1].task_key,
    )
    assert counts(take(user_context, chats(named), keep=["Email"])) == (0, 30, 0)
    assert (has_emails(user_context), places(user_context)[:30]) == (True, before)
    assert user_context.open("shop").settings().dropped_fields == ()


def test_a_field_that_is_dropped_later_leaves_snapshots_and_the_file_too(user_context, db, backend):
    take(user_context, chats(score=1))
    project = user_context.open("shop")
    live.publish_first(project, graph("start>find>end"), "First")
    members.set_role(project, "ed@example.com", TeamRole.EXPERT)
    report = take(user_context.for_member("ed@example.com"), chats(score=1), drop=["email"])
    with project.read() as session:
        held = [row.content.model_dump_json() for row in session.exec(select(SnapshotRow))]
    files = [p.read_bytes() for p in db.parent.glob("cairn.db*")] if backend == "sqlite" else []
    assert (report.thinned, "@x.org" in str(held), "@x.org" in str(files)) == (30, False, False)


def test_a_run_that_an_agent_sends_again_is_one_run(user_context):
    project = user_context.create("shop")
    sent = [run("a", None, id="1"), run("a b", None, id="1"), *[run("a b", 1, id="1")] * 2]
    assert [counts(store_runs(project, [each])) for each in [*sent, run("a b c", 0, id="1")]] == [
        (1, 0, 0),
        (0, 1, 0),
        (0, 1, 0),
        (0, 0, 1),
        (1, 0, 0),
    ]


def test_a_log_of_a_guided_run_gives_its_outcome_and_keeps_its_advice(user_context):
    project = user_context.create("shop")
    live.publish_first(project, graph("start>a>end"), "First")
    guided = Guide(LocalBackend(project)).start("Refund 17")
    advice = guided.advise().text
    guided.record("a")
    guided.finish()
    assert counts(take(user_context, jsonl([run("a", 1, id=guided.id, task="Refund 17")]))) == (
        0,
        1,
        0,
    )
    assert [(r.score, r.steps[0].advice, r.split) for r in stored(user_context)] == [
        (1, advice, Split.TRAIN)
    ]


@pytest.mark.parametrize("named", [True, False])
def test_a_later_export_does_not_bring_back_a_customer_who_was_deleted(user_context, named):
    take(user_context, chats(named))
    deletion.delete(deletion.plan(user_context.open("shop"), RunFilter(text="c7@x.org")))
    deletion.delete(deletion.plan(user_context.open("shop"), [1]))
    report = take(user_context, chats(named, score=1))
    assert (counts(report), report.deleted, "c7@" in str(stored(user_context))) == (
        (1, 28, 0),
        1,
        False,
    )
    assert counts(take(user_context, chats(named, score=1), with_deleted=True)) == (1, 0, 29)


def test_of_two_exports_of_the_same_steps_the_fuller_stays(user_context):
    full, bare = tickets(), tickets().replace(",p0,", ",,")
    take(user_context, bare, full)
    assert counts(take(user_context, bare, full)) == (0, 0, 60)
    assert stored(user_context)[0].steps[0].arguments["phase"] == "p0"
