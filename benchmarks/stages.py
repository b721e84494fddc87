"""Replay: how well learned stages fit held-out runs whose tools say nothing."""

import os
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from benchmarks.advice import FOLDS, fold_of
from benchmarks.tau2_logs import log_files
from cairn.analysis.fitting import fit_snapshot
from cairn.analysis.paths import paths
from cairn.analysis.traffic import Traffic
from cairn.evolution.induction import induce
from cairn.formats.files import File
from cairn.formats.runs.catalog import read_runs
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.advisor import Advisor
from cairn.guidance.routes import FINISH
from cairn.runs.model import Run, Split
from cairn.runs.splits import Training


def logs() -> dict[str, list[Run]]:
    def read(*files: File) -> list[Run]:
        return [run for file in files for run in read_runs(file) if isinstance(run, Run)]

    path = Path(os.environ.get("CAIRN_CORPUS", "."), "traces", "cairn", "intercode-bash.jsonl")
    talk = [
        run.model_copy(update={"steps": tuple(step for step in run.steps if not step.tool)})
        for run in read(*log_files("retail"))
    ]
    return {"retail, messages only": talk, "InterCode": read(File.of(path.name, path.read_bytes()))}


def main() -> None:
    print("| Runs | Stages | Steps on a named stage | Usual next stage | Cairn, top-1 / top-3 |")
    for name, runs in logs().items():
        measured: dict[str, list[float]] = defaultdict(list)
        for fold in range(FOLDS):
            training = Training(
                run.model_copy(update={"split": Split.TRAIN})
                for run in runs
                if fold_of(run) != fold
            )
            graph = induce(training)
            advisor = Advisor(graph, fit_snapshot(graph, training))
            moves = Traffic.of(paths(graph, training.exemplary)).steps
            usual = {source: target for (source, target), _ in moves.most_common()[::-1]}
            measured["stages"].append(sum(node.is_step for node in graph.nodes))
            for run in (run for run in runs if fold_of(run) == fold and run.score == 1):
                advice_session = AdviceSession(advisor, run.task)
                for step in [*run.steps, None]:
                    node = advice_session.run_state.locate(step) if step else None
                    if step and step.actor == "agent":
                        measured["named"].append(bool(node and (node.patterns or node.phrases)))
                    if step is None or (node and step.ok):
                        key = node.id if node else FINISH
                        ranked = [each.option.key for each in advice_session.ranked()]
                        measured["commonest"].append(
                            key == usual.get(advice_session.run_state.position)
                        )
                        measured["top-1"].append(key in ranked[:1])
                        measured["top-3"].append(key in ranked[:3])
                    if step:
                        advice_session.follow(step)
        mean = {what: fmean(values) for what, values in measured.items()}
        print(
            f"| {name} | {mean['stages']:.0f} | "
            f"{mean['named']:.0%} of {len(measured['named']):,} | "
            f"{mean['commonest']:.3f} | {mean['top-1']:.3f} / {mean['top-3']:.3f} "
            f"of {len(measured['top-1']):,} |"
        )


if __name__ == "__main__":
    main()
