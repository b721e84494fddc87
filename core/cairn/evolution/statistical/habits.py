"""In long runs every run makes every move, and what tells them apart is how often."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import networkx as nx
import scipy  # loads each of its parts on first use

from cairn.analysis.paths import Move, Visit
from cairn.analysis.traffic import Traffic

_FEWEST_LAPS = 5  # in one run, for how often it takes a step to be a habit
_SIGNIFICANCE = 0.01


@dataclass(frozen=True)
class Habit:
    """A step that good runs take more often, in times per visit to the busiest step."""

    step: str
    move: Move  # the first on the usual way there from the busiest step
    in_good: float
    in_failed: float


def telling_habit(paths: Iterable[tuple[bool, Sequence[Visit]]], good: Traffic) -> Habit | None:
    """Given whether each run failed: the clearest by a rank test.

    Only one, since its side effects make other steps look good or bad until it is settled.
    """
    if not good.exits:
        return None
    ((busiest, _),) = good.exits.most_common(1)
    counted = [(bad, Counter(v.target for v in visits if v.ok)) for bad, visits in paths]
    long = [(bad, taken) for bad, taken in counted if taken[busiest] >= _FEWEST_LAPS]
    tested = []
    for step, way in _likeliest_ways(good, busiest).items():
        in_good, in_failed = (
            [taken[step] / taken[busiest] for bad, taken in long if bad is side]
            for side in (False, True)
        )
        if in_good and in_failed and step != busiest:
            chance = scipy.stats.mannwhitneyu(in_good, in_failed, alternative="greater").pvalue
            tested.append(
                (chance, Habit(step, (busiest, way[1]), fmean(in_good), fmean(in_failed)))
            )
    clear = [each for each in tested if each[0] < _SIGNIFICANCE]
    return min(clear, key=lambda each: each[0])[1] if clear else None


def _likeliest_ways(good: Traffic, source: str) -> dict[str, list[str]]:
    flow: nx.DiGraph[str] = nx.DiGraph()
    flow.add_node(source)
    flow.add_weighted_edges_from((*m, -math.log(good.share(m))) for m in good.steps if m[1])
    return dict(nx.single_source_dijkstra_path(flow, source))
