"""Live: does a real model do better with a graph learned from its own runs?

    python -m benchmarks.live --url http://127.0.0.1:8080/v1 --folder FOLDER [PART ...]

Each reply is saved in the folder, and the same command goes on from there. With no --url it
reports from the saved replies alone, which shows whether today's code still asks the same.
The replies behind the manual's figures are in benchmarks/live/saved.
"""

import argparse
from pathlib import Path

from benchmarks.live import refiner
from benchmarks.live.example import write_example
from benchmarks.live.learning import learn
from benchmarks.live.solver import CommandSolver, SavedReplies
from benchmarks.live.worlds import GAMES, World, world
from cairn.agents.agent import Agent, Attempt, Task
from cairn.agents.environment import SolverAgent
from cairn.agents.runner import Runner, unguided
from cairn.gate.agent import job_for
from cairn.gate.evidence import Evidence
from cairn.gate.statistics import compare_all
from cairn.gate.variants import variant_results
from cairn.guidance.advisor import Advisor
from cairn.guidance.guide import LoadedVersion
from cairn.guidance.settings import Arm
from cairn.runs.model import Split

PARTS = ("refund-desk", *GAMES, "treasury", "refiner")
TRAINING_TEMPERATURE = 0.8  # so that runs differ; held-out tasks are played at 0
MONTHS = "36"


def play(agent: Agent, tasks: list[Task], arms: dict[str, Advisor]) -> list[list[Attempt]]:
    """Arm by arm, so that a server's cache of the prompt lasts. A row for each task."""
    runner, columns = Runner(agent, inline=True), []
    for name, advisor in arms.items():
        jobs = [job_for(task, LoadedVersion(advisor), name, "") for task in tasks]
        columns.append(list(runner.play(jobs)))
        print(f"{name}:", *(each.error or f"{each.score:g}" for each in columns[-1]), flush=True)
    return [list(row) for row in zip(*columns, strict=True)]


def report(names: list[str], rows: list[list[Attempt]]) -> None:
    whole = [[a.score == 1 for a in row] for row in rows if not any(a.error for a in row)]
    print(
        f"| Advice | Wins of {len(whole)} | Points over no graph (90%) | Score | Steps | Tokens |"
    )
    for n, side in enumerate(variant_results([(name, Evidence.LIVE) for name in names], rows)):
        wins = compare_all([(row[0], row[n]) for row in whole])
        low, high = (round(100 * end) for end in wins.interval)
        gain = f"{100 * wins.gain:+.0f} ({low:+} to {high:+})" if n else ""
        print(
            f"| {side.name} | {side.successes} | {gain} | "
            f"{side.score.mean:.2f} | {side.steps:.1f} | {side.tokens:,.0f} |",
            flush=True,
        )


def learned_arms(place: World, replies: SavedReplies, folder: Path) -> dict[str, Advisor]:
    solver = CommandSolver(replies, TRAINING_TEMPERATURE)
    learned = learn(place, SolverAgent(place.environment, solver))
    lines = (run.model_dump_json(exclude_defaults=True) + "\n" for run in learned.runs)
    (folder / f"{place.name}.jsonl").write_text("".join(lines))
    return {
        "whole graph": learned.advisor.under(Arm.WHOLE_TEXT.settings),
        "local advice": learned.advisor,
    }


def record_example(replies: SavedReplies, tasks_a_split: int) -> None:
    """The training runs, and runs with no graph on held-out tasks, for replay to read."""
    place = world("refund-desk")
    explorer, player = (
        SolverAgent(place.environment, CommandSolver(replies, temperature))
        for temperature in (TRAINING_TEMPERATURE, 0)
    )
    tasks = [*place.first(tasks_a_split, Split.VALIDATION), *place.first(tasks_a_split, Split.TEST)]
    held_out = play(player, tasks, {"no graph": unguided().advisor})
    runs = [each.run for (each,) in held_out if each.run]
    if len(runs) < len(tasks):
        raise LookupError("Some held-out runs are missing")
    write_example([*learn(place, explorer).runs, *runs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; or example")
    parser.add_argument("--url", help="of a llama.cpp server")
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--model", default="SmolLM3-3B")
    parser.add_argument("--split", type=Split, default=Split.TEST)
    parser.add_argument("--tasks", type=int, default=30)
    parser.add_argument("--alone", action="store_true", help="with no graph, to choose games")
    given = parser.parse_args()
    replies = SavedReplies(given.folder / "replies.jsonl", given.url, given.model)

    for part in given.parts or PARTS:
        print(f"\nLive, {given.model}: {part}", flush=True)
        if part == "example":
            record_example(replies, given.tasks)
            continue
        if part == "refiner":
            if not (saved := given.folder / "refiner.txt").exists():
                if not given.url:
                    parser.error("the refiner's report is not saved, so it needs --url")
                saved.write_text("\n".join(refiner.refine(given.url, given.model)))
            print(saved.read_text())
            continue
        place, arms = world(part), {"no graph": unguided().advisor}
        tasks = place.first(given.tasks, given.split)
        if part == "treasury":
            held_out = place.first(len(place.tasks), given.split)
            tasks = [next(task for task in held_out if str(task.data["months"]) == MONTHS)]
        elif not given.alone:
            arms |= learned_arms(place, replies, given.folder)
        if part not in GAMES and not given.alone:
            arms["sound graph, no runs"] = Advisor(place.sound_graph())
        agent = SolverAgent(place.environment, CommandSolver(replies, temperature=0))
        report(list(arms), play(agent, tasks, arms))


main()
