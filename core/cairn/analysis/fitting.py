"""Fits a snapshot for a graph on training runs."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from statistics import fmean

import numpy as np

from cairn.analysis.effects import estimate_effects
from cairn.analysis.familiarity import fit_familiarity
from cairn.analysis.paths import RunPath, alike, paths
from cairn.analysis.recoveries import find_recoveries
from cairn.analysis.users_steps import fit_users_steps
from cairn.analysis.weights import ObservedChoice, fit_weights
from cairn.graph.model import EdgeKey, Graph
from cairn.guidance.cues import Conversation, done_cue, path_cues, word_cues
from cairn.guidance.mentions import StepNames
from cairn.guidance.quotations import general_quotations
from cairn.guidance.snapshot import PastPath, Reliability, Snapshot
from cairn.guidance.unused_ids import UnusedIds
from cairn.models.embedder import Embedder, HashedEmbedder
from cairn.runs.actors import USER
from cairn.runs.customers import Customers
from cairn.runs.model import Run
from cairn.runs.recall import RunBrief, memorable
from cairn.runs.splits import Training

_MOST_CHOICES = 20_000  # more adds time, and little to the ranking
_MOST_RUNS_READ = 5_000  # for counts of what good runs do
_NEARLY_ALL = 0.95
_WEIGHT_WITH_TALK = 0.5  # any more, and agents that record only calls are advised worse


def fit_snapshot(graph: Graph, training: Training, embedder: Embedder | None = None) -> Snapshot:
    embedder = embedder or HashedEmbedder()
    laid, customers = paths(graph, training.runs), training.customers
    scores = [run.score for run in training.runs if run.score is not None]
    exemplary = [path for path in laid if training.succeeded(path.run) is not False]
    shuffled = random.Random(0).sample(exemplary, len(exemplary))
    names = StepNames(graph)
    choices = (choice for path in shuffled for choice in _choices(path, customers, names))
    fitted = fit_weights(list(islice(choices, _MOST_CHOICES)), customers.fewest_sharing)
    successful = (path for path in shuffled if training.succeeded(path.run))
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    takers: dict[EdgeKey, list[Run]] = defaultdict(list)
    for visits, runs in alike(laid):
        for visit in visits[:-1]:
            if tool := runs[0].steps[visit.at].tool:
                spellings[visit.target][tool] += len(runs)
        scored = [run for run in runs if run.score is not None]
        for edge in dict.fromkeys(edge.key for visit in visits for edge in visit.edges):
            takers[edge] += scored
    tools = {node: spelled.most_common(1)[0][0] for node, spelled in spellings.items()}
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
        weights=fitted.weights,
        mention_weights=fitted.mention_weights,
        effects=tuple(estimate_effects(laid, training.success_mark, customers)),
        tools=tools,
        users_steps=fit_users_steps(graph, laid, tools, customers),
        forerunners=_forerunners(shuffled[:_MOST_RUNS_READ]),
        recoveries=tuple(find_recoveries(islice(successful, _MOST_RUNS_READ), customers)),
        familiarity=fit_familiarity(graph, laid, training),
        briefs=tuple(brief for _, brief in past),
        past_paths=tuple(
            PastPath.of(brief, customers.shared_words(run.task)) for run, brief in past
        ),
        quotations=general_quotations(graph, customers),
    )


def _choices(path: RunPath, customers: Customers, names: StepNames) -> Iterator[ObservedChoice]:
    """Those from which there is something to learn: the step taken had a rival.

    Some agents record only their calls, so a run with messages is also read without them.
    """
    run, visits = path
    wanted = [visit for visit in visits if visit.ok and {*visit.offered} - {visit.target}]
    if not wanted:
        return
    task, lasting = run.task_key, word_cues("task", run.task, customers.names)
    node_at, unused_ids, read = {visit.at: visit.target for visit in visits}, UnusedIds(), 0
    whole = Conversation(names, run.task, customers.names)
    has_talk = any(step.actor == USER and not step.tool for step in run.steps)
    views = [whole, whole.fork()] if has_talk and run.calls else [whole]
    for visit in wanted:
        for at, step in enumerate(run.steps[read : visit.at], read):
            is_followed = bool(step.tool) or at in node_at
            if is_followed:
                unused_ids.follow(step)
            for view in views if is_followed else [whole]:
                view.follow(step, node_at.get(at))
        read, done = visit.at, dict.fromkeys(map(done_cue, sorted(visit.done)), 1.0)
        last = path.step_before(visit)
        cues = (
            lasting | done | path_cues(visit.source, visit.previous, visit.stay, last, unused_ids)
        )
        for view in views:
            yield ObservedChoice(
                task,
                customers.of(run),
                cues | view.cues(),
                visit.offered,
                visit.target,
                view.mentions(),
                1 if view is views[-1] else _WEIGHT_WITH_TALK,
            )


def _forerunners(good: list[RunPath]) -> dict[str, tuple[str, ...]]:
    takers: Counter[str] = Counter()
    before: dict[str, Counter[str]] = defaultdict(Counter)
    for visits, runs in alike(good):
        for visit in visits[:-1]:
            if visit.ok and visit.target not in visit.done:
                takers[visit.target] += len(runs)
                before[visit.target].update(dict.fromkeys(visit.done, len(runs)))

    def share(first: str, then: str) -> float:
        return before[then][first] / takers[then]

    found = {}
    for node in takers:
        always = [step for step in before[node] if share(step, node) >= _NEARLY_ALL]
        # A rare step's few runs may all have opened one way, where other runs show a second.
        found[node] = tuple(
            sorted(s for s in always if not any(0.5 < share(s, t) < _NEARLY_ALL for t in always))
        )
    return found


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
