"""What a file of goals carries, and how its import is undone."""

import json
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

from cairn.errors import CairnError
from cairn.formats import goals as goal_files
from cairn.goals.editing import delete
from cairn.goals.editor import GoalGraphEditor
from cairn.goals.merging import unmerge
from cairn.goals.suggestions import answer, suggestions
from cairn.paths import app_folder
from cairn.workspace.goals import editing, examples, exchange, sleeping, state
from tests.goals.support import link

A = {"id": "a", "description": "Refund orders"}
NOW = datetime.now(UTC)
NOTE = {"id": "e", "text": "The till was down", "time": NOW, "goals": ["a"]}


def load(user_context, name="shop", **document):
    return exchange.import_goals(user_context, name, goal_files.parse(document, "goals.json"))


def exported(project):
    return json.loads(exchange.export(project))


def graph(project):
    return state.stored(project).graph


def offers(project):
    return suggestions(GoalGraphEditor(graph(project), datetime.now(UTC)))


def answer_first(project, accept):
    editing.edit(project, partial(answer, key=offers(project)[0].key, accept=accept))


def part_the_blacksmiths(project):
    editing.edit(project, partial(unmerge, dropped_id="smith-store"))


@pytest.fixture
def game(user_context):
    sleeping.sleep(project := examples.create(user_context, "game"))
    return project


def test_a_copy_keeps_a_parted_pair_apart_and_a_dismissed_offer_away(user_context, game):
    part_the_blacksmiths(game)
    answer_first(game, accept=False)
    sleeping.sleep(copy := load(user_context, **exported(game)).project)
    assert (len(graph(copy).goals), offers(copy)) == (7, [])


def test_a_copy_knows_a_merged_id_and_can_part_the_pair(user_context, game):
    copy = load(user_context, **exported(game)).project
    editing.post_statuses(copy, {"smith-store": None})
    for project in (game, copy):
        part_the_blacksmiths(project)
    assert set(graph(copy).links) == set(graph(game).links)


def test_a_later_export_brings_its_decisions_to_an_earlier_copy(user_context, game):
    copy = load(user_context, **exported(game)).project
    part_the_blacksmiths(game)
    answer_first(game, accept=True)
    sleeping.sleep(load(user_context, **exported(game)).project)
    assert graph(copy).by_id.keys() == graph(game).by_id.keys() > {"smith-store", "ore"}
    assert set(graph(copy).links) == set(graph(game).links)


def test_an_earlier_file_does_not_take_decisions_back(user_context, game):
    earlier = exported(game)
    part_the_blacksmiths(game)
    answer_first(game, accept=True)
    decided = graph(game)
    original = json.loads((app_folder() / "data" / "goals" / "game.json").read_text("utf-8"))
    for file in (earlier, original):
        load(user_context, "game", **file)
        assert graph(game).by_id.keys() == decided.by_id.keys()
        assert set(graph(game).links) == set(decided.links)


def test_a_merge_into_a_missing_goal_is_refused(user_context, game):
    with pytest.raises(CairnError, match="“smith-shop”, which is missing"):
        load(user_context, goals=[A], merges=exported(game)["merges"])


def test_a_copy_does_not_recognize_a_dismissed_goal_again(user_context):
    sleeping.sleep(project := examples.create(user_context, "assistant"))
    assert (
        offers(load(user_context, "undecided", **exported(project)).project)[0].kind == "recognized"
    )
    answer_first(project, accept=False)
    texts = [each.model_dump() for each in state.experiences(project)]
    sleeping.sleep(copy := load(user_context, **exported(project), experiences=texts).project)
    assert graph(copy).by_id.keys() == graph(project).by_id.keys()


def test_a_files_derived_goal_follows_its_parent_in_what_they_share(user_context):
    parts = [
        {"id": name, "description": name, "derived": True, "deadline": deadline}
        for name, deadline in (("same", "2030-01-01"), ("own", "2029-01-01"))
    ]
    links = [link(f"a decomposes-into {part['id']}").model_dump() for part in parts]
    project = load(
        user_context, goals=[A | {"deadline": "2030-01-01"}, *parts], links=links
    ).project
    editing.write(project, "a", deadline="2031-01-01")
    assert [goal.deadline.year for goal in graph(project).goals] == [2031, 2031, 2029]
    editing.undo(project)
    assert [goal.deadline.year for goal in graph(project).goals] == [2030, 2030, 2029]


@pytest.mark.parametrize(
    "file",
    [
        {"experiences": [NOTE | {"time": NOW + timedelta(days=1)}]},
        {"goals": [], "decompositions": {"Refund orders": ["Find the order"]}},
        {"goals": [A | {"visited": NOW}]},
        {"goals": []},
    ],
)
def test_undo_after_any_import_takes_back_that_import_alone(user_context, file):
    project = load(user_context, goals=[A]).project
    editing.write(project, "a", urgency=0.4)
    load(user_context, **file)
    editing.undo(project)
    assert graph(project).by_id["a"].urgency == 0.4
    assert (state.experiences(project), state.stored(project).settings.decompositions) == ([], {})


def test_a_file_sent_twice_is_one_step_that_can_be_redone(user_context):
    goals = [A | {"status": "active"}, {"id": "b", "description": "Hire"}]
    file = {"goals": goals, "links": [link("b blocks a").model_dump()], "experiences": [NOTE]}
    assert load(user_context, **file).text == "Added 2 goals, 1 link and 1 experience."
    assert load(user_context, **file).text == "The project has all of this already."
    editing.undo(project := user_context.open("shop"))
    assert (graph(project).goals, state.experiences(project)) == ((), [])
    editing.undo(project, redo=True)
    assert [(each.text, each.goals) for each in state.experiences(project)] == [
        ("The till was down", ("a",))
    ]


def test_a_known_experience_is_updated_and_undo_restores_it(user_context):
    project = load(user_context, goals=[A], experiences=[NOTE]).project
    again = load(
        user_context, experiences=[{"id": "e", "text": "Fixed", "time": NOW, "outcome": 1}]
    )
    assert again.summary["updated"] == {"experiences": 1}
    assert [(e.text, e.outcome, e.goals) for e in state.experiences(project)] == [
        ("Fixed", 1, ("a",))
    ]
    editing.undo(project)
    assert [(e.text, e.outcome) for e in state.experiences(project)] == [(NOTE["text"], None)]


def test_undo_lets_a_goal_that_the_file_woke_lie_dormant_again(user_context):
    dormant = A | {"status": "dormant", "visited": NOW - timedelta(days=1)}
    project = load(user_context, goals=[dormant]).project
    load(user_context, experiences=[NOTE])
    assert graph(project).by_id["a"].status == "active"
    editing.undo(project)
    assert graph(project).by_id["a"].status == "dormant"


def test_undo_also_takes_out_what_sleep_made_of_the_file(user_context):
    project = load(user_context, goals=[A | {"urgency": 1}]).project
    texts = ["How do I cook rice?", "Cooking oil?", "Can I cook fish?"]
    load(
        user_context,
        goals=[{"id": "b", "description": "Hire", "urgency": 1}],
        experiences=[{"id": text, "text": text, "time": NOW} for text in texts],
        decompositions={"Hire": ["Call back", "Advertise"], "Refund orders": ["Call back"]},
    )
    sleeping.sleep(project)
    assert (len(graph(project).goals), len(graph(project).merges)) == (5, 1)
    editing.undo(project)
    assert [(g.id, g.aliases) for g in graph(project).goals] == [("a", ()), ("a.call_back", ())]
    editing.undo(project, redo=True)
    assert (len(graph(project).goals), len(graph(project).merges)) == (5, 1)


def test_redoing_a_deletion_does_not_part_an_earlier_merge(game):
    editing.edit(game, partial(delete, goal_id="smith-shop"))
    deleted = graph(game).by_id.keys()
    editing.undo(game)
    editing.undo(game, redo=True)
    assert graph(game).by_id.keys() == deleted
