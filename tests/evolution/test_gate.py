import doctest
import random
from itertools import repeat

import pytest
from scipy import stats

import cairn
from benchmarks.gate import simulate
from cairn.evolution import gate
from cairn.evolution.gate import estimate_of_runs


def test_the_example_in_the_docstring_runs():
    assert doctest.testmod(gate) == (0, 1)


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


def test_free_evidence_gets_the_paired_t_interval():
    base, candidate = [0.1, 0.4, 0.5, 0.3, 0.6], [0.3, 0.5, 0.5, 0.45, 0.8]
    result = gate.compare_all(list(zip(base, candidate, strict=True)))
    assert result.interval == pytest.approx(
        tuple(stats.ttest_rel(candidate, base).confidence_interval(0.9))
    )
    assert result.verdict == "better"
    assert gate.compare_all([(0, 1)]).verdict == "inconclusive"


@pytest.mark.parametrize("passes", [0, 3, 7])
def test_a_few_passes_in_a_row_do_not_look_certain(passes):
    wilson = stats.binomtest(passes, 7).proportion_ci(0.9, "wilson")
    found = estimate_of_runs([1.0] * passes + [0.0] * (7 - passes))
    assert found.interval == pytest.approx(tuple(wilson))
