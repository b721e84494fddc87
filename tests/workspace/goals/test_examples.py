from datetime import UTC, datetime, timedelta

import pytest

from cairn.errors import CairnError
from cairn.goals.editor import GoalGraphEditor
from cairn.goals.recall import recall
from cairn.goals.suggestions import suggestions
from cairn.workspace.goals import agent_goals, editing, examples, sleeping, state
from tests.goals.support import link


def in_days(days):
    return datetime.now(UTC) + timedelta(days=days)


def listed(project):
    return {goal["id"]: goal for goal in agent_goals.listing(state.stored(project).graph)}


def parts_of(project, goal_id):
    return [g["description"] for g in listed(project).values() if goal_id in g["part_of"]]


def test_research_prunes_the_far_goal_and_expands_the_paper_near_its_deadline(user_context):
    project = examples.create(user_context, "research")
    editing.undo(project)
    assert len(parts_of(project, "understand")) == 3
    sleeping.sleep(project)
    assert parts_of(project, "understand") == ["Keep a reading group going"]
    assert parts_of(project, "paper") == []
    assert listed(project)["replicate"]["avoided"]
    sleeping.sleep(project, in_days(12))
    assert len(parts_of(project, "paper")) == 3
    assert [listed(project)[each]["resolution"] for each in ("understand", "paper")] == [
        "low",
        "high",
    ]


def test_product_ships_first_once_the_hire_is_made(user_context):
    project = examples.create(user_context, "product")
    sleeping.sleep(project)
    assert (listed(project)["ship"]["status"], listed(project)["ship"]["waits_for"]) == (
        "blocked",
        ["hire"],
    )
    with pytest.raises(
        CairnError, match=r"“Ship v2\.0” waits for “Hire a backend engineer”, which"
    ):
        editing.edit(project, lambda editor: editor.link(link("hire requires ship")))
    links = state.stored(project).graph.links
    assert link("hire requires ship") not in links
    assert {link("community enables plugins"), link("plugins enables community")} < set(links)
    editing.write(project, "hire", status="completed")
    sleeping.sleep(project)
    assert agent_goals.active_goals(project).goals[0].description == "Ship v2.0"
    editor = GoalGraphEditor(state.stored(project).graph, in_days(0))
    assert [offer.goals[0] for offer in suggestions(editor)] == ["api", "ship"]


def test_assistant_recognizes_cooking_alone_and_has_feelings(user_context):
    project = examples.create(user_context, "assistant")
    before = listed(project)
    sleeping.sleep(project)
    [new] = [goal for goal in listed(project).values() if goal["id"] not in before]
    assert (new["description"], new["origin"]) == ("Help with cooking", "experience")
    assert listed(project)["trip"]["feeling"] != "frustration"
    editing.edit(project, lambda editor: editor.link(link("passport blocks trip")))
    assert listed(project)["trip"]["feeling"] == "frustration"
    editing.write(project, "passport", status="completed")
    assert listed(project)["passport"]["feeling"] == "satisfaction"


def test_game_shares_the_blacksmith_and_weighs_memories_by_distance(user_context):
    project = examples.create(user_context, "game")
    sleeping.sleep(project)
    assert "smith-store" not in listed(project)
    assert listed(project)["smith-shop"]["part_of"] == ["sword", "horse"]
    found = recall(
        GoalGraphEditor(state.stored(project).graph, in_days(0)), state.experiences(project)
    )
    weights = {memory.experience.id: memory.weight for memory in found}
    assert weights == {"forge": 1.0, "toll": 0.7, "dice": 0.4, "tavern": 0, "bait": 0}
    assert [memory.id for memory in agent_goals.recall(project, "", "fishing", 5)] == ["bait"]
