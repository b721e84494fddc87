"""Finds one path through the graph for a task, before the run."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from cairn.graph.model import Node
from cairn.guidance.cues import word_code
from cairn.guidance.ranking import Ranker
from cairn.guidance.routes import FINISH, Option
from cairn.guidance.run_state import RunState
from cairn.guidance.snapshot import PastPath
from cairn.text import words

Move = tuple[str, str]
_BEAM = 8
_MOST_STEPS = 25
_MOST_VISITS = 2
_MOST_SIMILAR, _LEAST_LIKENESS = 10, 0.15


@dataclass(frozen=True)
class _Branch:
    run_state: RunState
    ranker: Ranker
    path: tuple[Option, ...] = ()
    log_chance: float = 0.0

    @property
    def is_finished(self) -> bool:
        return bool(self.path) and self.path[-1].node is None


def similar_paths(past: Sequence[PastPath], task: str) -> list[tuple[PastPath, float]]:
    """With their likeness, likest and then latest first. Runs that went alike count once."""
    codes = set(map(word_code, words(task)))
    scored = [
        (each, len(codes.intersection(each.words)) / math.sqrt(len(codes) * len(each.words) or 1))
        for each in reversed(past)
    ]
    found: dict[object, tuple[PastPath, float]] = {}
    for each, likeness in sorted(scored, key=lambda pair: -pair[1]):
        if likeness >= _LEAST_LIKENESS:
            found.setdefault((each.path, each.succeeded), (each, likeness))
    return list(found.values())[:_MOST_SIMILAR]


def search_path(
    run_state: RunState,
    ranker: Ranker,
    similar: Sequence[tuple[PastPath, float]],
    fit_to_task: Callable[[Node], float],
) -> tuple[Option, ...]:
    """The likeliest way to the finish, by a beam search; failing that, the likeliest beginning."""
    doubts = _doubts(run_state.position, similar)
    beam, finished = [_Branch(run_state, ranker)], []
    for _ in range(_MOST_STEPS):
        grown = [new for branch in beam for new in _grow(branch, doubts, fit_to_task)]
        finished += [branch for branch in grown if branch.is_finished]
        best = max((branch.log_chance for branch in finished), default=-math.inf)
        hopeful = [b for b in grown if not b.is_finished and b.log_chance > best]
        if not hopeful:
            break
        beam = sorted(hopeful, key=lambda branch: -branch.log_chance)[:_BEAM]
    return max(finished or beam, key=lambda branch: branch.log_chance).path


def _doubts(origin: str, similar: Sequence[tuple[PastPath, float]]) -> dict[Move, float]:
    """How much to hold against each move that similar runs made and failed with."""
    failed: dict[Move, float] = {}
    worked: dict[Move, float] = {}
    for past, likeness in similar:
        if past.succeeded is not None:
            tally = worked if past.succeeded else failed
            for move in set(pairwise((origin, *past.path, FINISH))):
                tally[move] = tally.get(move, 0) + likeness
    return {move: max(0, weight - worked.get(move, 0)) for move, weight in failed.items()}


def _grow(
    branch: _Branch, doubts: dict[Move, float], fit_to_task: Callable[[Node], float]
) -> Iterator[_Branch]:
    here = branch.run_state.position
    visits = Counter(option.key for option in branch.path)
    scored = [
        (option, sum(reasons.values()) - doubts.get((here, option.key), 0))
        for option, reasons, _ in branch.ranker.rank(branch.run_state)
        if not branch.run_state.unmet(option.key)
        and (option.node is None or (option.key != here and visits[option.key] < _MOST_VISITS))
        and (option.node or branch.path)
    ]
    scored = [(o, score + (fit_to_task(o.node) if o.node else 0)) for o, score in scored]
    total = np.logaddexp.reduce([score for _, score in scored])
    for option, score in sorted(scored, key=lambda pair: -pair[1])[:_BEAM]:
        run_state, ranker = branch.run_state.fork(), branch.ranker.fork()
        if option.node:
            if option.key not in run_state.done:
                ranker.note_done(option.key)
            run_state.arrive(option.node)
        yield _Branch(run_state, ranker, (*branch.path, option), branch.log_chance + score - total)
