"""Writes pitfalls from the errors seen, in no customer's own words."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from cairn.analysis.paths import Move
from cairn.evolution.statistical.training_stats import Finding, TrainingStats
from cairn.graph.edits import update
from cairn.graph.model import Edge
from cairn.guidance.quotations import error_pitfall, with_templates
from cairn.personal import proper_nouns
from cairn.runs.customers import FEWEST_CUSTOMERS, GAP, Customers
from cairn.runs.model import Run
from cairn.text import count, words

_FEWEST_TASKS = 3
_LONGEST = 120
_UNQUOTED = "This call often fails here."
_WEIGHT = 0.05  # wording waits until the paths are right, since replay cannot score it


def missing_pitfalls(stats: TrainingStats) -> Iterator[Finding]:
    customers = stats.training.customers
    yield from _masked_quotations(stats)
    template_of = cache(lambda error: _cut(customers.template(error)))
    errors: dict[tuple[Move, str], list[tuple[Run, str]]] = defaultdict(list)
    for run, visits in stats.paths:
        for visit in visits:
            if not visit.ok and (error := run.steps[visit.at].result.strip()[:500]):
                errors[visit.move, template_of(error)].append((run, error))
    noted = set()
    for (move, template), seen in sorted(errors.items(), key=lambda item: -len(item[1])):
        edge, runs = _last_edge(stats, move), [run for run, _ in seen]
        if not edge or edge.pitfalls or edge.key in noted or _tasks(runs) < _FEWEST_TASKS:
            continue
        noted.add(edge.key)
        pitfall = error_pitfall(template) if _is_general(template, seen, customers) else _UNQUOTED
        yield Finding(
            edits=(update(edge, pitfalls=pitfall),),
            why=f"{stats.name(move[1])} gave the same kind of error {count(len(runs), 'time')} "
            f"after {stats.name(move[0])}.",
            runs=runs,
            weight=_WEIGHT * len(runs),
        )


def _is_general(template: str, seen: list[tuple[Run, str]], customers: Customers) -> bool:
    """It recurs across customers or, where they are unknown, its gaps or the people named vary."""
    runs = [run for run, _ in seen]
    if not words(template) or not customers.may_quote(template, runs):
        return False
    if known := customers.known_among(runs):
        return known >= FEWEST_CUSTOMERS
    fillings, people = {error for _, error in seen}, {proper_nouns(run.task) for run in runs}
    return max(len(fillings), len(people)) >= FEWEST_CUSTOMERS


def _masked_quotations(stats: TrainingStats) -> Iterator[Finding]:
    """Of pitfalls that were written under a looser rule."""
    for edge in stats.graph.edges:
        masked = with_templates(edge.pitfalls, stats.training.customers)
        if masked != edge.pitfalls and not edge.locked:
            yield Finding(
                edits=(update(edge, pitfalls=masked),),
                why=f"The pitfall on the way to {stats.name(edge.target)} quotes words that may "
                "be one customer's.",
                runs=(),
                weight=1,
            )


def _cut(template: str) -> str:
    """Between words, so that what is left is still a template."""
    if len(template) <= _LONGEST:
        return template.rstrip(".")
    return f"{template[: _LONGEST - 1].rpartition(' ')[0].rstrip(f' {GAP}')} {GAP}"


def _last_edge(stats: TrainingStats, move: Move) -> Edge | None:
    option = stats.routes.options(move[0]).get(move[1])
    return option.path[-1] if option and option.path else None


def _tasks(runs: list[Run]) -> int:
    return len({run.task_key for run in runs})
