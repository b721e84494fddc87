"""A team's own agent, as CAIRN_AGENTS names it. It must verify before it pays."""

import os
import time
import zlib
from pathlib import Path


def play(task, guide):
    run, done = guide.start(task.text), []
    careful = zlib.crc32(task.id.encode()) % 4 == 0
    habit = iter(["verify", "pay"] if careful else ["pay"])
    for _ in range(4):
        advised = run.advise().next
        if not (tool := advised[0].tool if advised else next(habit, None)):
            break
        run.record(tool)
        done.append(tool)
    if log := os.environ.get("TEAM_LOG"):
        with Path(log).open("a") as lines:
            lines.write(f"{task.id}@{os.getpid()}\n")
        time.sleep(0.03)
    wanted = ["pay"] if task.data.get("urgent") else ["verify", "pay"]
    return {"score": done == wanted, "model_calls": 2, "tokens": 10}
