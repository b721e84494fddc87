"""Fits a snapshot for a graph on training runs."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from statistics import fmean

import numpy as np

from cairn.analysis.effects import estimate_effects
from cairn.analysis.paths import RunPath, alike, paths
from cairn.analysis.weights import ObservedChoice, fit_weights
from cairn.graph.model import EdgeKey, Graph
from cairn.guidance.cues import done_cue, moment_cues, task_cues
from cairn.guidance.quotations import general_quotations
from cairn.guidance.snapshot import PastPath, Reliability, Snapshot
from cairn.guidance.unused_ids import UnusedIds
from cairn.models.embedder import Embedder, HashedEmbedder
from cairn.runs.customers import Customers
from cairn.runs.model import Run
from cairn.runs.recall import RunBrief, memorable
from cairn.runs.splits import Training

_MOST_CHOICES = 20_000  # more adds time, and little to the ranking


def fit_snapshot(graph: Graph, training: Training, embedder: Embedder | None = None) -> Snapshot:
    embedder = embedder or HashedEmbedder()
    laid, customers = paths(graph, training.runs), training.customers
    scores = [run.score for run in training.runs if run.score is not None]
    exemplary = [path for path in laid if training.succeeded(path.run) is not False]
    shuffled = random.Random(0).sample(exemplary, len(exemplary))
    choices = (choice for path in shuffled for choice in _choices(path, customers))
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    takers: dict[EdgeKey, list[Run]] = defaultdict(list)
    for visits, runs in alike(laid):
        for visit in visits[:-1]:
            if tool := runs[0].steps[visit.at].tool:
                spellings[visit.target][tool] += len(runs)
        scored = [run for run in runs if run.score is not None]
        for edge in dict.fromkeys(edge.key for visit in visits for edge in visit.edges):
            takers[edge] += scored
    recalled = set(map(id, memorable(training)))
    past = [
        (run, RunBrief.of(run, training.succeeded(run), [v.target for v in visits[:-1] if v.ok]))
        for run, visits in laid
        if id(run) in recalled
    ]
    return Snapshot(
        embedder=embedder.name,
        runs=len(training.runs),
        usual_reward=fmean([*scores, 0.5]),
        records=tuple(
            _records({edge: runs for edge, runs in takers.items() if runs}, embedder, customers)
        ),
        weights=fit_weights(list(islice(choices, _MOST_CHOICES)), customers.fewest_sharing),
        effects=tuple(estimate_effects(laid, training.success_mark, customers)),
        tools={node: tools.most_common(1)[0][0] for node, tools in spellings.items()},
        briefs=tuple(brief for _, brief in past),
        past_paths=tuple(
            PastPath.of(brief, customers.shared_words(run.task)) for run, brief in past
        ),
        quotations=general_quotations(graph, customers),
    )


def _choices(path: RunPath, customers: Customers) -> Iterator[ObservedChoice]:
    """Those from which there is something to learn: the step taken had a rival."""
    run, visits = path
    wanted = [visit for visit in visits if visit.ok and {*visit.offered} - {visit.target}]
    if not wanted:
        return
    task, lasting, unused_ids = run.task_key, task_cues(run.task, customers.names), UnusedIds()
    with_a_node, read = {visit.at for visit in visits}, 0
    for visit in wanted:
        for at in range(read, visit.at):
            if run.steps[at].tool or at in with_a_node:
                unused_ids.follow(run.steps[at])
        read, done = visit.at, dict.fromkeys(map(done_cue, sorted(visit.done)), 1.0)
        now = moment_cues(
            visit.source,
            visit.previous,
            visit.stay,
            path.step_before(visit),
            unused_ids,
            customers.names,
        )
        yield ObservedChoice(
            task, customers.of(run), lasting | done | now, visit.offered, visit.target
        )


def _records(
    takers: dict[EdgeKey, list[Run]], embedder: Embedder, customers: Customers
) -> Iterator[Reliability]:
    """Only shared words are embedded: a short sum, or the difference of two, is one task."""
    tasks = sorted({run.task for runs in takers.values() for run in runs})
    shared = {task: " ".join(customers.shared_words(task)) or "task" for task in tasks}
    tasks = sorted(set(shared.values()))
    rows = {text: row for row, text in enumerate(tasks)}
    row_of = {task: rows[text] for task, text in shared.items()}
    vectors = embedder.embed(tasks) if tasks else np.zeros((0, 0))
    for edge, runs in takers.items():
        rewards = np.array([run.score for run in runs])
        by_task = np.bincount([row_of[run.task] for run in runs], rewards, minlength=len(tasks))
        summed = tuple((by_task @ vectors).round(3).tolist())
        yield Reliability(edge=edge, trials=len(runs), reward=float(rewards.sum()), tasks=summed)
