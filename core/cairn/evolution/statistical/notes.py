"""Writes pitfalls from the errors seen."""

import re
from collections import defaultdict
from collections.abc import Iterator

from cairn.analysis.paths import Move
from cairn.evolution.statistical.study import Finding, Study
from cairn.graph.edits import update
from cairn.graph.model import Edge
from cairn.runs.model import Run
from cairn.text import count, shorten

_PARTICULAR = re.compile(r"\S*[\d@/]\S*")
_FEWEST_TASKS = 3  # so that no task's own words end up in the graph
_WEIGHT = 0.05  # wording waits until the paths are right, since replay cannot score it


def missing_pitfalls(study: Study) -> Iterator[Finding]:
    errors: dict[tuple[Move, str], list[Run]] = defaultdict(list)
    for run, visits in study.paths:
        for visit in visits:
            if not visit.ok and (error := run.steps[visit.at].result.strip()):
                message = shorten(_PARTICULAR.sub("…", error[:500]), 120).rstrip(".")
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


def _last_edge(study: Study, move: Move) -> Edge | None:
    option = study.routes.options(move[0]).get(move[1])
    return option.path[-1] if option and option.path else None


def _tasks(runs: list[Run]) -> int:
    return len({run.task_key for run in runs})
