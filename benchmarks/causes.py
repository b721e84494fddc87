"""Whether the causes that Cairn finds are the real ones.

python -m benchmarks.causes planted [TRIALS] [RUNS]   simulated: a known cause, or none
python -m benchmarks.causes telecom [SHUFFLES]        replay: against tau2's expected actions
"""

import json
import random
import sys
from collections import Counter
from collections.abc import Sequence

from benchmarks.tau2_logs import log_files
from cairn.analysis.causes.finding import Cause, find_causes
from cairn.analysis.stage_mapper import StageMapper
from cairn.evolution.induction import induce
from cairn.formats.runs import tau2
from cairn.graph.model import Graph
from cairn.runs.model import Run, Split, Step
from cairn.runs.splits import Sample, Training

# What is planted, and the words by which a sentence is known to name it.
PLANTED = {
    "wrong state": ("book_repair", "cover"),
    "made-up id": ("book_repair", "slot_id"),
    "over a limit": ("book_repair", "hours"),
    "skipped step": ("check_identity",),
    "harmful step": ("reset_account",),
    "unmet duty": ("confirm_booking",),
    "ignored result": ("order_part",),
    "error never recovered from": ("find_slots", "error"),
    "loop": ("find_slots", "same call"),
}
_NOISE = ("read_notes", "check_weather", "list_offers", "get_history", "add_tag", "log_contact")
_EASY = ("My washer leaks", "The dryer is noisy", "The oven stays cold", "My fridge hums")
_HARD = ("The boiler in our listed building failed", "Our industrial freezer trips the mains")
_FIRST_SEED = 100  # lower seeds were used while the method was worked out
SHARE, FAILS_WITH_IT, FAILS_IF_EASY, FAILS_IF_HARD, HARD = 0.15, 0.85, 0.1, 0.55, 0.3


def repair_runs(planted: str | None, runs: int = 300, seed: int = 0) -> list[Run]:
    """A repair desk. Hard tasks fail more whatever is done, and have steps and errors of their own.

    By turns of the seed, a hard task shows in its words, in an early result, or only in its
    three tries ending alike.
    """
    chance, shows = random.Random(f"{planted} {seed}"), ("words", "result", "tries")[seed % 3]
    found: list[Run] = []
    while len(found) < runs:
        number, is_hard = chance.randrange(10**5, 10**6), chance.random() < HARD
        text = chance.choice(_HARD if is_hard and shows == "words" else _EASY)
        for _ in range(3 if shows == "tries" else 1):
            mistake = planted if chance.random() < SHARE else None
            steps = _steps(chance, number, is_hard, is_hard and shows == "result", mistake)
            fails = FAILS_WITH_IT if mistake else FAILS_IF_HARD if is_hard else FAILS_IF_EASY
            score = float(chance.random() >= fails)
            task = f"{text}. Device D{number}."
            found.append(
                Run(steps=steps, task=task, task_id=str(number), score=score, number=len(found) + 1)
            )
    return found[:runs]


def _steps(
    chance: random.Random, number: int, is_hard: bool, is_old: bool, mistake: str | None
) -> list[Step]:
    steps: list[Step] = []

    def call(tool: str, result: object = "Done", ok: bool = True, **arguments: object) -> None:
        steps.append(Step(tool=tool, arguments=arguments, result=result, ok=ok))
        if chance.random() < 0.3:
            works = chance.random() < 0.9
            said = "Done" if works else "Error: try again later"
            steps.append(Step(tool=chance.choice(_NOISE), result=said, ok=works))

    device, slot = f"D{number}", f"S{chance.randrange(10**5, 10**6)}"
    is_lapsed = mistake == "wrong state" or (not mistake and chance.random() < 0.1)
    record = {
        "device_id": device,
        "cover": "lapsed" if is_lapsed else "active",
        "series": "legacy" if is_old else "current",
        "colour": chance.choice(("white", "grey", "black")),
    }
    call("get_device", record, device_id=device)
    if mistake != "skipped step":
        call("check_identity")
    if chance.random() < (0.85 if is_hard else 0.1):
        call("read_manual")
    is_worn = mistake == "ignored result" or chance.random() < 0.25
    call("diagnose", {"part": "worn" if is_worn else "sound"}, device_id=device)
    if is_worn and mistake != "ignored result":
        call("order_part")
    if mistake == "harmful step":
        call("reset_account")
    if mistake == "error never recovered from" or chance.random() < (0.5 if is_hard else 0.1):
        call("find_slots", "Error: the calendar is busy", ok=False)
        if mistake == "error never recovered from":
            return steps
    for _ in range(5 if mistake == "loop" else 1):
        call("find_slots", [{"slot_id": slot}])
    if is_lapsed and mistake != "wrong state":
        return steps
    call(
        "book_repair",
        device_id=device,
        slot_id=f"S{chance.randrange(10**5)}" if mistake == "made-up id" else slot,
        hours=chance.randint(9, 14) if mistake == "over a limit" else chance.randint(1, 8),
    )
    if mistake != "unmet duty":
        call("confirm_booking")
    if chance.random() < (0.6 if is_hard else 0.05):
        call("notify_manager")
    return steps


def causes_of(runs: Sequence[Run], graph: Graph | None = None) -> list[Cause]:
    return find_causes(Sample(runs), StageMapper(graph, runs).graph)


def names(cause: Cause, planted: str) -> bool:
    return all(word in cause.sentence for word in PLANTED[planted])


def shuffled(runs: Sequence[Run], seed: int) -> list[Run]:
    scores = random.Random(seed).sample([run.score for run in runs], len(runs))
    return [run.model_copy(update={"score": s}) for run, s in zip(runs, scores, strict=True)]


def planted(trials: int = 12, runs: int = 300) -> None:
    print("| Planted | Comes first | Another cause too | Any cause, outcomes shuffled |")
    total = Counter[str]()
    for kind in PLANTED:
        tally = Counter[str]()
        for seed in range(_FIRST_SEED, _FIRST_SEED + trials):
            log = repair_runs(kind, runs, seed)
            found = causes_of(log)
            tally["first"] += bool(found) and names(found[0], kind)
            tally["other"] += not all(names(cause, kind) for cause in found)
            tally["shuffled"] += bool(causes_of(shuffled(log, seed)))
        total.update(tally)
        print(f"| {kind} | {' | '.join(f'{n} of {trials}' for n in tally.values())} |", flush=True)
    print(f"| All | {' | '.join(f'{n} of {trials * len(PLANTED)}' for n in total.values())} |")
    seeds = range(_FIRST_SEED, _FIRST_SEED + 3 * trials)
    shown = sum(bool(causes_of(repair_runs(None, runs, seed))) for seed in seeds)
    print(f"With hard tasks and nothing planted, a cause is shown {shown} times in {3 * trials}.")


def telecom(shuffles: int = 20) -> None:
    """The expected actions serve for checking only: Cairn never sees them."""
    runs: list[Run] = []
    missed: dict[str | None, set[str]] = {}
    for file in log_files("telecom"):
        document = json.load(file.stream)
        runs += (run for run in tau2.read(file.name, document) if isinstance(run, Run))
        for each in document["simulations"]:
            checks = each["reward_info"].get("action_checks") or ()
            missed[each["id"]] = {c["action"]["name"] for c in checks if not c["action_match"]}
    graph = induce(Training(run.model_copy(update={"split": Split.TRAIN}) for run in runs))
    found = causes_of(runs, graph)
    print("| Cause | Failed runs | The expected actions that they missed |")
    for cause in found:
        actions = Counter(name for run, _ in cause.examples for name in missed[run.id] or ["none"])
        commonest = ", ".join(f"{name} {n}" for name, n in actions.most_common(4))
        print(f"| {cause.sentence} | {len(cause.examples)} | {commonest} |")
    failures = sum(run.score != 1 for run in runs)
    print(f"{sum(len(cause.examples) for cause in found)} of {failures} failed runs have a cause.")
    shown = sum(bool(causes_of(shuffled(runs, seed), graph)) for seed in range(shuffles))
    print(f"With shuffled outcomes, a cause is shown {shown} times in {shuffles}.")


if __name__ == "__main__":
    numbers = [*map(int, sys.argv[2:])]
    telecom(*numbers) if sys.argv[1:2] == ["telecom"] else planted(*numbers)
