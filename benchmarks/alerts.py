"""Simulated: false alarms on steady traffic, and how soon a real change is raised.

python -m benchmarks.alerts [TRIALS]
"""

import sys
from collections.abc import Callable
from statistics import median

import numpy as np

from cairn.runs.changes import Margin, Series, fall_between, fall_within
from cairn.workspace.monitoring import alerts

BEFORE, AFTER, READ_EVERY, LATE_BY = 500, 2_000, 5, 100
# The share of good runs before and after, the margin, and whether a version goes live between.
CASES = {
    "Success steady at 75%": (0.75, 0.75, alerts.SUCCESS_MARGIN, False),
    "Success steady at 75%, new version": (0.75, 0.75, alerts.SUCCESS_MARGIN, True),
    "The same, successes known late": (0.75, 0.75, alerts.SUCCESS_MARGIN, True),
    "Failed calls steady in 10% of runs, new version": (0.9, 0.9, alerts.CALLS_MARGIN, True),
    "A control group of 20% begins": (1.0, 0.8, alerts.ADVICE_MARGIN, False),
    "Success 75% to 44%, new version": (0.75, 0.44, alerts.SUCCESS_MARGIN, True),
    "Success 75% to 44%": (0.75, 0.44, alerts.SUCCESS_MARGIN, False),
    "Success 75% to 65%, new version": (0.75, 0.65, alerts.SUCCESS_MARGIN, True),
    "Failed calls 10% to 30% of runs": (0.9, 0.7, alerts.CALLS_MARGIN, False),
    "Advice stops": (1.0, 0.0, alerts.ADVICE_MARGIN, False),
}


def first_alert(
    before: Series, after: Series, margin: Margin, is_new: bool, known: Callable[[Series], Series]
) -> int | None:
    for runs in range(READ_EVERY, len(after) + 1, READ_EVERY):
        own = known(after[:runs] if is_new else np.concatenate([before, after[:runs]]))
        if fall_within(own, margin, len(own)):
            return runs
        if is_new and fall_between(before, own, margin, len(own)):
            return runs
    return None


def with_late_successes(series: Series) -> Series:
    is_late = np.arange(len(series)) >= len(series) - LATE_BY
    return np.where(is_late & (series == 1), np.nan, series)


def main(trials: int = 200) -> None:
    print(f"| Traffic | Raised within {AFTER:,} runs | After (median) |")
    for number, (name, (was, now, margin, is_new)) in enumerate(CASES.items()):
        chance = np.random.default_rng(number)
        known = with_late_successes if "late" in name else np.asarray
        found = [
            first_alert(
                (chance.random(BEFORE) < was).astype(float),
                (chance.random(AFTER) < now).astype(float),
                margin,
                is_new,
                known,
            )
            for _ in range(trials)
        ]
        delays = [runs for runs in found if runs]
        delay = f"{median(delays):.0f} runs" if 2 * len(delays) > trials else ""
        print(f"| {name} | {len(delays) / trials:.1%} | {delay} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
