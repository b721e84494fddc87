"""Timing: one round on 10,000 five-step runs against their import, and replay's memory."""

import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.worlds import World
from cairn.formats.files import File
from cairn.runs.model import Run
from cairn.workspace.evolution import evolutions, rounds
from cairn.workspace.evolution.evidence.replay import ReplayEvidence
from cairn.workspace.graphs import live
from cairn.workspace.graphs.fitting import SnapshotFitter
from cairn.workspace.project import Project
from cairn.workspace.review import proposing
from cairn.workspace.runs import importing
from cairn.workspace.workspace import open_user_context

WORLD = World("popular_harmful_step", 0)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


@contextmanager
def imported(runs: Iterable[Run]) -> Iterator[tuple[Project, float]]:
    lines = "\n".join(run.model_dump_json(exclude_defaults=True) for run in runs)
    with tempfile.TemporaryDirectory() as folder:
        user_context = open_user_context(Path(folder) / "cairn.db")
        took = seconds(
            lambda: importing.import_runs(user_context, "w", [File.of("runs.jsonl", lines)])
        )
        yield user_context.open("w"), took
        user_context.database.close()


def time_a_round(is_learned: bool) -> str:
    with imported(WORLD.logs(10_000)) as (project, import_seconds):
        if is_learned:
            proposing.learn_from_runs(project)
        evolution = evolutions.start(project, 1)
        took = seconds(lambda: rounds.play_round(project, evolution.id, 1))
    return f"{import_seconds:.2f} s | {took:.2f} s | {took / import_seconds:.1f}"


def replays_peak(runs: int) -> float:
    """In megabytes."""
    with imported(WORLD.logs(runs)) as (project, _):
        evolutions.cancel(project, evolutions.start(project, 1).id)
        base = SnapshotFitter(project).fit_version(live.required_version(project)).advisor
        candidate = SnapshotFitter(project).fit(proposing.learn_from_runs(project).graph).advisor
        tracemalloc.start()
        ReplayEvidence(project).validate(base, candidate, "", 0.05)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return peak / 1e6


def main() -> None:
    print("| From | Import | Round | Ratio |")
    for name, is_learned in (("A lone start", False), ("A learned graph", True)):
        print(f"| {name} | {time_a_round(is_learned)} |", flush=True)
    for runs in (10_000, 40_000):
        print(f"Replay's peak with {runs // 5:,} validation runs: {replays_peak(runs):.1f} MB")


if __name__ == "__main__":
    main()
