"""Finds which kinds of task the good training runs cover."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from cairn.analysis.paths import Move, RunPath
from cairn.graph.model import Graph
from cairn.guidance.familiarity import Familiarity, asked_topics, plain_topics, topics
from cairn.runs.splits import Training

_FEWEST_GOOD_RUNS = 8  # with fewer, every task is new
_FEWEST_RUNS = 3  # to teach a kind of task
_MOST_RUNS = 2_000
_NEARLY_ALL = 0.8
_LEAST_NEW = 0.5


def fit_familiarity(
    graph: Graph, laid: Sequence[RunPath], training: Training
) -> Familiarity | None:
    laid, good, shared = _sample(laid, training)
    if len(good) < _FEWEST_GOOD_RUNS:
        return None
    plain = {task: plain_topics(task) & shared[task] for task in {path.run.task for path in good}}
    untaught = _untaught(graph, laid, good, shared)
    taught = [
        (shared[run.task], {visit.target for visit in visits[:-1] if visit.ok})
        for run, visits in good
        if untaught.isdisjoint(shared[run.task])
    ]
    takers = Counter(step for _, steps in taught for step in steps)
    tasks_with = Counter(topic for found in plain.values() for topic in found)
    alone = [sum(tasks_with[t] == 1 for t in found) / (len(found) or 1) for found in plain.values()]
    telling = _telling(taught, takers, _NEARLY_ALL, 0.5)
    if not all(found & telling for found, _ in taught):
        telling = set()
    common = {step for step, runs in takers.items() if runs >= _NEARLY_ALL * len(taught)}
    others = [visits for run, visits in laid if not untaught.isdisjoint(shared[run.task])]
    kinds = _telling(taught, takers, 0.9, 0.1)
    for topic in kinds:
        common &= {step for found, steps in taught if topic in found for step in steps}
    if not kinds:  # of one kind of task, every step seems common
        tried = Counter(step for visits in others for step in {visit.target for visit in visits})
        common = {step for step in common if 2 * tried[step] >= len(others)}
    return Familiarity(
        untaught=tuple(sorted(untaught)),
        telling=tuple(sorted(telling)),
        known=tuple(sorted(tasks_with)),
        step_names=tuple(sorted(topics(graph.name_of(step) for step in takers))),
        most_new=round(max(_LEAST_NEW, *alone), 3),
        common_steps=tuple(sorted(common)),
        precedents=tuple(
            (topic, *move)
            for topic, path in _precedents(untaught, good, training)
            for move in moves_without_loops(path)
        ),
    )


def find_precedents(graph: Graph, laid: Sequence[RunPath], training: Training) -> list[RunPath]:
    """The one or two runs that show how to do what many tasks ask for."""
    laid, good, shared = _sample(laid, training)
    return [path for _, path in _precedents(_untaught(graph, laid, good, shared), good, training)]


def moves_without_loops(path: RunPath) -> Iterator[Move]:
    last_exits = {visit.source: visit.target for visit in path.visits if visit.ok}
    here = path.visits[0].source
    while here in last_exits:
        target = last_exits.pop(here)
        yield here, target
        here = target


def _sample(
    laid: Sequence[RunPath], training: Training
) -> tuple[Sequence[RunPath], list[RunPath], dict[str, set[int]]]:
    """The runs to read, the good ones among them, and each task's topics."""
    laid = laid[:: len(laid) // _MOST_RUNS + 1]
    tasks = {path.run.task for path in laid}
    shared = {task: topics(training.customers.shared_words(task)) for task in tasks}
    return laid, [path for path in laid if training.succeeded(path.run) is not False], shared


def _precedents(
    untaught: set[int], good: Sequence[RunPath], training: Training
) -> Iterator[tuple[int, RunPath]]:
    for path in good if untaught else ():
        run = path.run
        done = untaught & topics(call.tool or "" for call in run.calls if call.ok)
        if done and training.succeeded(run):
            yield from ((topic, path) for topic in sorted(done & asked_topics(run.task)))


def _untaught(
    graph: Graph, laid: Sequence[RunPath], good: Sequence[RunPath], shared: dict[str, set[int]]
) -> set[int]:
    """As "cancel" is, where many tasks say it and one good run has called `cancel_order`."""
    asked, asked_of_good = (
        Counter(topic for run, _ in some for topic in shared[run.task]) for some in (laid, good)
    )
    tools = {call.tool or "" for run, _ in laid for call in run.calls}
    named = topics([*tools, *(node.name for node in graph.nodes if node.is_step)])
    takers = Counter(
        name
        for run, visits in good
        for name in {*(c.tool or "" for c in run.calls), *(graph.name_of(v.target) for v in visits)}
    )
    taken = topics(name for name, runs in takers.items() if runs >= _FEWEST_RUNS)
    return {t for t in named - taken if asked[t] >= _FEWEST_RUNS > asked_of_good[t]}


def _telling(
    runs: Sequence[tuple[set[int], set[str]]], takers: Counter[str], least: float, most: float
) -> set[int]:
    """Topics with which the `least` share of runs take some step, and without which the `most`."""
    runs_with = Counter(topic for found, _ in runs for topic in found)
    steps_with: dict[int, Counter[str]] = defaultdict(Counter)
    for found, steps in runs:
        for topic in found:
            steps_with[topic].update(steps)
    return {
        topic
        for topic, size in runs_with.items()
        if size >= _FEWEST_RUNS
        and any(
            both >= least * size and takers[step] - both < most * (len(runs) - size)
            for step, both in steps_with[topic].items()
        )
    }
