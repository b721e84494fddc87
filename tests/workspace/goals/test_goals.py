import json
from datetime import UTC, datetime, timedelta

import pytest
from dbos import DBOS

from cairn.errors import CairnError
from cairn.formats import goals as goal_files
from cairn.formats.files import File
from cairn.goals.editing import delete
from cairn.goals.model import GoalStatus
from cairn.guidance.goal_backend import Note
from cairn.guidance.settings import GuideSettings
from cairn.models.choice import Role
from cairn.workspace.goals import (
    agent_goals,
    editing,
    examples,
    exchange,
    experiences,
    schedule,
    sleeping,
    state,
)
from cairn.workspace.jobs import job_runner
from cairn.workspace.project import UserContext, configure
from cairn.workspace.team import models
from tests.builders import project_with, run
from tests.goals.support import link
from tests.model_server import Fault, ModelServer

A, B = {"id": "a", "description": "Refund orders"}, {"id": "b", "description": "Hire help"}


def load(user_context, **document):
    return exchange.import_goals(
        user_context, "shop", goal_files.read(File.of("g.json", json.dumps(document)))
    ).project


def graph(project):
    return state.stored(project).graph


def link_records(*texts):
    return [link(text).model_dump() for text in texts]


@pytest.mark.parametrize(
    ("document", "named"),
    [
        ({"goals": [A, B | {"urgency": 1.5}]}, r"goal 2 \(“b”\), urgency"),
        ({"goals": [A | {"feasibility": float("nan")}]}, "feasibility"),
        ({"goals": [A | {"pleasure": -2}]}, "pleasure"),
        ({"goals": [A | {"status": "finished"}]}, "status.*'finished'"),
        ({"goals": [A | {"horizon": "soon"}]}, "horizon.*'soon'"),
        ({"goals": [A | {"deadline": "01/02/2027"}]}, "deadline.*'01/02/2027'"),
        ({"goals": [A | {"deadline": 2027}]}, "deadline"),
        ({"goals": [A | {"description": " "}]}, "description"),
        ({"goals": [A, A]}, "two goals have the id “a”"),
        ({"goals": [A, B], "links": [{"source": "a", "target": "b", "type": "likes"}]}, "'likes'"),
        ({"goals": [A], "links": link_records("a enables ghost")}, "“ghost”"),
        ({"goals": [A, B], "links": link_records("a blocks b", "a requires b")}, "cycle"),
        (
            {
                "goals": [A],
                "experiences": [{"id": "e", "text": "x", "time": "2027-01-01", "related": ["f"]}],
            },
            "“f”",
        ),
        ({"goals": [A] * 20_001}, "at most 20,000"),
        ({"goals": [A], "dismissed": [["merge"]]}, "dismissed"),
        ({"nodes": []}, "holds no goals"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_nothing_is_stored(user_context, document, named):
    with pytest.raises(CairnError, match=named):
        load(user_context, **document)
    assert user_context.names() == []


def test_a_file_is_read_as_people_type_it(user_context):
    typed = {
        "ID": 7,
        "Description": " Ship ",
        "status": "Dormant ",
        "deadline": "2027-03-01",
        "horizon": "",
        "urgency": "0.5",
        "owner": "x",
    }
    read = goal_files.parse(
        {"Goals": [typed, B], "links": [{"source": 7, "target": "b", "type": "Contributes_To"}]},
        "g",
    )
    goal = read.goals[0]
    assert (goal.id, goal.description, goal.status, goal.urgency) == ("7", "Ship", "dormant", 0.5)
    assert goal.deadline == datetime(2027, 3, 1, tzinfo=UTC)
    assert read.links == (link("7 contributes-to b"),)
    assert "owner" in read.warnings[0]


def test_an_import_adds_and_updates_and_an_export_reads_back(user_context):
    load(user_context, goals=[A | {"urgency": 0.4}, B], links=link_records("a enables b"))
    project = load(user_context, goals=[A | {"feasibility": 1}])
    assert [(g.id, g.urgency, g.feasibility) for g in graph(project).goals] == [
        ("a", 0.4, 1),
        ("b", 0, 0.5),
    ]
    text = exchange.export(examples.create(user_context, "research"))
    assert (
        exchange.export(
            exchange.import_goals(user_context, "copy", goal_files.read(File.of("g", text))).project
        )
        == text
    )


def test_the_html_export_keeps_text_as_text(user_context):
    page = exchange.export(
        load(user_context, goals=[A | {"description": "</script><b>Win</b>"}]), "html"
    )
    assert "Win" in page
    assert "<b>Win" not in page
    assert "<title>Goals</title>" in page
    assert "Click a goal" in page
    assert '["Priority", "0.23 = urgency 0.00 + feasibility 0.10 + valence 0.12' in page


def test_undo_takes_back_ones_own_edit_and_leaves_the_rest(user_context):
    project = load(user_context, goals=[A, B], links=link_records("a requires b"))
    editing.write(project, "a", urgency=0.9)
    editing.edit(project, lambda editor: delete(editor, "b"), "once")
    assert graph(project).by_id["a"].status == "active"
    editing.write(
        UserContext(user_context.database, "Another").open("shop"), "a", description="Reworded"
    )
    sleeping.sleep(project)
    for gesture in ("first", "first", "second"):
        editing.undo(project, gesture)
    goal = graph(project).by_id["a"]
    assert (goal.description, goal.urgency, goal.status) == ("Reworded", 0, "blocked")
    editing.undo(project, redo=True)
    assert (graph(project).by_id["a"].urgency, len(graph(project).goals)) == (0.9, 2)


def test_undo_leaves_a_field_that_another_has_changed_since(user_context):
    project = load(user_context, goals=[A])
    editing.write(project, "a", urgency=0.9, feasibility=0.1, status="dormant")
    editing.write(
        UserContext(user_context.database, "Another").open("shop"),
        "a",
        urgency=0.3,
        status="completed",
    )
    editing.undo(project)
    goal = graph(project).by_id["a"]
    assert (goal.urgency, goal.feasibility, goal.status) == (0.3, 0.5, "completed")


def test_the_latest_texts_count_and_links_of_runs_do_not_crowd_them_out(user_context, monkeypatch):
    monkeypatch.setattr(state, "MOST_REMEMBERED", 2)
    texts = [{"id": day, "text": "x", "time": f"2026-01-0{day}"} for day in "321"]
    project = load(user_context, goals=[A], experiences=texts)
    project_with(user_context, [run("refund")])
    experiences.link(project, "run-1", ["a"], [])
    assert [each.id for each in state.experiences(project)] == ["2", "3", "run-1"]


def test_a_second_sleep_and_a_preview_change_nothing(user_context):
    project = examples.create(user_context, "research")
    first = sleeping.sleep(project)
    assert sleeping.get(project, first.id).changes == first.changes != ()
    row = state.stored(project)
    assert sleeping.sleep(project, first.time).changes == ()
    later, _ = sleeping.preview(
        project, row, state.experiences(project), first.time + timedelta(days=15)
    )
    assert len(later.goals) == len(row.graph.goals) + 3
    assert graph(project).model_dump() == row.graph.model_dump()


def test_a_posted_status_holds_until_it_is_withdrawn(user_context):
    project = load(user_context, goals=[A, B], links=link_records("a requires b"))
    with pytest.raises(CairnError, match="“ghost”"):
        editing.post_statuses(project, {"a": GoalStatus.ACTIVE, "ghost": GoalStatus.ACTIVE})
    assert state.stored(project).posted == {}
    for posted, expected in ((GoalStatus.ACTIVE, "active"), (None, "blocked")):
        editing.post_statuses(project, {"a": posted})
        sleeping.sleep(project)
        assert graph(project).by_id["a"].status == expected


def test_runs_are_experiences_but_only_training_ones_are_recalled_and_only_if_allowed(user_context):
    project = load(user_context, goals=[A, B])
    runs = [
        run("refund", 0.0, id="mine", task="Refund order one", split="train"),
        run("refund", 0.0, task="Refund order two", split="test"),
    ]
    project_with(user_context, runs)
    assert (
        agent_goals.recall(project, "", "a", 5)
        == agent_goals.recall(project, "refund", None, 5)
        == []
    )
    configure(project, project.settings().model_copy(update={"guide": GuideSettings(recall=1)}))
    assert [goal.id for goal in agent_goals.active_goals(project).goals] == ["b", "a"]
    assert [mood.pleasure < 0.2 for mood in state.moods(project, "a")] == [False, True]
    assert [memory.text for memory in agent_goals.recall(project, "", "a", 5)] == [
        "Refund order one"
    ]
    agent_goals.note(project, Note(text="The till was down", related=["mine"]))
    assert experiences.link(project, "mine", ["b"], []) == "run-1"
    assert [memory.weight for memory in agent_goals.recall(project, "", "b", 5)] == [1, 0.7]


def test_only_idle_projects_with_goals_are_due(user_context):
    user_context.create("without goals")
    project, start = load(user_context, goals=[A]), datetime.now(UTC)

    def due(minutes):
        return sleeping.due(user_context.database, start + timedelta(minutes=minutes))

    assert (due(9), due(11)) == ([], [project.id])
    sleeping.sleep(project)
    assert (due(11), due(62)) == ([], [project.id])
    project_with(user_context, [run("refund")])
    assert (due(9), due(11)) == ([], [project.id])


def test_the_schedule_puts_idle_projects_to_sleep(user_context, monkeypatch):
    project = examples.create(user_context, "assistant")
    with job_runner.JobRunner(user_context.database):
        DBOS.trigger_schedule(schedule.SCHEDULE_NAME).get_result()
        assert sleeping.times(project) == {}
        monkeypatch.setattr(sleeping, "IDLE_AFTER", timedelta(0))
        DBOS.trigger_schedule(schedule.SCHEDULE_NAME).get_result()
    [record] = (sleeping.get(project, number) for number in sleeping.times(project))
    assert (record.person, record.changes[0].description) == ("Schedule", "Help with cooking")


def with_model(user_context, server):
    project = examples.create(user_context, "assistant")
    models.choose(project, Role.REFINER, server.choice())
    editing.configure(project, use_model=True)
    editing.write(project, "passport", urgency=0.9)
    return project


def test_a_model_expands_and_recognizes_and_is_not_asked_twice(user_context):
    subjects = {"Meals": (1, 3, 5), "football": (4, 4, 77, 78), "small talk": (2, 6, 8)}
    labelled = [
        {"number": number, "first_words": "", "subject": subject}
        for subject, numbers in subjects.items()
        for number in numbers
    ]
    with ModelServer(
        {"sub_goals": ["Take a photo", " ", "Post the form"]}, {"messages": labelled}
    ) as server:
        project = with_model(user_context, server)
        added = [c.description for c in sleeping.sleep(project).changes if c.what == "Added"]
        assert added == ["Take a photo", "Post the form", "Help with meals"]
        sleeping.sleep(project)
        assert len(server.requests) == 2


def test_an_edit_made_while_the_model_thinks_is_kept(user_context):
    def meanwhile(_request):
        editing.write(user_context.open("assistant"), "late", description="Water the plants")
        return {"sub_goals": ["Post the form"]}

    with ModelServer(meanwhile, {"messages": []}) as server:
        sleeping.sleep(project := with_model(user_context, server))
        assert len(server.requests) == 2
    assert {"late", "passport.post_the_form", "help_with_cooking"} < graph(project).by_id.keys()


@pytest.mark.parametrize("fault", [Fault(500), "no JSON here"])
def test_sleep_goes_on_without_a_model_that_fails(user_context, fault):
    with ModelServer(fault) as server:
        project = with_model(user_context, server)
        assert len(sleeping.sleep(project).problems) == 2
    assert graph(project).by_id["passport"].resolution == "low"
    assert "help_with_cooking" in graph(project).by_id
