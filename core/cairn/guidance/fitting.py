"""Fits a snapshot for a graph on training runs."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import fmean

import numpy as np

from cairn.graph.model import EdgeKey, Graph
from cairn.guidance.cues import done_cue, moment_cues, task_cues
from cairn.guidance.localize import Localizer
from cairn.guidance.routes import FINISH, Routes
from cairn.guidance.snapshot import Reliability, Snapshot
from cairn.guidance.trail import Trail
from cairn.guidance.weights import Choice, fit_weights
from cairn.models.embedder import Embedder, HashedEmbedder
from cairn.runs.model import Run
from cairn.runs.recall import RunBrief, memorable
from cairn.runs.splits import Training

_MOST_CHOICES = 20_000  # more adds time, and little to the ranking


def fit_snapshot(graph: Graph, training: Training, embedder: Embedder | None = None) -> Snapshot:
    embedder = embedder or HashedEmbedder()
    localizer = Localizer(Routes(graph))
    scores = [run.score for run in training.runs if run.score is not None]
    shuffled = random.Random(0).sample(training.exemplary, len(training.exemplary))
    choices = (choice for run in shuffled for choice in _choices(localizer, run))
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    takers: dict[EdgeKey, list[Run]] = defaultdict(list)
    paths: dict[int, list[str]] = {}
    for run in training.runs:
        paths[id(run)], edges = _course(localizer, run, spellings)
        for edge in edges if run.score is not None else ():
            takers[edge].append(run)
    return Snapshot(
        embedder=embedder.name,
        runs=len(training.runs),
        usual_reward=fmean([*scores, 0.5]),
        records=tuple(_records(takers, embedder)),
        weights=fit_weights(list(islice(choices, _MOST_CHOICES))),
        tools={node: tools.most_common(1)[0][0] for node, tools in spellings.items()},
        briefs=tuple(
            RunBrief.of(run, training.succeeded(run), paths[id(run)]) for run in memorable(training)
        ),
    )


def _choices(localizer: Localizer, run: Run) -> Iterator[Choice]:
    trail = Trail(localizer)
    task, lasting = run.task_key, task_cues(run.task)

    def choice(taken: str) -> Choice:
        cues = lasting | dict.fromkeys(map(done_cue, sorted(trail.done)), 1.0) | moment_cues(trail)
        return Choice(task, cues, tuple(trail.offered()), taken)

    for step in run.steps:
        if step.ok and (node := trail.locate(step)):
            yield choice(node.id)
        trail.follow(step)
    yield choice(FINISH)


def _course(
    localizer: Localizer, run: Run, spellings: dict[str, Counter[str]]
) -> tuple[list[str], list[EdgeKey]]:
    """A run's nodes, and its edges once each. On the way, notes how it spells each node's tool."""
    trail = Trail(localizer)
    path, moves = [], []
    for step in run.steps:
        options = trail.routes.options(trail.position)
        if node := trail.follow(step):
            moves.append(options.get(node.id))
            if step.ok:
                path.append(node.id)
            if step.tool:
                spellings[node.id][step.tool] += 1
    moves.append(trail.routes.options(trail.position).get(FINISH))
    return path, list(dict.fromkeys(edge.key for move in moves if move for edge in move.path))


def _records(takers: dict[EdgeKey, list[Run]], embedder: Embedder) -> Iterator[Reliability]:
    tasks: Sequence[str] = sorted({run.task for runs in takers.values() for run in runs})
    row_of = {task: row for row, task in enumerate(tasks)}
    vectors = embedder.embed(tasks) if tasks else np.zeros((0, 0))
    for edge, runs in takers.items():
        rewards = np.array([run.score for run in runs])
        by_task = np.bincount([row_of[run.task] for run in runs], rewards, minlength=len(tasks))
        summed = tuple((by_task @ vectors).round(3).tolist())
        yield Reliability(edge=edge, trials=len(runs), reward=float(rewards.sum()), tasks=summed)
