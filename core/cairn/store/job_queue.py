"""The agent runs in DBOS's tables. Each holds its task, its snapshot and in the end its steps."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from cairn.records.evolutions import Progress
from cairn.store import evolutions
from cairn.store.database import Database, explained
from cairn.store.engines import WAIT_SECONDS
from cairn.store.evolutions import EvolutionRow

RUN_WORKFLOW = "run_errand"


def file_of(database: Database) -> Path | None:
    """On SQLite, if a job has ever run."""
    path = Path(str(sa.make_url(database.jobs_url).database))
    return path if database.is_sqlite and path.exists() else None


def clear(database: Database) -> list[EvolutionRow]:
    """Removes the runs of evolutions that have ended. Gives the evolutions that still have some."""
    with explained(), _engine(database) as engine:
        if engine is None:
            return []
        from dbos import DBOSClient  # slow to import, and most commands do without

        client = DBOSClient(system_database_engine=engine, retry_connection_errors=False)
        try:
            queued = client.list_workflows(name=RUN_WORKFLOW, load_input=False, load_output=False)
            with database.read() as session:  # second, so that none has started unseen
                running = evolutions.find(session, progress=Progress.RUNNING)
            jobs = {each.workflow_id: each.workflow_id.partition("-run-")[0] for each in queued}
            wanted = {evolution.job_id for evolution in running}
            client.delete_workflows([name for name, job in jobs.items() if job not in wanted])
        finally:
            client.destroy()
    return [evolution for evolution in running if evolution.job_id in jobs.values()]


@contextmanager
def _engine(database: Database) -> Iterator[sa.Engine | None]:
    """None until DBOS has made its tables."""
    if database.is_sqlite and not file_of(database):
        yield None
        return
    options, schema = ({"timeout": WAIT_SECONDS}, None) if database.is_sqlite else ({}, "dbos")
    engine = sa.create_engine(database.jobs_url, connect_args=options, hide_parameters=True)
    try:
        yield engine if sa.inspect(engine).has_table("workflow_status", schema) else None
    finally:
        engine.dispose()
