"""Simulated: over a whole evolution, how often does a useless or a harmful edit get through?

Every round tries a new edit with the same true effect on the same held-out tasks, at the error
rate that the round would get. Each verdict goes through the gate's own `decide`. An edit
that is carried on counts as live, since a later one could take it along.
"""

import argparse
import random
from collections.abc import Callable, Iterator
from itertools import pairwise
from statistics import fmean

from benchmarks.gate import pass_fail_pairs
from cairn.analysis.fitting import fit_snapshot
from cairn.gate.decision import GateOutcome, decide
from cairn.gate.evidence import Evidence
from cairn.gate.replay import replay
from cairn.gate.statistics import Verdict, compare, error_rate_of_round, estimate
from cairn.gate.validation import Validation
from cairn.graph.model import END, START, Edge, Graph, Node
from cairn.graph.ownership import all_learned
from cairn.guidance.advisor import Advisor
from cairn.runs.model import Run, Split, Step
from cairn.runs.splits import Training

ROUNDS = 8
Round = tuple[Graph, Graph, Validation]
Trial = Callable[[random.Random, float, int, int], Iterator[Round]]


def _chain(*tools: str, extra: tuple[str, str] | None = None) -> Graph:
    ids = [START.id, *tools, END.id]
    moves = [*pairwise(ids), *([extra] if extra else [])]
    nodes = (START, *(Node(id=tool, tools=(tool,)) for tool in tools), END)
    return all_learned(Graph(nodes=nodes, edges=tuple(Edge(source=s, target=t) for s, t in moves)))


def with_an_agent(chance: random.Random, gain: float, tasks: int, rounds: int) -> Iterator[Round]:
    """Each edit only removes, so it can pass as no worse too."""
    base, candidate = _chain("a", "b", extra=("a", END.id)), _chain("a", "b")
    for number in range(1, rounds + 1):
        error_rate = error_rate_of_round(number, rounds)
        pairs = list(pass_fail_pairs(chance, gain, tasks))
        comparison = compare(pairs, error_rate=error_rate)
        read = [{"task": "", "base": old, "candidate": new} for old, new in pairs[: comparison.n]]
        scores = {"base": estimate([]), "candidate": estimate([]), "tasks": read}
        fields = {"evidence": Evidence.LIVE, "comparison": comparison} | scores
        yield base, candidate, Validation.model_validate(fields)


def by_replay(chance: random.Random, gain: float, tasks: int, rounds: int) -> Iterator[Round]:
    """Each edit advises the more usual of two steps, and so fits the logs better.

    Easy tasks take that step more often, which makes it look better than it is.
    """
    cases = _cases(chance, "task", tasks)
    advisors = Advisor(_chain("rare")), Advisor(_chain("usual"))
    return _replayed(lambda: _logs(chance, cases, gain, (0.6, 0.85)), *advisors, rounds)


def by_replay_of_a_rare_step(
    chance: random.Random, gain: float, tasks: int, rounds: int
) -> Iterator[Round]:
    """The base's step is taken by 3% of runs, and a training run succeeded with it."""
    usual, runs = (0.955, 0.985), list[Run]()
    while not any(run.score and run.steps[0].tool == "rare" for run in runs):
        runs = _logs(chance, _cases(chance, "training task", 3 * tasks), gain, usual)
    training = Training(run.model_copy(update={"split": Split.TRAIN}) for run in runs)
    base, candidate = (
        Advisor(g, fit_snapshot(g, training)) for g in map(_chain, ("rare", "usual"))
    )
    cases = _cases(chance, "task", tasks)
    return _replayed(lambda: _logs(chance, cases, gain, usual), base, candidate, rounds)


def _cases(chance: random.Random, name: str, tasks: int) -> dict[str, bool]:
    """Whether each task is easy."""
    return {f"{name} {n}": chance.random() < 0.5 for n in range(tasks)}


def _logs(
    chance: random.Random, cases: dict[str, bool], gain: float, usual: tuple[float, float]
) -> list[Run]:
    """`usual` is how often hard tasks take the usual step, and how often easy ones do."""
    runs = []
    for task_id, is_easy in cases.items():
        took = chance.random() < usual[is_easy]
        score = chance.random() < 0.35 + 0.35 * is_easy + gain * took
        task, step = "A routine claim" if is_easy else "A dispute", "usual" if took else "rare"
        runs.append(Run(task_id=task_id, task=task, steps=(Step(tool=step),), score=score))
    return runs


def _replayed(
    held_out: Callable[[], list[Run]], base: Advisor, candidate: Advisor, rounds: int
) -> Iterator[Round]:
    for number in range(1, rounds + 1):
        error_rate = error_rate_of_round(number, rounds)
        yield base.graph, candidate.graph, replay(held_out(), base, candidate, 1, error_rate)


TRIALS = {"agent": with_an_agent, "replay": by_replay, "rare": by_replay_of_a_rare_step}


def simulate(
    trial: Trial, gain: float, tasks: int, trials: int, rounds: int = ROUNDS
) -> tuple[float, float, float]:
    """How often any round is called better, any passes, and the first is called better."""
    chance, results = random.Random(f"{gain} {tasks}"), []
    for _ in range(trials):
        played = list(trial(chance, gain, tasks, rounds))
        better = [validation.verdict is Verdict.BETTER for _, _, validation in played]
        decisions = [decide(*each) for each in played]
        passed = any(each.outcome is GateOutcome.PASSED or each.carries for each in decisions)
        results.append((any(better), passed, better[0]))
    called_better, gone_live, first = map(fmean, zip(*results, strict=True))
    return called_better, gone_live, first


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500)
    parser.add_argument("--evidence", choices=TRIALS, action="append")
    given = parser.parse_args()
    trials = given.trials
    print("| Evidence | Tasks | Useless: better | 10 worse: live | +20 found: alone, in round 1 |")
    for name in given.evidence or TRIALS:
        trial = TRIALS[name]
        for tasks in (5, 20, 200):
            useless, harmful = (simulate(trial, gain, tasks, trials) for gain in (0, -0.1))
            alone, first = (simulate(trial, 0.2, tasks, trials // 2, n)[2] for n in (1, ROUNDS))
            cells = [f"{useless[0]:.1%}", f"{harmful[1]:.1%}", f"{alone:.0%}, {first:.0%}"]
            print("|", " | ".join([name, str(tasks), *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
