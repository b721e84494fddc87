"""One task has one key and one split, however and in whatever order it arrives."""

from collections import Counter, defaultdict

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.formats.runs.import_context import ImportOptions
from cairn.guidance.guide import Guide
from cairn.runs.model import Run, Split, Step
from cairn.workspace.evolution import agents
from cairn.workspace.graphs.local_backend import LocalBackend
from cairn.workspace.runs import outcomes, run_records
from cairn.workspace.runs.importing import import_runs, store_runs
from tests.builders import jsonl, project_with, run
from tests.workspace.helpers import delete, store_so_far

TEXTS = [f"Refund order {n}" for n in range(40)]


def runs_with_ids(user_context):
    project_with(
        user_context, [run("a", task_id=f"t{n}", task=text) for n, text in enumerate(TEXTS)]
    )


def runs_by_text(user_context):
    project_with(user_context, [run("b", task=text.upper()) for text in TEXTS])


def runs_with_the_text_dropped(user_context):
    log = jsonl(run("c", task=text) for text in TEXTS)
    import_runs(
        user_context, "shop", [File.of("a.jsonl", log)], choices=ImportOptions(drop=("task",))
    )


def tasks_with_ids(user_context):
    rows = "".join(f"t{n},{text}\n" for n, text in enumerate(TEXTS))
    agents.import_tasks(user_context, "shop", File.of("tasks.csv", f"id,task\n{rows}"))


def tasks_by_text(user_context):
    agents.import_tasks(user_context, "shop", File.of("tasks.csv", "\n".join(["task", *TEXTS])))


def guided(user_context):
    guide = Guide(LocalBackend(user_context.open("shop")))
    for text in reversed(TEXTS):
        guide.start(text).finish(1)


def chat(*said, **fields):
    steps = [
        Step(text=t, actor=a) for text in said[1:] for t, a in (("?", "agent"), (text, "user"))
    ]
    return Run(task=said[0], steps=steps, **fields)


def stored(user_context, name="shop"):
    project = user_context.open(name)
    found = run_records.page(project, 0, 9999)
    counted = {split: (c.runs, c.tasks) for split, c in run_records.counts(project).items()}
    keys = {split: [r.task_key for r in found if r.split is split] for split in Split}
    assert counted == {split: (len(each), len({*each})) for split, each in keys.items()}
    return found


def tasks_in(found):
    return [len({r.task_key for r in found if r.split is split}) for split in Split]


@pytest.mark.parametrize(
    "ways",
    [
        (runs_with_ids, runs_by_text),
        (runs_by_text, runs_with_ids),
        (guided, runs_with_ids, runs_with_the_text_dropped),
        (tasks_with_ids, guided),
        (guided, tasks_with_ids, runs_with_ids),
        (tasks_by_text, runs_with_ids, tasks_with_ids, guided),
        (tasks_with_ids, tasks_by_text, guided),
    ],
    ids=lambda ways: "-".join(way.__name__ for way in ways),
)
def test_an_id_and_its_text_are_one_task(user_context, ways):
    project, splits = user_context.create("shop"), defaultdict(set)
    for way in ways:
        way(user_context)
        named = [(r.task, r.split) for r in stored(user_context) if r.task]
        for text, split in named + [(task.text, task.split) for task in agents.tasks(project)]:
            splits[text.casefold()].add(split)
    assert [len(each) for each in splits.values()] == [1] * 40
    assert tasks_in(stored(user_context)) == [24, 8, 8]
    assert len(agents.tasks(project)) in (0, 40)


def test_a_text_outlasts_its_deleted_runs(user_context):
    runs_with_ids(user_context)
    before = {r.task: r.split for r in stored(user_context)}
    delete(user_context.open("shop"), [r.number for r in stored(user_context)])
    guided(user_context)
    assert {r.task: r.split for r in stored(user_context)} == before


def test_outcomes_by_task_id_go_to_the_runs_that_have_that_id(user_context):
    runs_by_text(user_context)
    runs_with_ids(user_context)
    plan = outcomes.plan_file(user_context.open("shop"), File.of("o.csv", "task_id,score\nt1,0"))
    assert plan.apply().runs == 1


@pytest.mark.parametrize("text_first", [False, True])
def test_ids_that_share_a_text_stay_apart_and_that_text_alone_never_trains(
    user_context, text_first
):
    alone = [run("b", task="My phone has no service")]
    named = [run("a", task="My phone has no service", task_id=f"t{n}") for n in range(20)]
    for each in (alone, named) if text_first else (named, alone):
        project_with(user_context, each)
    found = stored(user_context)
    assert len({r.task_key for r in found}) == 21
    assert {r.split for r in found if r.task_id} == set(Split)
    assert [r.split for r in found if not r.task_id] == [Split.TEST]


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 6)), max_size=6), max_size=6))
def test_no_run_trains_that_could_be_of_a_held_out_task(user_context, batches):
    project, first = user_context.create(f"p{len(user_context.names())}"), {}
    for number, batch in enumerate(batches):
        ids = [(f"t{task}" if task > 2 else None, f"Order {text}") for task, text in batch]
        store_runs(project, [run(f"a{number}", task_id=i, task=text) for i, text in ids])
        found = stored(user_context, project.name)
        assert all(first.setdefault(r.task_id, r.split) is r.split for r in found if r.task_id)
        for each in (r for r in found if not r.task_id):
            owners = {r.task_key: r.split for r in found if r.task_id and r.task == each.task}
            assert each.split is not Split.TRAIN or {*owners.values()} <= {Split.TRAIN}
            assert len(owners) != 1 or owners == {each.task_key: each.split}


@pytest.mark.parametrize("ids", [(None, "t1"), ("t1", None)])
@pytest.mark.parametrize("together", [False, True])
def test_a_file_cannot_put_an_id_and_its_text_in_two_splits(user_context, ids, together):
    first = [run("a", task="Refund order 1", task_id=ids[0], split="test")]
    second = [run("b", task="Refund order 1", task_id=ids[1], split="train")]
    if not together:
        project_with(user_context, first)
    with pytest.raises(CairnError, match="one split"):
        project_with(user_context, first * together + second)


@pytest.mark.parametrize("greeting", ["Hi", "Hello, I need some help!", "Habari", "👋"])
def test_chats_that_open_with_a_greeting_are_told_apart_by_their_request(user_context, greeting):
    project_with(
        user_context, [chat(greeting, text, more) for text in TEXTS for more in ("Yes", "Bye")]
    )
    assert tasks_in(stored(user_context)) == [24, 8, 8]


@pytest.mark.parametrize("greeting", ["Hi", "Habari"])
def test_a_growing_chat_finds_its_task_when_the_user_names_it(user_context, greeting):
    project = user_context.create("shop")
    for number, text in enumerate(TEXTS * 2):
        for said in ([greeting], [greeting, "Hello?"], [greeting, "Hello?", text]):
            store_so_far(project, chat(*said, id=f"c{number}"))
    found = stored(user_context)
    assert (len(found), sum(tasks_in(found))) == (80, 40)
    assert min(tasks_in(found)) >= 6


def test_real_chats_that_open_alike_keep_a_task_for_each_id(user_context, corpus):
    paths = sorted((corpus / "traces" / "tau2-bench").glob("*telecom*.json"))
    import_runs(user_context, "shop", [File.of(path.name, path.read_bytes()) for path in paths])
    named = stored(user_context)
    assert tasks_in(named) == [24, 8, 8]
    store_runs(user_context.open("shop"), [run("a", task=text) for text in {r.task for r in named}])
    held_out = {r.task for r in named if r.split is not Split.TRAIN}
    trained = Counter(
        r.task in held_out for r in stored(user_context)[160:] if r.split is Split.TRAIN
    )
    assert (trained[True], trained[False] > 0) == (0, True)
