"""Does `advise()` slow down with the size of the graph, its rules, or the length of the run?"""

import random
import sys
from collections import defaultdict
from statistics import median
from time import perf_counter

from cairn.analysis.fitting import fit_snapshot
from cairn.graph.model import START, Edge, Graph, Node
from cairn.graph.rules import Rule, Source, State
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.advisor import Advisor
from cairn.guidance.settings import Arm
from cairn.runs.model import Run, Split, Step
from cairn.runs.splits import Training

SMALL, LARGE, RULES = 30, 10_000, 50
WAYS_OUT = 4
RUNS, STEPS = 40, 505
TASK = "Please refund order 17, since the lamp came broken"
chance = random.Random(0)


def made_up_graph(size: int) -> Graph:
    nodes = [START, *(Node(id=f"tool_{n}") for n in range(size - 1))]
    edges = [
        Edge(source=node.id, target=target.id, condition="the order is open", guidance="Ask first.")
        for node in nodes
        for target in chance.sample(nodes[1:], WAYS_OUT)
    ]
    return Graph(nodes=tuple(nodes), edges=tuple(edges))


def wander(graph: Graph, length: int) -> list[Step]:
    steps, at = [], START.id
    for number in range(length):
        at = chance.choice(graph.edges_from(at)).target
        steps.append(Step(tool=at, arguments={"id": number}, result=f"Order {number + 1} is open"))
    return steps


def fitted(size: int) -> Advisor:
    graph = made_up_graph(size)
    runs = [
        Run(steps=tuple(wander(graph, 8)), task=TASK, task_id=str(n), score=1, split=Split.TRAIN)
        for n in range(60)
    ]
    return Advisor(graph, fit_snapshot(graph, Training(runs)))


def with_rules(advisor: Advisor) -> Advisor:
    checks = (State(argument="id", field="status", values=("open",)), Source(argument="id"))
    rules = [
        Rule(id=str(n), tools=(f"tool_{n % (SMALL - 1)}",), check=checks[n % 2])
        for n in range(RULES)
    ]
    return Advisor(Graph.model_validate(dict(advisor.graph) | {"rules": rules}), advisor.snapshot)


def main() -> None:
    advisors = {size: fitted(size) for size in (SMALL, LARGE)}
    advisors[RULES] = with_rules(advisors[SMALL])
    times: dict[tuple[int, int], list[float]] = defaultdict(list)  # by size and step
    for _ in range(RUNS):  # the sizes take turns, so that a busy machine slows both alike
        for size, advisor in advisors.items():
            advice_session = AdviceSession(advisor, TASK)
            for number, step in enumerate(wander(advisor.graph, STEPS), 1):
                advice_session.follow(step)
                started = perf_counter()
                advice_session.advise()
                times[size, number].append(perf_counter() - started)

    def typical(size: int, steps: range, runs: int = RUNS) -> float:
        return 1_000 * median(time for step in steps for time in times[size, step][:runs])

    whole = range(1, STEPS + 1)
    pairs = {
        f"{LARGE:,} nodes against {SMALL}": (typical(LARGE, whole), typical(SMALL, whole)),
        "The same in the first run": (typical(LARGE, whole, 1), typical(SMALL, whole, 1)),
        f"{RULES} rules against none": (typical(RULES, whole), typical(SMALL, whole)),
        "Step 500 against step 5": (typical(RULES, range(498, 503)), typical(RULES, range(3, 8))),
    }
    for name, (long, short) in pairs.items():
        print(f"{name}: {long:.3f} ms / {short:.3f} ms = {long / short:.2f} (target: at most 2)")
    fullest = max(
        len(AdviceSession(advisors[LARGE].under(arm.settings), TASK).advise().text)
        / arm.settings.budget
        for arm in Arm
    )
    print(f"Fullest advice of any arm on {LARGE:,} nodes: {fullest:.1%} of its budget")
    sys.exit(fullest > 1 or any(long > 2 * short for long, short in pairs.values()))


if __name__ == "__main__":
    main()
