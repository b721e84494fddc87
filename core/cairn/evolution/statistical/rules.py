"""Finds the rules that the graph lacks, and the learned ones that good runs have outgrown."""

from collections.abc import Iterator

from cairn.analysis.breaches import RuleRecord, records
from cairn.analysis.rules.mining import mine_rules, sample
from cairn.evolution.statistical.training_stats import Finding, TrainingStats
from cairn.graph.edits import add, remove
from cairn.graph.model import Graph
from cairn.runs.model import Run
from cairn.runs.splits import Training

_WORTH_OF_A_CATCH = 3  # steps, as for a prerequisite
_FEWEST_TASKS = 3
_MOST_BOTHERED = 0.05  # of the good calls


def missing_rules(stats: TrainingStats) -> Iterator[Finding]:
    for record in mine_rules(stats.training, known=stats.graph.rules):
        weight = _WORTH_OF_A_CATCH * len(record.caught) - len(record.bothered)
        yield Finding((add(record.rule),), why(record), cited(record), weight, by_outcome=True)


def outgrown_rules(stats: TrainingStats) -> Iterator[Finding]:
    for record in noisy_rules(stats.graph, stats.training):
        runs = [case.run for case in record.bothered]
        yield Finding((remove(record.rule),), why(record), runs, len(runs) - len(record.caught))


def noisy_rules(graph: Graph, training: Training) -> list[RuleRecord]:
    """Never a person's, however often good runs break it."""
    learned = [rule for rule in graph.rules if rule.key in graph.learned and not rule.locked]
    return [
        record
        for record in (records(learned, sample(training), training.success_mark) if learned else ())
        if len(record.bothered) > max(len(record.caught), _MOST_BOTHERED * len(record.good))
        and len({case.run.task_key for case in record.bothered}) >= _FEWEST_TASKS
    ]


def why(record: RuleRecord) -> str:
    return f"{record.rule.sentence} {record.summary}"


def cited(record: RuleRecord) -> list[Run]:
    return [case.run for case in (*record.caught, *record.bothered)]
