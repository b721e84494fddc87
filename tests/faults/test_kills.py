import multiprocessing
import random
import time
from collections import Counter
from contextlib import suppress

from cairn.records.history import Action
from cairn.store import versions
from cairn.workspace.evolution import evolutions
from cairn.workspace.review import proposals
from cairn.workspace.runs import run_records, run_search
from tests.faults import victim

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["tests.faults.victim"])


class Witness:
    def __init__(self, db):
        self.db = db
        self.heard = []
        self.finished = 0  # projects
        self.seconds = {}  # that each phase takes, at its quickest
        self.phase = None

    def watch(self, until, then_wait=0.0):
        ours, theirs = PROCESSES.Pipe(duplex=False)
        process = PROCESSES.Process(target=victim.work, args=(self.db, self.finished, theirs))
        process.start()
        theirs.close()
        self.phase = None
        try:
            while not until(self._hear(ours)):
                pass
            time.sleep(then_wait)
        finally:
            process.kill()
            process.join()
        with suppress(EOFError):
            while self._hear(ours):
                pass

    def _hear(self, pipe):
        assert pipe.poll(120), "the work did not go on"
        self.heard.append(message := pipe.recv())
        if message[0] in ("begins", "ends"):
            if self.phase and not self.finished:
                self.seconds[self.phase] = time.monotonic() - self._since
            self.phase, self._since = message[1], time.monotonic()
        if message[0] == "ends":
            self.finished, self.phase = message[2] + 1, None
        return message


def test_kills_at_random_moments_lose_nothing_and_repeat_nothing(user_context, db, full):
    chance, witness, kills = random.Random(0), Witness(db), Counter()
    witness.watch(until=lambda message: message[0] == "ends")
    for turn in range(100 if full else 3):
        phase = victim.PHASES[turn % 3]
        delay = chance.uniform(0, witness.seconds[phase])
        witness.watch(lambda message, p=phase: message[:2] == ("begins", p), delay)
        kills[witness.phase or "between"] += 1
        for kind, name, what in witness.heard:
            if kind == "stored":
                assert (
                    len(run_search.matching(user_context.open(name), run_search.RunFilter()))
                    >= what
                )
            elif kind == "approved":
                assert proposals.get(user_context.open(name), what).status == "approved"
        witness.heard.clear()
    witness.watch(until=lambda message: message[0] == "ends")

    expected = story(user_context.open("shop 0"))  # which was never interrupted
    assert expected["approvals"]
    assert expected["runs"] == expected["counted"] == victim.FILES * victim.RUNS_A_FILE
    for number in range(1, witness.finished):
        assert story(user_context.open(f"shop {number}")) == expected
    print(f"{kills.total()} kills over {witness.finished} projects: {dict(kills)}")


def story(project):
    with project.read() as session:
        went_live = len(versions.live_log(session, project.id))
    return {
        "runs": len(run_search.matching(project, run_search.RunFilter())),
        "counted": sum(each.runs for each in run_records.counts(project).values()),
        "evolutions": [row.progress for row in evolutions.every(project)],
        "rounds": [(p.round, p.status, p.candidate.graph) for p in proposals.find(project)],
        "approvals": len(proposals.decisions(project, actions=[Action.APPROVED])),
        "went live": went_live,
        "looks": (project.state().validation_uses, project.state().test_looks),
    }
