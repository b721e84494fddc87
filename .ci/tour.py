"""The tour, on whichever Cairn this Python has installed."""

import time

from cairn.workspace.jobs import JobRunner
from cairn.workspace.tour import Stop, Tour
from cairn.workspace.workspace import open_desk

tour = Tour(open_desk("tour.db"))
with JobRunner(tour.desk.database):
    while not tour.reach(max(Stop)):
        time.sleep(0.2)
assert (tour.run_before.score, tour.run_after.score) == (0, 1)
assert tour.repeat_shortcut("In other words")[1]
assert tour.goals(hired=True).graph().ranking[0].id == "ship"
print("The tour works.")
