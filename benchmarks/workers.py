"""How much faster four worker processes validate than one, with an agent that mostly waits.

python -m benchmarks.workers
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from cairn.agents.agent import Task
from cairn.formats.files import File
from cairn.gate.validation import Validation
from cairn.guidance.guide import Guide
from cairn.paths import app_folder
from cairn.runs.model import Split
from cairn.workspace.evolution import agents, evolutions
from cairn.workspace.jobs import registry
from cairn.workspace.project import UserContext
from cairn.workspace.workspace import open_user_context

SECONDS_A_RUN = 2.0


def play(task: Task, guide: Guide) -> float:
    """Scripted. It must verify before it pays, and follows advice on about half of the tasks."""
    chance, run = random.Random(task.id), guide.start(task.text)
    is_careful, listens = chance.random() < 0.35, chance.random() < 0.5
    if is_careful or (listens and any(step.tool == "verify" for step in run.advise().next)):
        run.record("verify")
    run.record("pay")
    time.sleep(SECONDS_A_RUN * (task.split is Split.VALIDATION))
    return float(len(run.steps) == 2)


def validate(
    user_context: UserContext, worker_count: int, runs_at_once: int
) -> tuple[float, Validation]:
    """The seconds from a proposal's reaching the gate to its verdict."""
    name = f"{worker_count} workers"
    tasks = (json.dumps({"id": f"t{n}", "task": "Pay me back"}) for n in range(600))
    agents.import_tasks(user_context, name, File.of("tasks.jsonl", "\n".join(tasks)))
    project = user_context.open(name)
    agents.set_up(project, agent="waiting", concurrency=runs_at_once)
    command = [sys.executable, "-m", "cairn", "worker"]
    started = [subprocess.Popen(command, cwd=app_folder()) for _ in range(worker_count)]
    try:
        _when(lambda: len(registry.living(user_context.database)) == worker_count)
        time.sleep(5)  # until each has started, and knows of the others
        evolution_id = evolutions.start(project, 1).id
        began = _when(lambda: "validating" in evolutions.get(project, evolution_id).note)
        ended = _when(lambda: bool(evolutions.get(project, evolution_id).rounds))
        evolutions.cancel(project, evolution_id)
    finally:
        for worker in started:
            worker.terminate()
            worker.wait()
    validation = evolutions.get(project, evolution_id).rounds[0].validation
    assert validation
    return ended - began, validation


def _when(condition: Callable[[], bool]) -> float:
    while not condition():
        time.sleep(0.1)
    return time.monotonic()


def main() -> None:
    os.environ["CAIRN_AGENTS"] = "waiting=benchmarks.workers:play"
    os.environ["CAIRN_LOG_LEVEL"] = "warning"
    print("| Runs at once in a worker | 1 worker | 4 workers | Times as fast |")
    with tempfile.TemporaryDirectory() as folder:
        for runs_at_once in (1, 2):
            seconds, cells = [], []
            for number in (1, 4):
                # A database each, so that every evolution draws the same seeds.
                os.environ["CAIRN_DB"] = str(Path(folder) / f"{number}-{runs_at_once}.db")
                taken, validation = validate(open_user_context(), number, runs_at_once)
                seconds.append(taken)
                cells.append(
                    f"{taken:.1f} s: {validation.verdict}, {validation.comparison.n} pairs"
                )
            print(f"| {runs_at_once} | {' | '.join(cells)} | {seconds[0] / seconds[1]:.2f} |")


if __name__ == "__main__":
    main()
