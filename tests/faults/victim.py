"""A process that imports, evolves and approves, project after project, until it is killed."""

from datetime import timedelta
from itertools import count

from cairn.records.proposals import Status
from cairn.store import evolutions as stored
from cairn.workspace.evolution import evolutions
from cairn.workspace.jobs import registry
from cairn.workspace.jobs.job_runner import JobRunner
from cairn.workspace.review import proposals, reviewing
from cairn.workspace.workspace import open_user_context
from tests.builders import project_with, shop_runs
from tests.servers import wait_until

PHASES = ("import", "evolve", "approve")
FILES, RUNS_A_FILE, ROUNDS = 2, 60, 3


def work(db, first, pipe):
    """Says when each phase begins, and when a write has been acknowledged."""
    stored.SILENCE_OF_THE_DEAD, registry._BEAT_SECONDS = timedelta(seconds=1), 0.2
    user_context = open_user_context(db)
    with JobRunner(user_context.database):
        for number in count(first):
            name = f"shop {number}"
            pipe.send(("begins", "import", number))
            for seed in range(FILES):
                project = project_with(user_context, shop_runs(RUNS_A_FILE, seed), name)
                pipe.send(("stored", name, RUNS_A_FILE * (seed + 1)))
            pipe.send(("begins", "evolve", number))
            if not evolutions.every(project):
                evolutions.start(project, ROUNDS)
            wait_until(lambda p=project: evolutions.every(p)[0].progress != "running", every=0.02)
            pipe.send(("begins", "approve", number))
            for proposal in proposals.find(project, Status.WAITING):
                if not proposals.get(project, proposal.id).is_out_of_date:
                    reviewing.approve(project, proposal.id, "Looks right")
                    pipe.send(("approved", name, proposal.id))
            pipe.send(("ends", name, number))
