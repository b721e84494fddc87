import sqlite3
from contextlib import closing

import pytest

from cairn.errors import CairnError
from cairn.goals.model import Experience
from cairn.records.team import TeamRole
from cairn.store import schema
from cairn.store.columns import now
from cairn.store.database import Database
from cairn.workspace import examples
from cairn.workspace.evolution import agents, evolutions
from cairn.workspace.goals import editing, experiences, state
from cairn.workspace.graphs import live
from cairn.workspace.graphs.local_backend import LocalBackend
from cairn.workspace.project import UserContext
from cairn.workspace.review import proposals, reviewing
from cairn.workspace.runs import run_records
from cairn.workspace.team import backups, members
from cairn.workspace.team.rights import UnknownCallerError
from tests.builders import project_with, run, shop_runs
from tests.workspace.helpers import SKELETON, SOUND, evolve, propose, reworded


def contents(user_context):
    """Every row, but for what a restore or an import adds."""
    with user_context.database.read() as session:
        connection = session.connection()
        return {
            table.name: [
                {
                    name: value.replace(tzinfo=None) if hasattr(value, "tzinfo") else value
                    for name, value in row._asdict().items()
                    if name not in ("epoch", "job_id")
                }
                for row in connection.execute(table.select().order_by(*table.primary_key))
                if not getattr(row, "reason", "").startswith("From ")
            ]
            for table in schema.tables(connection)
        }


@pytest.fixture
def busy(shop):
    propose(shop, SKELETON)
    evolve(shop, 2)
    editing.write(shop, "refunds", description="Refund faster")
    experiences.link(shop, "run-3", ["refunds"], ["run-4"])
    members.set_role(shop, "reviewer@example.com", TeamRole.REVIEWER)
    return shop


def test_a_restore_gives_back_every_row_and_keeps_what_it_replaces(user_context, busy, tmp_path):
    row, token = members.issue_token(busy, "bot", TeamRole.AGENT)
    before, tag = contents(user_context), (home := LocalBackend(busy)).release().tag
    backups.back_up(user_context, tmp_path / "monday.db")
    project_with(user_context, shop_runs(5), "later")
    members.revoke_token(busy, row.id)
    later = contents(user_context)

    safety = backups.restore(user_context, tmp_path / "monday.db")
    assert contents(user_context) | {"token": 0} == before | {"token": 0}
    with pytest.raises(UnknownCallerError):
        user_context.for_token(token)
    with pytest.raises(CairnError, match="restored meanwhile"):
        propose(busy, SOUND)
    assert home.release().tag != tag
    assert propose(user_context.open("shop"), SOUND)
    backups.restore(user_context, safety)
    assert contents(user_context) == later
    home.deliver(run("find_user"))
    assert len(contents(user_context)["run"]) == len(later["run"]) + 1


def test_a_revocation_outlasts_a_backup_that_is_older_than_its_token(user_context, shop, tmp_path):
    backups.back_up(user_context, tmp_path / "monday.db")
    row, token = members.issue_token(shop, "bot", TeamRole.AGENT)
    _, other_token = members.issue_token(shop, "other bot", TeamRole.AGENT)
    backups.back_up(user_context, tmp_path / "tuesday.db")
    members.revoke_token(shop, row.id)

    backups.restore(user_context, tmp_path / "monday.db")
    backups.restore(user_context, tmp_path / "tuesday.db")
    assert user_context.for_token(other_token).names() == ["shop"]
    with pytest.raises(UnknownCallerError):
        user_context.for_token(token)


def test_no_copy_gives_back_access_that_was_taken_away(user_context, tmp_path):
    backups.back_up(user_context, tmp_path / "before the project.db")
    shop = user_context.create("shop")
    given = {"ann@a.com": "admin", "bob@a.com": "admin", "*@b.com": "expert", "*@c.com": "expert"}
    for address, role in given.items():
        members.set_role(shop, address, TeamRole(role))
    token = members.issue_token(
        user_context.for_member("ann@a.com").open("shop"), "bot", TeamRole.AGENT
    )[1]
    backups.back_up(user_context, tmp_path / "monday.db")
    for address in ("ann@a.com", "cy@b.com", "*@c.com"):
        members.set_role(shop, address, None)
    for address in ("bob@a.com", "di@b.com"):
        members.set_role(shop, address, TeamRole.VIEWER)
    members.sign_out(user_context, "laptop")

    def check(name):
        people = ("ann@a.com", "bob@a.com", "cy@b.com", "di@b.com", "ed@b.com", "flo@c.com")
        contexts = [user_context.for_member(address) for address in people]
        assert {each.person: each.open(name).role for each in contexts if name in each.names()} == {
            "bob@a.com": "viewer",
            "di@b.com": "viewer",
            "ed@b.com": "expert",
        }
        assert members.has_signed_out(user_context, "laptop")
        with pytest.raises(UnknownCallerError):
            user_context.for_token(token)

    check(backups.import_project(user_context, tmp_path / "monday.db", name="twin").name)
    backups.restore(user_context, tmp_path / "monday.db")
    check("shop")
    backups.restore(user_context, tmp_path / "before the project.db")
    check(backups.import_project(user_context, tmp_path / "monday.db").name)
    backups.restore(user_context, tmp_path / "monday.db")
    check("shop")


def test_a_project_moves_whole_between_sqlite_and_this_database(user_context, busy, tmp_path):
    backups.export_project(busy, tmp_path / "shop.db")
    with closing(Database(tmp_path / "laptop.db")) as database:
        laptop = UserContext(database, "Local user")
        backups.export_project(
            backups.import_project(laptop, tmp_path / "shop.db"), tmp_path / "back.db"
        )
        assert contents(laptop) == contents(user_context)
    with pytest.raises(CairnError, match="already a project"):
        backups.import_project(user_context, tmp_path / "back.db")

    twin = backups.import_project(user_context, tmp_path / "back.db", name="twin")
    for old, new in zip(proposals.find(busy), proposals.find(twin), strict=True):
        assert (new.edits, new.validation) == (old.edits, old.validation)
        cited = [
            [r.id for r in run_records.by_numbers(p, each.runs)]
            for p, each in ((busy, old), (twin, new))
        ]
        assert cited[0] == cited[1] != []
    (linked,) = (each for each in state.experiences(twin) if each.goals)
    assert (linked.id, linked.related) == ("run-103", ("run-104",))
    assert live.version(twin).graph == live.version(busy).graph
    assert evolve(twin, 1).progress == "finished"
    assert project_with(user_context, shop_runs(3), "third").id == 3


def test_an_import_renumbers_runs_in_goals_and_nothing_that_only_looks_like_one(
    user_context, shop, tmp_path
):
    editing.write(shop, "run-5", description="run-5", evidence=("run-3", "run-007"))
    experiences.post(shop, Experience(id="run-007", text="A jog", time=now(), goals=("run-5",)))
    experiences.link(shop, "run-3", [], ["run-007", "run-4"])
    editing.edit(shop, lambda board: board.remove("run-5"))
    editing.undo(shop)
    backups.export_project(shop, tmp_path / "shop.db")
    twin = backups.import_project(user_context, tmp_path / "shop.db", name="twin")

    def goals():
        return [(g.id, g.description, g.evidence) for g in state.stored(twin).graph.goals]

    found = {each.id: each for each in state.experiences(twin)}
    assert goals() == [("run-5", "run-5", ("run-103", "run-007"))]
    assert found["run-007"].goals == ("run-5",)
    assert found["run-103"].related == ("run-007", "run-104")
    editing.undo(twin, redo=True)
    assert goals() == []
    editing.undo(twin)
    assert goals() == [("run-5", "run-5", ("run-103", "run-007"))]


def test_a_project_whose_approval_ran_must_pass_tasks_is_imported_beside_itself(
    user_context, tmp_path
):
    project = examples.create(user_context, "refund-desk")
    waiting = propose(project, reworded(live.version(project).graph, pitfalls="Mind the gap."))
    agents.mark_must_pass(
        project, [next(t.id for t in agents.tasks(project) if t.split == "train")]
    )
    reviewing.approve(project, waiting, "Only wording")
    attempts = contents(user_context)["attempt"]
    assert any(row["scope"].startswith("must-pass") for row in attempts)
    backups.export_project(project, tmp_path / "desk.db")
    backups.import_project(user_context, tmp_path / "desk.db", name="twin")
    assert len(contents(user_context)["attempt"]) == 2 * len(attempts)


def test_one_project_is_taken_out_of_a_backup_and_spends_nothing_unasked(
    user_context, shop, tmp_path
):
    evolutions.start(shop, 3)
    user_context.create("other")
    backups.back_up(user_context, tmp_path / "all.db")
    with pytest.raises(CairnError, match=r"holds “.*” and “.*”. Name one"):
        backups.import_project(user_context, tmp_path / "all.db")
    copy = backups.import_project(user_context, tmp_path / "all.db", only="shop", name="copy")
    assert [row.progress for p in (shop, copy) for row in evolutions.every(p)] == [
        "running",
        "cancelled",
    ]


def test_a_bad_file_changes_nothing(user_context, shop, tmp_path):
    backups.back_up(user_context, good := tmp_path / "good.db")
    whole, before = good.read_bytes(), contents(user_context)
    with pytest.raises(CairnError, match="there already"):
        backups.back_up(user_context, good)
    with closing(sqlite3.connect(good)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    for content, cause in {
        b"": "empty or damaged",
        b"Dear diary. " * 50: "not a whole backup",
        whole[: len(whole) // 2]: "not a whole backup",
        good.read_bytes(): "newer Cairn",
    }.items():
        (bad := tmp_path / "bad.db").write_bytes(content)
        with pytest.raises(CairnError, match=cause):
            backups.restore(user_context, bad)
    assert contents(user_context) == before
