"""Simulated: how often the gate, and the paper's rule, call an edit better."""

import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean

from cairn.gate.statistics import POWER, Comparison, Pair, Verdict, compare, compare_as_published

Rule = Callable[[Iterable[Pair]], Comparison]
RULES: dict[str, Rule] = {"cairn.compare": compare, "The paper's rule": compare_as_published}


@dataclass(frozen=True)
class Rates:
    better: float
    pairs: float


def simulate(rule: Rule, gain: float, tasks: int = 200, trials: int = 4_000) -> Rates:
    chance = random.Random(f"{gain} {tasks}")
    results = [rule(pass_fail_pairs(chance, gain, tasks)) for _ in range(trials)]
    return Rates(fmean(r.verdict is Verdict.BETTER for r in results), fmean(r.n for r in results))


def pass_fail_pairs(chance: random.Random, gain: float, tasks: int) -> Iterator[Pair]:
    """Pass/fail tasks of varied difficulty. The two arms are drawn independently."""
    for _ in range(tasks):
        ease = 0.15 + 0.7 * chance.betavariate(2, 2)
        yield float(chance.random() < ease), float(chance.random() < ease + gain)


def _smallest_gain_found(rule: Rule, tasks: int) -> str:
    """As a difference of success rates, which above 15 points is less than what is added."""
    for points in range(0, 90, 5):
        if simulate(rule, points / 100, tasks, trials=500).better >= POWER:
            true_gain = fmean(
                b - a for a, b in pass_fail_pairs(random.Random(0), points / 100, 100_000)
            )
            return f"{true_gain * 100:.0f} points"
    return "none"


def main() -> None:
    print("| Rule | Tasks | 10 points worse | Neutral | 15 points better | Found 4 times in 5 |")
    for tasks in (200, 60, 20):
        for name, rule in RULES.items():
            if rule is compare_as_published and tasks > 20:
                continue  # it reads 20 pairs, however many there are
            rates = [simulate(rule, gain, tasks) for gain in (-0.10, 0, 0.15)]
            cells = [f"{each.better:.1%} ({each.pairs:.0f} pairs)" for each in rates]
            print(
                "|", " | ".join([name, str(tasks), *cells, _smallest_gain_found(rule, tasks)]), "|"
            )


if __name__ == "__main__":
    main()
