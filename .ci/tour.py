"""The tour, on whichever Cairn this Python has installed."""

import time

from cairn.workspace.jobs.job_runner import JobRunner
from cairn.workspace.tour import Tour, TourStep
from cairn.workspace.workspace import open_user_context

tour = Tour(open_user_context("tour.db"))
with JobRunner(tour.user_context.database):
    while not tour.reach(max(TourStep)):
        time.sleep(0.2)
assert (tour.run_before.score, tour.run_after.score) == (0, 1)
assert tour.repeat_shortcut("In other words")[1]
assert tour.goals(hired=True).graph().ranking[0].id == "ship"
print("The tour works.")
