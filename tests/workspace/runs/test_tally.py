"""The kept counts always equal a count of the runs themselves."""

import random

from cairn.records.projects import ProjectSettings
from cairn.runs.model import Outcome, Split
from cairn.store.tally import SplitCounts
from cairn.workspace.project import configure
from cairn.workspace.runs import importing, outcomes, run_records
from tests.builders import run
from tests.workspace.helpers import delete, store_so_far


def counted(stored, mark):
    scored = [each for each in stored if each.score is not None]
    telling = (r for r in scored if r.score >= mark or not all(call.ok for call in r.calls))
    return SplitCounts(
        runs=len(stored),
        tasks=len({each.task_key for each in stored}),
        scored=len(scored),
        successes=sum(each.score >= mark for each in scored),
        replayable=len({each.task_key for each in telling}),
    )


def test_through_every_kind_of_change(user_context):
    project, chance = user_context.create("shop"), random.Random(0)

    def some_run(**fields):
        steps, score = chance.choice(["a", "a b!"]), chance.choice([None, 0, 0.5, 1])
        return run(steps, score, task=f"Task {chance.randrange(12)}", **fields)

    def some_number():
        return chance.choice(run_records.page(project, 0, 999)).number

    def mark_some_run(score):
        number = some_number()
        outcomes.mark(project, number, score, run_records.get(project, number).score)

    importing.store_runs(project, [run("a", id="named")])
    changes = [
        lambda: importing.store_runs(project, [some_run() for _ in range(3)]),
        lambda: store_so_far(project, some_run(id=chance.choice("xyz"))),
        lambda: mark_some_run(chance.choice([None, 0, 1])),
        lambda: run_records.set_score(project, Outcome(run_id="named", score=chance.random())),
        lambda: delete(project, [max(2, some_number())]),
        lambda: configure(project, ProjectSettings(success_mark=chance.choice([0.5, 1]))),
    ]
    for _ in range(80):
        chance.choice(changes)()
        stored, mark = run_records.page(project, 0, 999), project.settings().success_mark
        assert run_records.counts(project) == {
            split: counted([each for each in stored if each.split is split], mark)
            for split in Split
        }


def test_pages_are_the_same_from_either_end(user_context):
    project = user_context.create("shop")
    importing.store_runs(project, [run("a", id=n) for n in range(10)])
    for offset in range(12):
        assert [r.id for r in run_records.page(project, offset, 3)] == [*"0123456789"[offset:][:3]]
