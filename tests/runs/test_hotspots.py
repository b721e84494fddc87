import pytest

from cairn.runs.hotspots import HotspotKind, find_hotspots
from cairn.runs.rates import Rate
from tests.runs.stage_paths import stage_paths


def test_intervals_match_the_published_example():
    """Newcombe (1998), Statistics in Medicine 17: 56/70 against 48/80."""
    assert Rate(56, 70).above(Rate(48, 80)) == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_it_finds_the_missing_prerequisite_the_error_and_the_context():
    log = stage_paths(
        ("find verify refund", 1, 20), ("find refund!", 0, 8, {"model": "small"}), ("find", 1, 9)
    )
    clear = {(s.kind, s.subject): (s.failed, s.otherwise) for s in find_hotspots(log) if s.is_clear}
    assert clear[HotspotKind.PREREQUISITE, ("refund", "verify")] == (Rate(8, 8), Rate(0, 20))
    assert clear[HotspotKind.ERROR, ("refund",)] == (Rate(8, 8), Rate(0, 29))
    assert (HotspotKind.CONTEXT, ("model", "small")) in clear
    assert (HotspotKind.STEP, ("find",)) not in clear


def test_many_runs_outrank_two_unlucky_ones():
    log = stage_paths(("a", 1, 60), ("a", 0, 30), ("rare", 0, 2), ("b", 0, 32), ("b", 1, 8))
    steps = [spot for spot in find_hotspots(log) if spot.kind is HotspotKind.STEP]
    assert [(spot.subject, spot.is_clear) for spot in steps] == [(("b",), True), (("rare",), False)]


def test_an_unknown_outcome_is_never_a_failure():
    assert find_hotspots(stage_paths(("a b", 1, 10), ("a c", None, 10))) == []
