"""A real model on TextWorldExpress `peckingorder`, under five kinds of advice.

    python -m benchmarks.textworld --url http://127.0.0.1:8080/v1 --folder ~/textworld-results

Each run is saved in the folder as it ends, and the same command goes on from there. Runs go seed
by seed across the arms, so `--report` gives a paired result at any time.
"""

import argparse
from pathlib import Path

from benchmarks.damage import shuffled
from cairn.agents.agent import Task
from cairn.agents.environment import SolverAgent
from cairn.agents.model_solver import ModelSolver
from cairn.agents.textworld import TextWorld
from cairn.evolution.plan import AgentSettings
from cairn.gate import verdict_text
from cairn.gate.agent import job_for
from cairn.gate.evidence import Evidence
from cairn.gate.statistics import compare_all
from cairn.gate.variants import variant_results
from cairn.guidance.advisor import Advisor
from cairn.guidance.guide import LoadedVersion
from cairn.guidance.settings import Arm
from cairn.models.chat import OpenAIChat
from cairn.models.choice import ModelChoice, Structure
from cairn.runs.model import Split
from cairn.workspace.evolution import evolutions, rounds
from cairn.workspace.evolution.agent_runs import AgentRuns
from cairn.workspace.graphs import live
from cairn.workspace.graphs.fitting import SnapshotFitter
from cairn.workspace.project import Project, UserContext
from cairn.workspace.runs.importing import store_runs
from cairn.workspace.workspace import open_user_context

TASK = (
    "Your task is to read and follow the instructions book found in the environment. "
    "Repeat this until the game is completed."
)  # the game's own words
FIRST_SEEDS = {Split.TRAIN: 0, Split.VALIDATION: 10_000, Split.TEST: 20_020}
GOLD_PATHS = {Split.TRAIN: 30, Split.VALIDATION: 20}
MOST_STEPS = 12  # the shortest win takes 8
WORLD = TextWorld(MOST_STEPS, fixed_menu=True)


def tasks(split: Split, number: int, skip: int = 0) -> list[Task]:
    seeds = range(FIRST_SEEDS[split] + skip, FIRST_SEEDS[split] + skip + number)
    return [
        Task(id=str(seed), text=TASK, split=split, data={"game": "peckingorder", "game_seed": seed})
        for seed in seeds
    ]


def learn(user_context: UserContext) -> Project:
    """From a lone start, on gold paths of training seeds; gated by replay of those of dev seeds."""
    if "peckingorder" in user_context.names():
        return user_context.open("peckingorder")
    project = user_context.create("peckingorder")
    # Evolution wants test runs too. These are spare dev seeds, so that no test seed is touched.
    spare = tasks(Split.VALIDATION, 5, skip=GOLD_PATHS[Split.VALIDATION])
    gold = [WORLD.gold_run(task) for split, n in GOLD_PATHS.items() for task in tasks(split, n)]
    gold += [WORLD.gold_run(task).model_copy(update={"split": Split.TEST}) for task in spare]
    store_runs(project, gold)
    evolution = evolutions.start(project, rounds=5, auto_approve=True)
    for number in range(1, evolution.most_rounds + 1):
        if not rounds.play_round(project, evolution.id, number):
            break
    rounds.finish(project, evolution.id)
    return project


def arms(project: Project) -> dict[str, Advisor]:
    fitter, version = SnapshotFitter(project), live.required_version(project)
    learned = fitter.fit_version(version).advisor
    return {
        "no graph": learned.under(Arm.NONE.settings),
        "whole graph": learned.under(Arm.WHOLE_TEXT.settings),
        "recalled runs": learned.under(Arm.RECALL.settings),
        "shuffled graph": fitter.fit(shuffled(version.graph, seed=0)).advisor,
        "local advice": learned,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", required=True)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--model", default="SmolLM2-1.7B")
    parser.add_argument("--structure", type=Structure, default=Structure.OBJECT_WITH_SCHEMA)
    parser.add_argument("--split", type=Split, default=Split.TEST)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--report", action="store_true", help="run nothing more")
    given = parser.parse_args()

    project = learn(open_user_context(given.folder / "textworld.db"))
    for proposal in evolutions.get(project, evolutions.every(project)[0].id).rounds:
        assert proposal.validation
        print(f"{proposal.title}. {verdict_text.headline(proposal.validation)} (replay)")
    choice = ModelChoice(
        name=given.model, url=given.url, temperature=0, timeout=900, structure=given.structure
    )
    agent = SolverAgent(WORLD, ModelSolver(lambda: OpenAIChat(choice), constrained=True))
    agent_runs = AgentRuns(
        project, AgentSettings(agent="textworld", concurrency=1, timeout=3_600), given.model
    )
    sides, rows = arms(project), []
    for task in tasks(given.split, given.seeds):
        jobs = [job_for(task, LoadedVersion(advisor), name, "") for name, advisor in sides.items()]
        if given.report and not all(agent_runs.find(job.key) for job in jobs):
            break
        rows.append(list(agent_runs.runner(agent).play(jobs)))
        print(f"seed {task.id}:", *(a.error or f"{a.score:.2f}" for a in rows[-1]), flush=True)

    whole = [[a.score == 1 for a in row] for row in rows if not any(a.error for a in row)]
    print(f"\nLive, {given.model}: {len(whole)} of {given.seeds} paired {given.split} seeds")
    print("| Advice | Wins | Points over no graph (90%) | Mean score | Steps | Tokens |")
    for n, side in enumerate(variant_results([(name, Evidence.LIVE) for name in sides], rows)):
        wins = compare_all([(row[0], row[n]) for row in whole])
        low, high = (round(100 * end) for end in wins.interval)
        print(
            f"| {side.name} | {side.successes} | {100 * wins.gain:+.0f} ({low:+} to {high:+}) | "
            f"{side.score.mean:.2f} | {side.steps:.1f} | {side.tokens:,.0f} |"
        )


if __name__ == "__main__":
    main()
