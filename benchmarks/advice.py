"""Replay: how often a learned graph names the next tool of a held-out successful run."""

import tempfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import cairn
from benchmarks.tau2_logs import PATTERNS, log_files
from cairn.analysis.fitting import fit_snapshot
from cairn.evolution.induction import induce
from cairn.formats.runs.catalog import read_runs
from cairn.guidance.routes import Routes
from cairn.runs.model import Run, Split
from cairn.runs.splits import Training
from cairn.workspace.review import proposing
from cairn.workspace.runs import importing
from cairn.workspace.workspace import open_user_context

FOLDS = 5
Ranking = Sequence[str | None]  # of tools; None is finishing


def fold_of(run: Run) -> int:
    return zlib.crc32(str(run.task_id).encode()) % FOLDS


def tools_of(run: Run) -> list[str | None]:
    return [*(call.tool for call in run.calls), None]


def last_tool_rankings(training: list[Run], held_out: list[Run]) -> Iterator[Ranking]:
    successors: dict[str | None, Counter[str | None]] = defaultdict(Counter)
    for run in (run for run in training if run.score == 1):
        for last, then in pairwise([None, *tools_of(run)]):
            successors[last][then] += 1
    for run in held_out:
        for last in [None, *tools_of(run)[:-1]]:
            yield [tool for tool, _ in successors[last].most_common()]


def cairn_rankings(training: list[Run], held_out: list[Run]) -> Iterator[Ranking]:
    with tempfile.TemporaryDirectory() as folder:
        user_context = open_user_context(db := Path(folder) / "fold.db")
        project = user_context.create("fold")
        importing.store_runs(
            project, [r.model_copy(update={"split": Split.TRAIN}) for r in training]
        )
        proposing.learn_from_runs(project)
        user_context.database.close()
        with cairn.Workspace(db) as workspace:
            guide = workspace.guide("fold")
            for run in held_out:
                guided = guide.start(run.task)
                for call in run.calls:
                    yield [step.tool for step in guided.advise().next]
                    guided.record(str(call.tool), call.arguments, call.result, call.ok)
                yield [step.tool for step in guided.advise().next]


def effects_in(runs: list[Run]) -> Iterator[str]:
    """What the ranking's estimate finds, with every run as a training run."""
    training = Training(run.model_copy(update={"split": Split.TRAIN}) for run in runs)
    graph = induce(training)
    effects = fit_snapshot(graph, training).effects or ()
    yield f"  {len(effects)} pairs of steps could be compared. Clear:"
    name = Routes(graph).quoted_name
    for effect in effects:
        if effect.is_clear:
            sentence = effect.sentence(effect.better, name)
            yield f"  {name(effect.position)} to {name(effect.better)}: {sentence}"


def main() -> None:
    print("| Runs | Steps | Last tool, top-1 / top-3 | Cairn, top-1 / top-3 |")
    for domain in PATTERNS:
        runs = [
            run for file in log_files(domain) for run in read_runs(file) if isinstance(run, Run)
        ]
        cells = []
        for rankings in (last_tool_rankings, cairn_rankings):
            scored: list[tuple[str | None, Ranking]] = []
            for fold in range(FOLDS):
                training = [run for run in runs if fold_of(run) != fold]
                held_out = [run for run in runs if fold_of(run) == fold and run.score == 1]
                taken = [tool for run in held_out for tool in tools_of(run)]
                scored += zip(taken, rankings(training, held_out), strict=True)
            tops = [fmean(tool in ranking[:k] for tool, ranking in scored) for k in (1, 3)]
            cells.append(" / ".join(f"{top:.3f}" for top in tops))
        print(f"| {domain} | {len(scored):,} | {cells[0]} | {cells[1]} |")
        print(*effects_in(runs), sep="\n")


if __name__ == "__main__":
    main()
