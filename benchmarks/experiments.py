"""Simulated experiments, read after every run: python -m benchmarks.experiments [trials]"""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cairn.gate.randomized import Floats, RandomizedRuns, Reading, runs_needed
from cairn.gate.statistics import Verdict

RUNS = 3_000
_STARTS = np.arange(RUNS)


@dataclass(frozen=True)
class World:
    gain: float = 0
    rate: Callable[[Floats], Floats] = lambda progress: np.full(len(progress), 0.6)
    share: Callable[[Floats], Floats] = lambda progress: np.full(len(progress), 0.5)
    success_delay: tuple[int, int] = (0, 0)  # runs that begin meanwhile: live, and candidate
    hidden: float = 0  # of the candidate's failures, which never get an outcome
    wait: int = 400  # runs


def _drifting(progress: Floats) -> Floats:
    return 0.6 + 0.25 * np.sin(progress * 9)


def _raised(progress: Floats) -> Floats:
    return np.where(progress < 0.15, 0.1, 0.5)


WORLDS = {
    "neutral": World(),
    "neutral, the base rate drifts between 35% and 85%": World(rate=_drifting),
    "neutral, the share goes from 10% to 50%": World(share=_raised),
    "neutral, successes arrive 200 runs after failures": World(success_delay=(200, 200)),
    "neutral, only the live version's successes are late": World(success_delay=(200, 0)),
    "neutral, all of these": World(0, _drifting, _raised, (200, 20)),
    "neutral, hides every failure": World(hidden=1),
    "neutral, hides half of its failures": World(hidden=0.5),
    "+10": World(0.1),
    "+5": World(0.05),
    "-20": World(-0.2),
}


def trial(world: World, seed: int) -> tuple[Verdict, int]:
    """The verdict, and how many runs had begun when it came."""
    chance, progress = np.random.default_rng(seed), _STARTS / RUNS
    shares = world.share(progress)
    treated = chance.random(RUNS) < shares
    won = chance.random(RUNS) < world.rate(progress) + world.gain * treated
    is_hidden = treated & ~won & (chance.random(RUNS) < world.hidden)
    arrives = np.where(is_hidden, np.inf, _STARTS + won * np.take(world.success_delay, treated))

    def reading(begun: int, moment: int) -> Reading:
        is_in = arrives[:begun] <= moment
        scores = np.where(is_in, won[:begun], np.nan)
        awaited = ~is_in & (_STARTS[:begun] + world.wait > moment)
        return Reading(RandomizedRuns(treated[:begun], shares[:begun], scores, awaited, 0.6))

    # A look takes awaited outcomes at their worst, so none gives a verdict before the true ones do.
    truth = Reading(
        RandomizedRuns(treated, shares, won.astype(float), np.zeros(RUNS, bool), 0.6)
    ).decided
    first = min(truth.n - 1 if truth else np.inf, world.wait if world.hidden else np.inf)
    for moment in range(int(min(first, RUNS + world.wait)), RUNS + world.wait):
        if found := reading(min(moment + 1, RUNS), moment).decided:
            return found.verdict, moment + 1
    return Verdict.INCONCLUSIVE, RUNS


def main(trials: int) -> None:
    print(f"Simulated: {trials:,} experiments a row, each of at most {RUNS:,} runs.")
    for name, world in WORLDS.items():
        found = [trial(world, seed) for seed in range(trials)]
        better, worse = ([n for v, n in found if v is w] for w in (Verdict.BETTER, Verdict.WORSE))
        early = sum(n <= 1_500 for n in better)
        line = f"{name}: better {len(better) / trials:.1%} ({early / trials:.1%} within 1,500 runs)"
        line += (
            f", worse {len(worse) / trials:.1%}, median {np.median([n for _, n in found]):.0f} runs"
        )
        forecast = f", forecast {runs_needed(world.gain, 0.5, 0.6):,}" if world.gain else ""
        print(line + forecast, flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2_000)
