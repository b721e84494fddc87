"""Simulated: does an agent that takes the first suggestion do better than its own habits?

For each world, 1,500 runs are imported, a graph is learned and then evolved with auto-approve.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.worlds import KINDS, World, by_habit, following, perfectly
from cairn.workspace.evolution import evolutions, rounds
from cairn.workspace.graphs.local_backend import LocalBackend
from cairn.workspace.review import proposing
from cairn.workspace.runs import importing
from cairn.workspace.workspace import open_user_context

ROUNDS = 5


class Success(NamedTuple):
    alone: float
    advised: float
    perfect: float

    @property
    def gap_closed(self) -> float | None:
        gap = self.perfect - self.alone
        return (self.advised - self.alone) / gap if gap > 0.005 else None


def measure(world: World, runs: int = 1_500) -> Success:
    with tempfile.TemporaryDirectory() as folder:
        user_context = open_user_context(Path(folder) / "world.db")
        project = user_context.create("world")
        importing.store_runs(project, world.logs(runs))
        proposing.learn_from_runs(project)
        evolution = evolutions.start(project, ROUNDS, auto_approve=True)
        all(rounds.play_round(project, evolution.id, n) for n in range(1, ROUNDS + 1))
        advisor = LocalBackend(project).live().advisor
        user_context.database.close()
    return Success(*map(world.success, (by_habit, following(advisor), perfectly)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kind", choices=KINDS, action="append")
    parser.add_argument("--seeds", type=int, nargs=2, default=[100, 120], metavar=("FROM", "BELOW"))
    given = parser.parse_args()
    print("| World | No advice | Advised | Perfect | Gap closed | Under 80% | Worst against none |")
    for kind in given.kind or KINDS:
        results = [measure(World(kind, seed)) for seed in range(*given.seeds)]
        mean = Success(*map(fmean, zip(*results, strict=True)))
        closed = "" if mean.gap_closed is None else f"{mean.gap_closed:.0%}"
        short = sum(each.gap_closed is not None and each.gap_closed < 0.8 for each in results)
        worst = min(each.advised - each.alone for each in results)
        cells = [kind, *(f"{100 * share:.1f}" for share in mean), closed, str(short)]
        print("|", " | ".join([*cells, f"{100 * worst:+.1f}"]), "|", flush=True)


if __name__ == "__main__":
    main()
