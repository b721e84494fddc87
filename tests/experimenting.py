"""A change of wording to try, and an agent whose success depends on it."""

import random

from cairn.guidance.guide import Guide
from cairn.workspace.graphs import live
from cairn.workspace.graphs.local_backend import LocalBackend
from tests.builders import graph
from tests.workspace.helpers import propose, reworded

BASE = graph("start>find_user>get_order>refund>end")
HINT = "Ask for the email first"


def reworded_proposal(project, words=HINT):
    return propose(project, reworded(live.version(project).graph, guidance=words))


def arm_of(advice):
    return "candidate" if HINT in advice else "live" if advice else "control"


def guide_of(project):
    return Guide(LocalBackend(project))


def play(guide, runs, seed=0, **rates):
    """Gives each run's arm by its id. A rate of None leaves the run without an outcome."""
    chance, arms = random.Random(seed), {}
    for number in range(runs):
        run = guide.start(f"Refund order {seed}-{number}")
        arms[run.id] = arm = arm_of(run.advise().text)
        run.record("find_user", ok=arm != "live")
        rate = rates.get(arm, 0.5)
        run.finish(None if rate is None else float(chance.random() < rate))
    return arms
