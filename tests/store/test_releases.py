"""What each release stored must open, whole, in this one."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sqlmodel import select
from sqlmodel.main import default_registry

from cairn.evolution.plan import Plan
from cairn.gate import verdict_text
from cairn.guidance.guide import Guide
from cairn.runs.rates import Rate
from cairn.store import schema
from cairn.workspace.experiments import control_group, experiments
from cairn.workspace.goals import state
from cairn.workspace.graphs import drafts, live
from cairn.workspace.graphs.local_backend import LocalBackend
from cairn.workspace.review import proposals, rejections
from cairn.workspace.runs import judge, run_records
from cairn.workspace.team import backups
from cairn.workspace.team.rights import Bearer, UnknownCallerError
from cairn.workspace.workspace import open_user_context
from tests.releases import make
from tests.workspace.helpers import evolve

ANNS = Bearer.of("Ann's token")
RELEASES = sorted((Path(__file__).parents[1] / "releases").glob("*.db.gz"))


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_releases_database_opens_whole(release, backend, request, tmp_path):
    (old := tmp_path / "old.db").write_bytes(gzip.decompress(release.read_bytes()))
    with closing(sqlite3.connect(old)) as raw:
        names = raw.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        sizes = {
            name: raw.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0] for (name,) in names
        }
    if backend == "sqlite":
        user_context = open_user_context(old)
    else:
        backups.restore(user_context := request.getfixturevalue("user_context"), old)
        sizes["history"] += sizes["project"]  # each is told of the restore

    with user_context.database.read() as session:
        kept = {table.name for table in schema.tables(session.connection())} & {*sizes}
        rows = {m.local_table.name: m.class_ for m in default_registry.mappers}
        loaded = {name: len(session.exec(select(rows[name])).all()) for name in kept}
    assert loaded == {name: sizes[name] for name in kept}
    assert all(loaded.values())

    shop = user_context.open("shop")
    assert run_records.get(shop, 41).steps[0].arguments == {"id": 17}
    assert "Say 谢谢" in [node.name for node in drafts.get(shop).graph.nodes]
    assert (live.version(shop).number, len(rejections.rejections(shop))) == (2, 1)
    assert state.current(shop).graph.by_id["refunds"].description == "Refund faster"
    assert Guide(LocalBackend(shop)).start("Refund").advise().next[0].tool == "find_user"
    assert evolve(shop, 1, plan=Plan()).progress == "finished"
    user_context.database.close()


def restored(user_context, packed, tmp_path):
    (old := tmp_path / "old.db").write_bytes(gzip.decompress(packed))
    backups.restore(user_context, old)
    return user_context


def test_the_first_releases_verdicts_are_of_fit_and_its_ranking_is_by_habit(user_context, tmp_path):
    shop = restored(user_context, RELEASES[0].read_bytes(), tmp_path).open("shop")
    first = proposals.get(shop, 1)
    assert (first.validation.fit.verdict, first.validation.measurable) == ("better", False)
    assert verdict_text.headline(first.validation).endswith("It fits the logs better.")
    added = {edit.element.key for edit in first.edits if edit.action == "add"}
    assert first.candidate.graph.learned == added
    assert live.ranks_by_habit_alone(shop)
    live.refresh(shop)
    assert not live.ranks_by_habit_alone(shop)


@pytest.mark.parametrize("release", RELEASES[1:], ids=lambda path: path.name)
def test_a_later_releases_experiment_and_judge_are_kept(release, user_context, tmp_path):
    desk = restored(user_context, release.read_bytes(), tmp_path).open("desk")
    (tried,) = experiments.every(desk)
    assert experiments.get(desk, tried.id).share == 0.5
    assert control_group.get(desk).share == 0.1
    assert judge.state(desk).agreement.on_failures == Rate(20, 20)


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["sqlite"])
def test_the_next_releases_database_would_have_rows_in_every_table(user_context, tmp_path):
    with restored(user_context, make.packed_database(), tmp_path).database.read() as session:
        tables = schema.tables(session.connection())
        assert [each.name for each in tables if not session.exec(each.select()).first()] == []


def test_those_whom_the_first_release_removed_are_out_with_their_tokens(
    user_context, tmp_path, monkeypatch
):
    (old := tmp_path / "old.db").write_bytes(gzip.decompress(RELEASES[0].read_bytes()))
    with closing(sqlite3.connect(old)) as raw, raw:
        (shop,) = raw.execute("SELECT id FROM project WHERE name = 'shop'").fetchone()
        for table, values in (
            ("member (address, role", "'*@a.com', 'expert'"),
            ("history (action, subject, reason", "'revoked', 'The role of ann@a.com', ''"),
            ("token (name, role, issuer, digest", f"'x', 'agent', 'ann@a.com', '{ANNS.digest}'"),
        ):
            row = f"{values}, {shop}, '2026-01-01 00:00:00.000000'"
            raw.execute(f"INSERT INTO {table}, project_id, created_at) VALUES ({row})")
    backups.restore(user_context, old)
    monkeypatch.setenv("CAIRN_ADMINS", "root@a.com")
    assert [user_context.for_member(f"{who}@a.com").names() for who in ("ann", "bob")] == [
        [],
        ["shop"],
    ]
    with pytest.raises(UnknownCallerError, match="lost their role"):
        user_context.for_token("Ann's token")
