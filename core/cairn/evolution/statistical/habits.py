"""Finds moves that do harm by being made too often. In long runs, every run makes every move."""

from collections.abc import Iterator

from cairn.evolution.statistical.study import Finding, Study
from cairn.graph.edits import remove


def harmful_edges(study: Study) -> Iterator[Finding]:
    for move, habit in study.bad_habits.items():
        options = study.routes.options(move[0])
        others = [key for key in options if key and (move[0], key) not in study.bad_habits]
        if others and move[1] in options and len(path := options[move[1]].path) == 1:
            yield Finding(
                edits=(remove(path[0]),),
                why=f"Failed runs went from {study.name(move[0])} to {study.name(move[1])} in "
                f"{habit.in_failed:.0%} of their chances, and good runs in {habit.in_good:.0%}.",
                runs=study.bad.runs[move],
                weight=habit.excess * study.bad.exits[move[0]],
            )
