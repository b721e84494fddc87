import doctest
import random
from itertools import repeat

import pytest
from scipy import stats

import cairn
from benchmarks.gate import simulate
from cairn.gate import statistics
from cairn.gate.statistics import estimate_of_runs


def test_the_example_in_the_docstring_runs():
    assert doctest.testmod(statistics) == (0, 1)


@pytest.mark.parametrize(
    ("pair", "verdict"),
    [((0, 1), "better"), ((1, 0), "worse"), ((0.5, 0.55), "better"), ((1, 1), "inconclusive")],
)
def test_it_stops_reading_once_the_verdict_is_clear(pair, verdict):
    pairs = iter([pair] * 500)
    result = cairn.compare(pairs)
    assert result.verdict == verdict
    assert result.n == 500 - len(list(pairs)) < 100
    assert result.interval[0] <= pair[1] - pair[0] <= result.interval[1]


def test_little_evidence_is_inconclusive():
    assert cairn.compare([]).interval == (-1, 1)
    assert cairn.compare([(0, 1)] * 3).verdict == "inconclusive"
    assert cairn.compare(repeat((0.5, 0.501)), limit=70).n == 70


@pytest.mark.parametrize("score", [-0.1, 1.5, float("nan")])
def test_a_score_out_of_range_is_refused(score):
    with pytest.raises(cairn.CairnError, match="from 0 to 1"):
        cairn.compare([(0.5, score)])


def test_it_rarely_passes_a_harmful_edit_and_mostly_passes_a_good_one():
    assert simulate(cairn.compare, -0.10, trials=150).better <= 0.02
    assert simulate(cairn.compare, 0.15, trials=150).better >= 0.75


def test_small_gains_do_not_hide_rare_large_losses():
    chance = random.Random(0)

    def pairs():  # +5 points nineteen times in twenty, and -95 once: no gain at all
        return ((0.95, 0.0 if chance.random() < 0.05 else 1.0) for _ in range(200))

    assert sum(cairn.compare(pairs()).verdict == "better" for _ in range(150)) <= 12


@pytest.mark.parametrize("passes", [0, 3, 7])
def test_on_passes_and_failures_the_mean_has_the_exact_interval(passes):
    exact = stats.binomtest(passes, 7).proportion_ci(0.9)
    found = statistics.mean_interval([1] * passes + [0] * (7 - passes), 0, 1)
    assert found == pytest.approx(tuple(exact))


def test_three_wins_or_three_ties_show_nothing():
    wins, ties = statistics.compare_all([(0, 1)] * 3), statistics.compare_all([(1, 1)] * 3)
    assert (wins.verdict, wins.interval) == ("inconclusive", pytest.approx((-0.263, 1), abs=1e-3))
    assert ties.interval == pytest.approx((-0.632, 0.632), abs=1e-3)


@pytest.mark.parametrize("tasks", [3, 10, 30, 100])
def test_a_neutral_skewed_edit_read_whole_is_seldom_called_better(tasks):
    chance = random.Random(0)
    trials = ([(0.9, float(chance.random() < 0.9)) for _ in range(tasks)] for _ in range(400))
    assert sum(statistics.compare_all(pairs).verdict == "better" for pairs in trials) <= 20


@pytest.mark.parametrize("rounds", [1, 8, 100])
def test_the_rounds_of_an_evolution_share_five_percent(rounds):
    rates = [statistics.error_rate_of_round(n, rounds) for n in range(1, rounds + 1)]
    assert sum(rates) == pytest.approx(0.05)


@pytest.mark.parametrize("passes", [0, 3, 7])
def test_a_few_passes_in_a_row_do_not_look_certain(passes):
    wilson = stats.binomtest(passes, 7).proportion_ci(0.9, "wilson")
    found = estimate_of_runs([1.0] * passes + [0.0] * (7 - passes))
    assert found.interval == pytest.approx(tuple(wilson))
