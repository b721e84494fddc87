"""Simulated: does evolution reach the sound graph, from nothing and from a wrong graph?

Each figure is the share of held-out tasks that the simulated agent fully solves. Within a seed,
every graph gets the same tasks and the same seeds.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

from benchmarks.damage import corrupted, shuffled
from cairn.agents.runner import Runner, unguided
from cairn.evolution.plan import Plan
from cairn.formats.graphs.catalog import read_graph
from cairn.gate.agent import AgentValidator
from cairn.graph.model import Graph
from cairn.guidance.advisor import Advisor
from cairn.guidance.guide import LoadedVersion
from cairn.runs.model import Split
from cairn.workspace import examples
from cairn.workspace.evolution import agents, evolutions, rounds
from cairn.workspace.evolution.agent_runs import AgentRuns, BudgetScope
from cairn.workspace.graphs import live
from cairn.workspace.graphs.fitting import SnapshotFitter
from cairn.workspace.project import Project
from cairn.workspace.review import proposing
from cairn.workspace.workspace import open_user_context

ROUNDS = {"refund-desk": 8, "treasury": 3}


@contextmanager
def scratch(name: str, graph: Graph | None = None) -> Iterator[Project]:
    with tempfile.TemporaryDirectory() as folder:
        user_context = open_user_context(Path(folder) / "cairn.db")
        project = examples.create(user_context, name, with_graph=False)
        if graph:
            proposing.propose(project, graph, "Start")
        yield project
        user_context.database.close()


def evolved(project: Project, seed: int) -> Graph:
    plan = Plan(setup=agents.setup(project), seed=seed)
    evolution = evolutions.start(project, ROUNDS[project.name], auto_approve=True, plan=plan)
    for number in range(1, evolution.most_rounds + 1):
        if not rounds.play_round(project, evolution.id, number):
            break
    return live.required_version(project).graph


def kept(start: Graph, sound: Graph, end: Graph) -> float:
    """Of the edges that the start shares with the sound graph, those left with their words."""
    shared = [edge for edge in start.edges if edge.key in sound.edge_by_key]
    return fmean(
        (now := end.edge_by_key.get(edge.key)) is not None
        and all(
            getattr(edge, text) in ("", getattr(now, text))
            for text in ("condition", "guidance", "pitfalls")
        )
        for edge in shared
    )


def measure(name: str, seed: int, split: Split) -> Iterator[tuple[str, float]]:
    def shipped(file_name: str) -> Graph:
        return read_graph(examples.file_of(name, file_name)).graph

    def solved(advisor: Advisor) -> float:
        return fmean(attempt.score == 1 for _, (attempt,) in judge.play(tasks, [advisor]))

    sound = shipped("sound.json")
    with scratch(name) as project:
        agent_runs = AgentRuns(project, agents.setup(project), BudgetScope("reference"))
        tasks = [task for task in agent_runs.tasks if task.split is split]
        judge = AgentValidator(Runner(agent_runs.agent, inline=True), tasks, f"benchmark {seed}")
        yield "no graph", solved(unguided().advisor)
        # The bar is the sound graph at its best: as drawn, or ranked by a batch of its own runs.
        agent_runs.gather(lambda: LoadedVersion(Advisor(sound)), str(seed))
        yield (
            "sound graph",
            max(solved(Advisor(sound)), solved(SnapshotFitter(project).fit(sound).advisor)),
        )
    with scratch(name) as project:
        graph, fitter = evolved(project, seed), SnapshotFitter(project)
        yield "evolved from a lone start", solved(fitter.fit(graph).advisor)
        yield "the same, edges shuffled", solved(fitter.fit(shuffled(graph, seed)).advisor)
    if name == "refund-desk":
        starts = {"flawed": shipped("flawed.json"), "corrupted": corrupted(sound, seed)}
        for kind, start in starts.items():
            with scratch(name, start) as project:
                graph = evolved(project, seed)
                yield f"{kind} graph", solved(Advisor(start))
                yield f"{kind}, repaired", solved(SnapshotFitter(project).fit(graph).advisor)
                yield f"{kind}, sound edges kept", kept(start, sound, graph)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sandbox", choices=ROUNDS, action="append")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument("--split", type=Split, default=Split.TEST)
    given = parser.parse_args()
    for name in given.sandbox or ROUNDS:
        figures = defaultdict(list)
        for seed in given.seeds:
            for what, share in measure(name, seed, given.split):
                figures[what].append(100 * share)
            print(f"seed {seed}:", *(f"{each[-1]:.1f}" for each in figures.values()), flush=True)
        print(f"\nSimulated, {name}, {given.split} split: mean, then each of seeds {given.seeds}")
        for what, shares in figures.items():
            print(f"| {what} | {fmean(shares):.1f} | {', '.join(f'{s:.1f}' for s in shares)} |")


if __name__ == "__main__":
    main()
