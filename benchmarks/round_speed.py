"""Timing: one round on 10,000 five-step runs against their import, and replay's memory."""

import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from multiprocessing import get_context
from pathlib import Path

from benchmarks.worlds import World
from cairn.analysis.fitting import fit_snapshot
from cairn.evolution.induction import induce
from cairn.formats.files import File
from cairn.graph.model import LONE_START, Graph
from cairn.guidance.advisor import Advisor
from cairn.guidance.snapshot import Snapshot
from cairn.runs.model import Run, Split
from cairn.runs.splits import Training
from cairn.workspace.evolution import evolutions, rounds
from cairn.workspace.evolution.evidence.replay import ReplayEvidence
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
def imported(runs: Iterable[Run]) -> Iterator[tuple[Project, Path, float]]:
    lines = "\n".join(run.model_dump_json(exclude_defaults=True) for run in runs)
    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder) / "cairn.db"
        user_context = open_user_context(database)
        took = seconds(
            lambda: importing.import_runs(user_context, "w", [File.of("runs.jsonl", lines)])
        )
        yield user_context.open("w"), database, took
        user_context.database.close()


def time_a_round(is_learned: bool) -> str:
    with imported(WORLD.logs(10_000)) as (project, _, import_seconds):
        if is_learned:
            proposing.learn_from_runs(project)
        evolution = evolutions.start(project, 1)
        took = seconds(lambda: rounds.play_round(project, evolution.id, 1))
    return f"{import_seconds:.2f} s | {took:.2f} s | {took / import_seconds:.1f}"


def replays_peak(database: Path, fitted: list[tuple[Graph, Snapshot]]) -> float:
    """In megabytes."""
    source = ReplayEvidence(open_user_context(database).open("w"))
    base, candidate = (Advisor(*each) for each in fitted)
    source.test(base, candidate, "")  # so that loading libraries is not counted
    tracemalloc.start()
    source.validate(base, candidate, "", 0.05)
    return tracemalloc.get_traced_memory()[1] / 1e6


def peaks_as_validation_grows(sizes: Iterable[int]) -> Iterator[float]:
    """Of the same two graphs. Each has a new process, or it would find the last one's caches."""
    others = [
        run.model_copy(update={"split": Split.TRAIN if n % 4 else Split.TEST})
        for n, run in enumerate(WORLD.logs(8_000))
    ]
    training = Training(run for run in others if run.split is Split.TRAIN)
    fitted = [(graph, fit_snapshot(graph, training)) for graph in (LONE_START, induce(training))]
    for size in sizes:
        later = islice(WORLD.logs(len(others) + size), len(others), None)
        held_out = (run.model_copy(update={"split": Split.VALIDATION}) for run in later)
        with (
            imported(chain(others, held_out)) as (_, database, _),
            get_context("spawn").Pool(1) as new,
        ):
            yield new.apply(replays_peak, (database, fitted))


def main() -> None:
    print("| From | Import | Round | Ratio |")
    for name, is_learned in (("A lone start", False), ("A learned graph", True)):
        print(f"| {name} | {time_a_round(is_learned)} |", flush=True)
    sizes = (500, 2_000, 8_000, 32_000)
    for size, peak in zip(sizes, peaks_as_validation_grows(sizes), strict=True):
        print(f"Replay's peak with {size:,} validation runs: {peak:.1f} MB", flush=True)


if __name__ == "__main__":
    main()
