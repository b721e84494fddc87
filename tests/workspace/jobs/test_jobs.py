import sqlite3
import subprocess
from datetime import timedelta

import pytest
import sqlalchemy as sa
from dbos import DBOS

from cairn.store import evolutions as stored
from cairn.workspace.evolution import evolutions, rounds
from cairn.workspace.jobs import dispatcher, job_runner
from tests.servers import CAIRN, wait_until
from tests.workspace.helpers import SKELETON, propose


def ended(project, evolution_id):
    return wait_until(lambda: not (e := evolutions.get(project, evolution_id)).is_running and e)


def test_the_job_of_a_killed_process_is_taken_over_and_no_round_is_repeated(shop, monkeypatch):
    propose(shop, SKELETON)
    process = subprocess.Popen(
        [*CAIRN, "evolve", "shop", "--rounds", "6"], stderr=subprocess.DEVNULL
    )
    try:
        wait_until(lambda: evolutions.every(shop) and evolutions.get(shop, 1).rounds, every=0.005)
        with shop.write():  # holds the job back, so that it cannot end before it is killed
            process.kill()
            process.wait()
    finally:
        process.kill()
    interrupted = evolutions.get(shop, 1)
    assert interrupted.is_running
    monkeypatch.setattr(stored, "SILENCE_OF_THE_DEAD", timedelta(seconds=1))
    with job_runner.JobRunner(shop.database):
        evolution = ended(shop, 1)
    assert evolution.progress == "finished"
    assert [p.round for p in evolution.rounds] == list(range(1, len(evolution.rounds) + 1))
    assert shop.state().validation_uses == sum(not p.validation.abstained for p in evolution.rounds)


def test_an_error_of_the_queue_does_not_quote_the_run_that_it_was_given(shop):
    def refuse(_cursor, statement, values, _context):
        if "Jane Roe" in repr(values):
            raise sqlite3.OperationalError("database or disk is full")

    if not shop.database.is_sqlite:
        pytest.skip("The error is SQLite's")
    with job_runner.JobRunner(shop.database):
        sa.event.listen(sa.Engine, "do_execute", refuse)
        try:
            with pytest.raises(sa.exc.OperationalError, match="disk is full") as raised:
                DBOS.enqueue_workflow("evolutions", dispatcher._run_request, "Refund Jane Roe")
        finally:
            sa.event.remove(sa.Engine, "do_execute", refuse)
    assert "Jane Roe" not in str(raised.value)


def test_a_job_that_raises_is_reported_and_frees_the_project(shop, monkeypatch):
    monkeypatch.setattr(rounds, "play_round", lambda *_, **__: 1 / 0)
    with job_runner.JobRunner(shop.database):
        evolution = ended(shop, evolutions.start(shop, 2).id)
    assert evolution.progress == "failed"
    assert evolutions.start(shop, 1).id == 2
