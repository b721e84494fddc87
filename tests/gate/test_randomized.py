from dataclasses import replace

import numpy as np
import pytest

from benchmarks.experiments import WORLDS, trial
from cairn.gate.randomized import RandomizedRuns, Reading, runs_needed


def runs(seed, n=1_000, rate=0.6, gain=0.0, share=0.5, usual=0.6):
    chance = np.random.default_rng(seed)
    shares = np.broadcast_to(share, n).astype(float)
    treated = chance.random(n) < shares
    scores = (chance.random(n) < rate + gain * treated) * 1.0
    return RandomizedRuns(treated, shares, scores, np.zeros(n, bool), usual)


def without(given, lost, awaited=False):
    return replace(given, scores=np.where(lost, np.nan, given.scores), awaited=lost & awaited)


def verdict(given):
    found = Reading(given).decided
    return found and found.verdict


def test_a_neutral_candidate_seldom_wins_though_traffic_and_share_change_together():
    late = np.arange(1_000) >= 300
    options = {"rate": np.where(late, 0.8, 0.3), "share": np.where(late, 0.5, 0.1)}
    assert sum(verdict(runs(seed, **options)) == "better" for seed in range(300)) <= 15
    gains = [Reading(runs(seed, **options)).latest.gain for seed in range(20)]
    assert abs(np.mean(gains)) < 0.03


@pytest.mark.parametrize(("gain", "expected"), [(0.1, "better"), (-0.2, "worse")])
def test_a_true_difference_is_found_in_about_the_time_that_was_forecast(gain, expected):
    found = [Reading(runs(seed, 3_000, gain=gain)).decided for seed in range(100)]
    assert sum(bool(each and each.verdict == expected) for each in found) >= 98
    median = np.median([each.n for each in found if each])
    assert 0.7 < runs_needed(gain, 0.5, 0.6) / median < 1.4


def test_the_band_holds_the_true_gain_at_every_look_and_agrees_with_the_verdict():
    misses = 0
    for seed in range(100):
        reading = Reading(runs(seed, gain=0.15, share=0.2, usual=0.3))
        misses += not (all(reading.curve.low < 0.15) and all(reading.curve.high > 0.15))
        if (found := reading.decided) and found.verdict == "better":
            assert 0 <= found.interval[0] <= found.gain <= found.interval[1]
    assert misses <= 10


def test_awaited_outcomes_never_give_a_verdict_that_the_true_ones_would_not():
    for seed in range(100):
        truth = runs(seed, 400)
        late = (truth.scores == 1) & (truth.treated == seed % 2) & (np.arange(400) >= seed)
        early = Reading(without(truth, late, awaited=True)).decided
        assert early is None or Reading(truth).decided.n <= early.n


@pytest.mark.parametrize("awaited", [True, False])
def test_a_candidate_that_hides_its_failures_never_wins(awaited):
    for seed in range(50):
        truth = runs(seed)
        hidden = without(truth, truth.treated & (truth.scores == 0), awaited)
        assert Reading(hidden).loses_outcomes
        assert verdict(hidden) == "worse" or (awaited and verdict(hidden) is None)


def test_a_live_version_that_loses_outcomes_gives_a_neutral_candidate_no_win():
    wins = 0
    for seed in range(60):
        truth = runs(seed, rate=0.9, usual=0.4)
        wins += verdict(without(truth, ~truth.treated & (np.arange(1_000) % 2 == 0))) == "better"
    assert wins <= 3


def test_outcomes_that_both_arms_lack_alike_only_cost_time():
    given = (runs(seed, 4_000, gain=0.15) for seed in range(20))
    assert {verdict(without(each, np.arange(4_000) % 2 == 0)) for each in given} == {"better"}


def test_the_curve_ends_where_outcomes_are_still_awaited():
    reading = Reading(without(runs(0), np.arange(1_000) >= 600, awaited=True))
    assert 550 <= reading.latest.n <= 610


def test_no_runs_show_nothing():
    reading = Reading(runs(0, 0))
    assert (reading.decided, reading.latest, reading.loses_outcomes) == (None, None, False)


def test_the_benchmark_reads_late_outcomes_as_they_come():
    found, begun = trial(replace(WORLDS["+10"], success_delay=(200, 200)), seed=0)
    assert found == "better"
    assert begun > trial(WORLDS["+10"], seed=0)[1]
