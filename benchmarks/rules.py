"""Replay: how many failing calls learned rules warn of. And what 50 rules cost `advise()`."""

import os
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median
from time import perf_counter

from benchmarks.advice import FOLDS, fold_of
from benchmarks.tau2_logs import log_files
from cairn.analysis.fitting import fit_snapshot
from cairn.evolution.induction import induce
from cairn.formats.files import File
from cairn.formats.runs.catalog import read_runs
from cairn.graph.edits import add, apply, remove
from cairn.graph.model import Graph
from cairn.graph.rules import Duty, Policy, Rule, Source, State
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.advisor import Advisor
from cairn.runs.model import Run, Split
from cairn.runs.splits import Training

LEAST_CAUGHT, MOST_BOTHERED, MOST_SLOWDOWN = 0.45, 0.01, 2
RULES, STEPS, REPEATS = 50, 1_000, 4


def runs_in(files: list[File]) -> list[Run]:
    return [run for file in files for run in read_runs(file) if isinstance(run, Run)]


def training_of(runs: list[Run]) -> Training:
    return Training(run.model_copy(update={"split": Split.TRAIN}) for run in runs)


def warnings_in_folds(name: str, runs: list[Run]) -> bool:
    """Asks `check` before each call of a held-out run, as an agent would."""
    warned, calls = Counter[bool](), Counter[bool]()  # by whether the call worked
    for fold in range(FOLDS):
        advisor = Advisor(induce(training_of([run for run in runs if fold_of(run) != fold])))
        for run in (run for run in runs if fold_of(run) == fold):
            session = AdviceSession(advisor, run.task)
            for step in run.steps:
                if step.tool and (not step.ok or run.score == 1):
                    calls[step.ok] += 1
                    warned[step.ok] += bool(session.check(step.tool, step.arguments).warnings)
                session.follow(step)
    caught, bothered = (warned[ok] / calls[ok] for ok in (False, True))
    print(
        f"| {name} | {warned[False]} of {calls[False]} ({caught:.0%}) "
        f"| {warned[True]} of {calls[True]:,} ({bothered:.2%}) |"
    )
    return caught >= LEAST_CAUGHT and bothered <= MOST_BOTHERED


def with_many_rules(graph: Graph) -> Graph:
    """The learned ones, and others of every costly kind on the same tools."""
    tools = [node.tools[0] for node in graph.nodes if node.tools]
    made = [
        rule
        for tool, following in zip(tools, [*tools[1:], tools[0]], strict=True)
        for rule in (
            Rule.of(State(argument="order_id", field="status", values=("pending",)), tool),
            Rule.of(Source(argument="order_id"), tool),
            Rule.of(Duty(then=(following,)), tool),
            Rule.of(Policy(text=f"Tell the user before you use {tool}.")),
        )
        if not graph.find(rule)
    ]
    return apply(graph, map(add, made[: RULES - len(graph.rules)]))


def speed(runs: list[Run]) -> bool:
    training = training_of(runs)
    ruled = with_many_rules(induce(training))
    snapshot = fit_snapshot(ruled, training)
    graphs = {"without": apply(ruled, map(remove, ruled.rules)), "with": ruled}
    advisors = {name: Advisor(graph, snapshot) for name, graph in graphs.items()}
    steps = [step for run in runs for step in run.steps][:STEPS]
    times: dict[tuple[str, str], list[float]] = defaultdict(list)
    for repeat in range(REPEATS):
        sessions = {name: AdviceSession(each, runs[0].task) for name, each in advisors.items()}
        for number, step in enumerate(steps, repeat):
            # They take turns to go first, since the second finds the step's text in caches.
            for name, session in sorted(sessions.items(), reverse=number % 2 == 0):
                started = perf_counter()
                session.follow(step)
                followed = perf_counter()
                session.advise()
                times[name, "advise"].append(perf_counter() - followed)
                times[name, "both"].append(perf_counter() - started)
        # The same twenty steps, at the start of a run and after a thousand others.
        for name, session in (
            ("early", AdviceSession(advisors["with"], runs[0].task)),
            ("late", sessions["with"]),
        ):
            for step in steps[:20]:
                session.follow(step)
                started = perf_counter()
                session.advise()
                times[name, "advise"].append(perf_counter() - started)
    typical = {key: 1_000 * median(each) for key, each in times.items()}
    pairs = {
        f"advise() with {len(ruled.rules)} rules against none": ("with", "without", "advise"),
        "The same with recording the step": ("with", "without", "both"),
        "advise() after 1,000 steps against at the start": ("late", "early", "advise"),
    }
    ratios = []
    for name, (first, second, what) in pairs.items():
        a, b = typical[first, what], typical[second, what]
        ratios.append(a / b)
        print(f"{name}: {a:.3f} ms / {b:.3f} ms = {a / b:.2f} (target: at most {MOST_SLOWDOWN})")
    return max(ratios) <= MOST_SLOWDOWN


def main() -> None:
    tau2 = runs_in(log_files("retail"))
    paths = sorted(Path(os.environ["CAIRN_CORPUS"], "traces", "tau-bench").glob("*retail.json"))
    every = tau2 + runs_in([File.of(path.name, path.read_bytes()) for path in paths])
    print("| Runs | Failing calls warned of | Good calls warned of |")
    met = [warnings_in_folds("Retail, tau2-bench", tau2), warnings_in_folds("Retail, all", every)]
    warnings_in_folds("Telecom", runs_in(log_files("telecom")))
    sys.exit(not all([*met, speed(tau2)]))


if __name__ == "__main__":
    main()
