"""The proxy's own SQL, on each database."""

import sqlite3
import time
from contextlib import closing

import pytest

from cairn.records.conversations import Conversation, Delivery, Turn
from cairn.records.team import TeamRole
from cairn.store.run_search import RunFilter
from cairn.workspace.project import configure
from cairn.workspace.runs import conversations, deletion, run_records
from cairn.workspace.runs.conversations import Change
from cairn.workspace.team import backups, members
from cairn.workspace.team.rights import Right
from tests.builders import run

NOW = time.time()


def so_far(tools, seconds=0):
    turns = tuple(
        Turn(number=n, time=NOW + n + seconds, history=f"before {tool}", keys=(tool, f"{tool} id"))
        for n, tool in enumerate(tools.split())
    )
    return Conversation(run(tools, None, id="Zoë's?", task="Refund order 17"), turns)


def test_a_conversation_is_found_claimed_and_kept_from_a_late_reply(user_context):
    project, whole = user_context.create("shop"), so_far("a b")
    for change in (Change(so_far("a"), 0), Change(whole, 1), Change(so_far("a late", -0.5), 1)):
        conversations.save(project, [change], {Delivery.ADVISED: 1})
    found = conversations.find(project, ["b id", "late"], ["before a", "before b"])
    first, last = sorted(found, key=lambda each: each.stamp)
    assert [(each.turn, each.is_last) for each in (first, last)] == [
        (whole.turns[0], False),
        (whole.turns[1], True),
    ]
    assert [conversations.claim(project, last) for _ in range(2)] == [True, False]
    loaded = conversations.load(project, whole.thread)
    assert (loaded.turns, loaded.run.steps) == (whole.turns, whole.run.steps)
    assert conversations.load(project, whole.thread, newer_than=whole.time) is None
    assert conversations.request_counts(project) == {Delivery.ADVISED: 3}

    conversations.save(project, [Change(so_far("a c", 1), 1)], {})
    assert run_records.seen_tools(project) == {"a": 1, "c": 1}
    assert not conversations.find(project, ["b"], [])


@pytest.mark.parametrize("backend", ["sqlite"])
def test_turns_move_with_their_project_and_leave_a_backup_with_their_run(user_context, tmp_path):
    shop, whole = user_context.create("shop"), so_far("a b")
    conversations.save(shop, [Change(whole, 0)], {Delivery.ADVISED: 2})
    backups.export_project(shop, path := tmp_path / "shop.db")
    copy = backups.import_project(user_context, path, name="copy")
    assert conversations.load(copy, whole.thread).turns == whole.turns
    assert conversations.request_counts(copy) == {Delivery.ADVISED: 2}

    backups.back_up(user_context, path := tmp_path / "all.db")
    safety = backups.restore(user_context, path)
    deletion.delete(deletion.plan(user_context.open("shop"), RunFilter(text="order 17")))
    with closing(sqlite3.connect(safety)) as kept:
        assert kept.execute("SELECT DISTINCT project_id FROM turn").fetchall() == [(copy.id,)]


def test_the_stamp_changes_with_settings_and_tokens_and_not_with_runs(user_context):
    shop = user_context.create("shop")
    token, secret = members.issue_token(shop, "agent", TeamRole.AGENT)
    project = user_context.for_token(secret).open("shop", Right.REPORT)
    stamps = [conversations.access_stamp(project)]
    conversations.save(project, [Change(so_far("a"), 0)], {})
    assert conversations.access_stamp(project) == stamps[0]
    configure(shop, shop.settings().model_copy(update={"success_mark": 0.5}))
    stamps.append(conversations.access_stamp(project))
    members.revoke_token(shop, token.id)
    assert conversations.access_stamp(project) != stamps[1] != stamps[0]
