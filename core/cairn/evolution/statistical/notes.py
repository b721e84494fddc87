"""Writes pitfalls from the errors seen, and conditions from what came before a branch."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from cairn.evolution.statistical.study import Contrast, Finding, Study
from cairn.evolution.traffic import Move, Visit
from cairn.graph.edits import update
from cairn.graph.model import Edge
from cairn.runs.model import Run
from cairn.text import count, shorten, words

_PARTICULAR = re.compile(r"\S*[\d@/]\S*")
_FEWEST_TASKS = 3  # so that no task's own words end up in the graph
_TELLING = 0.75  # the least gap, in share of visits, that makes a word a condition
_WEIGHT = 0.05  # wording waits until the paths are right, since replay cannot score it

Seen = list[tuple[Run, Visit]]


def missing_pitfalls(study: Study) -> Iterator[Finding]:
    errors: dict[tuple[Move, str], list[Run]] = defaultdict(list)
    for run, visits in study.walks:
        for visit in visits:
            if visit.step and not visit.ok and visit.step.result.strip():
                message = shorten(_PARTICULAR.sub("…", visit.step.result[:500]), 120).rstrip(".")
                errors[visit.move, message].append(run)
    noted = set()
    for (move, message), runs in sorted(errors.items(), key=lambda item: -len(item[1])):
        edge = _last_edge(study, move)
        if not edge or edge.pitfalls or edge.key in noted or _tasks(runs) < _FEWEST_TASKS:
            continue
        noted.add(edge.key)
        yield Finding(
            edits=(update(edge, pitfalls=f"This call has failed with “{message}”."),),
            why=f"{study.name(move[1])} gave the same error {count(len(runs), 'time')} "
            f"after {study.name(move[0])}.",
            runs=runs,
            weight=_WEIGHT * len(runs),
        )


def missing_conditions(study: Study) -> Iterator[Finding]:
    """A word of the last result that nearly always comes with one branch, and rarely otherwise."""
    leaving: dict[str, Seen] = defaultdict(list)
    for run, visits in study.walks:
        for visit in visits:
            if visit.ok and visit.came_after and not study.failed(run):
                leaving[visit.source].append((run, visit))
    for source, seen in leaving.items():
        everywhere = _word_counts(seen)
        for target, option in study.routes.options(source).items():
            taken = [(run, visit) for run, visit in seen if visit.target == target]
            runs, others = [run for run, _ in taken], len(seen) - len(taken)
            if len(option.path) != 1 or option.path[0].condition or not others:
                continue
            contrasts = {
                word: Contrast(times, len(taken), everywhere[word] - times, others)
                for word, times in _word_counts(taken).items()
            }
            word = max(contrasts, key=lambda w: (contrasts[w].excess, len(w)), default=None)
            if word is None or _tasks(runs) < _FEWEST_TASKS:
                continue
            if contrasts[word].excess >= _TELLING * len(taken) and contrasts[word].is_clear:
                yield Finding(
                    edits=(update(option.path[0], condition=f"the result mentions “{word}”"),),
                    why=f"When good runs went from {study.name(source)} to {study.name(target)}, "
                    f"the last result mentioned “{word}”: {contrasts[word]}.",
                    runs=runs,
                    weight=_WEIGHT * len(taken) / 4,
                )


def _word_counts(seen: Seen) -> Counter[str]:
    results = (visit.came_after.result for _, visit in seen if visit.came_after)
    return Counter(word for result in results for word in words(result[:1_000]) if len(word) > 2)


def _last_edge(study: Study, move: Move) -> Edge | None:
    option = study.routes.options(move[0]).get(move[1])
    return option.path[-1] if option and option.path else None


def _tasks(runs: list[Run]) -> int:
    return len({run.task_key for run in runs})
