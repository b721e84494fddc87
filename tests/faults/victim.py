"""A process that imports, evolves and approves, project after project, until it is killed."""

from datetime import timedelta
from itertools import count

from cairn.store import evolutions as stored
from cairn.store.proposals import Status
from cairn.workspace import evolutions, proposals, review, workers
from cairn.workspace.jobs import JobRunner
from cairn.workspace.workspace import open_desk
from tests.builders import project_with, shop_runs
from tests.servers import wait_until

PHASES = ("import", "evolve", "approve")
FILES, RUNS_A_FILE, ROUNDS = 2, 60, 3


def work(db, first, pipe):
    """Says when each phase begins, and when a write has been acknowledged."""
    stored.SILENCE_OF_THE_DEAD, workers._BEAT_SECONDS = timedelta(seconds=1), 0.2
    desk = open_desk(db)
    with JobRunner(desk.database):
        for number in count(first):
            name = f"shop {number}"
            pipe.send(("begins", "import", number))
            for seed in range(FILES):
                project = project_with(desk, shop_runs(RUNS_A_FILE, seed), name)
                pipe.send(("stored", name, RUNS_A_FILE * (seed + 1)))
            pipe.send(("begins", "evolve", number))
            if not evolutions.every(project):
                evolutions.start(project, ROUNDS)
            wait_until(lambda p=project: evolutions.every(p)[0].progress != "running", every=0.02)
            pipe.send(("begins", "approve", number))
            for proposal in proposals.find(project, Status.WAITING):
                if not proposals.get(project, proposal.row.id).is_out_of_date:
                    review.approve(project, proposal.row.id, "Looks right")
                    pipe.send(("approved", name, proposal.row.id))
            pipe.send(("ends", name, number))
