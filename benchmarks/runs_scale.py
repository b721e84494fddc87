"""Import, induction and the pages at three sizes, as ratios of CPU time.

python -m benchmarks.runs_scale [LARGEST]
"""

import json
import multiprocessing
import os
import random
import resource
import sqlite3
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from cairn.evolution.induction import induce
from cairn.formats.files import File
from cairn.graph.edits import add, apply
from cairn.graph.model import Edge, Relation
from cairn.runs.model import Run, Step
from cairn.workspace.graphs import live
from cairn.workspace.graphs.fitting import SnapshotFitter
from cairn.workspace.project import Project
from cairn.workspace.review import proposing
from cairn.workspace.runs import importing
from cairn.workspace.workspace import open_user_context

ROOT = Path(__file__).parent.parent
ROUNDS = 3
VIEWS = ("All runs", "Where runs fail", "Recall", "Workflows", "Health", "Outcomes")
PAGES: dict[str, tuple[str, dict[str, str]]] = {
    **{name: (name.lower(), {}) for name in ("Home", "Editor", "Review", "Evolution")},
    **{name: (name.lower(), {}) for name in ("Playground", "Goals", "Settings")},
    **{f"Runs: {view}": ("runs", {"view": view}) for view in VIEWS},
    "One run": ("run", {"run": "1"}),
    "One proposal": ("proposal", {"proposal": "1"}),
}


def write_log(path: Path, runs: int) -> None:
    """Ten calls a run, and a task of its own for each, which is the costly case."""
    chance = random.Random(0)
    with path.open("w") as log:
        for number in range(runs):
            kind = chance.choice(["refund", "cancel", "exchange", "track"])
            middle = chance.choices(["get_order", "get_item", "get_policy", "check_stock"], k=6)
            verified = chance.random() < 0.85
            tools = ["find_user", "verify" if verified else "get_user", *middle, kind, "notify"]
            steps = [
                {
                    "tool": tool,
                    "arguments": {"id": chance.randrange(10**6)},
                    "result": f"Record {chance.randrange(10**6)} is up to date.",
                    "ok": chance.random() > 0.03,
                }
                for tool in tools
            ]
            run = {
                "id": f"run-{number}",
                "task_id": f"task-{number}",
                "task": f"Please {kind} my order {chance.randrange(10**6)}",
                "score": int(chance.random() < (0.85 if verified else 0.3)),
            }
            log.write(json.dumps(run | {"steps": steps}) + "\n")


def timed(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def bare_import(log: Path, db: Path) -> float:
    """Parses each line, and inserts one row for it."""

    def work() -> None:
        with sqlite3.connect(db) as connection, log.open() as lines:
            connection.execute("CREATE TABLE run (id, task_id, task, score, steps)")
            rows = (
                (r["id"], r["task_id"], r["task"], r["score"], json.dumps(r["steps"]))
                for r in map(json.loads, lines)
            )
            connection.executemany("INSERT INTO run VALUES (?, ?, ?, ?, ?)", rows)

    return timed(work)


def cairn_import(log: Path, db: Path) -> tuple[float, float]:
    """Seconds, and the process's peak memory in MB."""
    user_context = open_user_context(db)
    with log.open("rb") as stream:
        seconds = timed(
            lambda: importing.import_runs(user_context, "shop", [File(log.name, stream)])
        )
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def induction(db: Path) -> float:
    """From reading the training runs to the graph."""
    project = open_user_context(db).open("shop")
    return timed(lambda: induce(SnapshotFitter(project).training))


def furnish(db: Path) -> None:
    """A live graph and a proposal, for the pages to show."""
    project = open_user_context(db).open("shop")
    graph = proposing.learn_from_runs(project).graph
    rule = Edge(source="refund", target="verify", relation=Relation.DEPENDS_ON)
    base, changed = live.required_version(project), apply(graph, [add(rule)])
    with project.write() as session:
        proposing.add_proposal(session, project, base, changed, "Verify first", "")


@cache
def opened(db: Path, name: str) -> tuple[Project, Any]:
    from streamlit.testing.v1 import AppTest

    os.environ["CAIRN_DB"] = str(db)
    project, (page, query) = open_user_context(db).open("shop"), PAGES[name]
    app = AppTest.from_string(
        "import streamlit as st\nfrom cairn.ui import session\n"
        "session.link = lambda page, project, label, *_, **__: st.markdown(label)\n"
        "st.context.__class__.cookies = {}\n"
        f"exec(open({str(ROOT / 'pages' / page)!r} + '.py').read())",
        default_timeout=600,
    )
    app.query_params.update(query)
    app.session_state[f"case-{project.id}"] = "refund my order"
    return project, app.run()


def page_time(db: Path, name: str) -> tuple[float, float]:
    """The page's script just after a new run has come in, and again with nothing changed."""
    own = sys.modules["__main__"]
    project, app = opened(db, name)
    new = Run(id=str(time.time()), task_id="task-0", steps=(Step(tool="find_user"),))
    importing.store_runs(project, [new])
    times = timed(app.run), timed(app.run)
    sys.modules["__main__"] = own  # Streamlit puts its script there, and the pool needs this one
    if app.exception or app.error:
        raise RuntimeError(f"{name}: {[*app.exception, *app.error]}")
    return times


def compare_pages(small: Path, large: Path) -> None:
    """A process for each database, taking turns."""
    with process() as first, process() as second:
        sides = ((first, small), (second, large))
        for name in PAGES:
            turns = [
                [pool.submit(page_time, db, name).result() for pool, db in sides] for _ in range(9)
            ]
            pairs = ([median(t[side][at] for t in turns) for side in (0, 1)] for at in (0, 1))
            shown = (f"{a * 1e3:5.0f} {b * 1e3:5.0f} ({b / a:.1f})" for a, b in pairs)
            print(f"{name:24}", ";".join(shown), flush=True)


def process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def alone(work: Callable[..., Any], *arguments: object) -> Any:
    """In a process of its own, so that no measurement inherits another's memory or caches."""
    with process() as pool:
        return pool.submit(work, *arguments).result()


def measure(log: Path, db: Path) -> dict[str, float]:
    for old in db.parent.glob(f"{db.name}*"):
        old.unlink()
    bare = alone(bare_import, log, db.with_name(f"{db.name}-bare"))
    seconds, memory = alone(cairn_import, log, db)
    return {"bare": bare, "import": seconds, "memory": memory, "induction": alone(induction, db)}


def main(largest: int) -> None:
    sizes = sorted({1_000, largest // 10, largest})
    usual = {}
    with TemporaryDirectory() as folder:
        files = {n: (Path(folder, f"{n}.jsonl"), Path(folder, f"{n}.db")) for n in sizes}
        for size, (log, _) in files.items():
            write_log(log, size)
        # The sizes take turns, so that a busy spell of the machine falls on them all.
        rounds = [{size: measure(*files[size]) for size in sizes} for _ in range(ROUNDS)]
        for size in sizes:
            took = usual[size] = {k: median(r[size][k] for r in rounds) for k in rounds[0][size]}
            print(
                f"{size:,} runs: import {took['import']:.2f} s, "
                f"{took['import'] / took['bare']:.1f} times bare ({took['bare']:.2f} s), "
                f"peak {took['memory']:.0f} MB; induction {took['induction']:.2f} s",
                flush=True,
            )
        for name in ("import", "induction"):
            ratio = usual[largest][name] / usual[largest // 10][name]
            print(f"Ten times the runs: {name} takes {ratio:.1f} times", flush=True)
        print(f"Pages at {sizes[0]:,} and {largest:,} runs, in ms: after a new run; unchanged")
        for size in (sizes[0], largest):
            alone(furnish, files[size][1])
        compare_pages(files[sizes[0]][1], files[largest][1])


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
