"""A real model as the refiner of the flawed refund graph: are its replies valid, and do they pass?

    python -m benchmarks.model_refiner --url http://127.0.0.1:8080/v1

The refiner is live. The agent that the gate runs is simulated.
"""

import argparse
from collections import Counter

from benchmarks.sandboxes import scratch
from cairn.agents.runner import OverBudgetError
from cairn.evolution.by_model.refiner import ModelRefiner
from cairn.evolution.refiner import Replies
from cairn.formats.graphs.catalog import read_graph
from cairn.gate import verdict_text
from cairn.models.chat import OpenAIChat
from cairn.models.choice import ModelChoice, Structure
from cairn.workspace import examples
from cairn.workspace.evolution import agents, evolutions, rounds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", required=True)
    parser.add_argument("--model", default="SmolLM2-1.7B")
    parser.add_argument("--structure", type=Structure, default=Structure.OBJECT_WITH_SCHEMA)
    parser.add_argument("--replies", type=int, default=10)
    parser.add_argument("--room", type=int, default=3_000, help="characters of data in the prompt")
    given = parser.parse_args()
    choice = ModelChoice(
        name=given.model, url=given.url, timeout=1_800, temperature=0.7, structure=given.structure
    )
    tally = Replies()

    def note(replies: Replies) -> None:
        nonlocal tally
        tally += replies
        print(f"Reply {tally.asked}:", *replies.refusals or ["valid"], flush=True)

    def within_limit() -> None:
        if tally.asked >= given.replies:
            raise OverBudgetError

    refiner = ModelRefiner(OpenAIChat(choice), within_limit, note, given.room, max_tokens=250)
    flawed = read_graph(examples.file_of("refund-desk", "flawed.json")).graph
    with scratch("refund-desk", flawed) as project:
        agents.set_up(project, runs_a_batch=60)
        evolution_id, played = evolutions.start(project, given.replies, auto_approve=True).id, 0
        while tally.asked < given.replies and evolutions.get(project, evolution_id).is_running:
            rounds.play_round(project, evolution_id, played + 1, refiner)
            for proposal in evolutions.get(project, evolution_id).rounds[played:]:
                assert proposal.validation
                print(
                    " ", *proposal.sentences, verdict_text.headline(proposal.validation), flush=True
                )
                played += 1
        rounds.finish(project, evolution_id)
        evolution = evolutions.get(project, evolution_id)
    print(f"{tally} The gate: {dict(Counter(str(p.outcome) for p in evolution.rounds))}.")
    print(f"Dropped as repeats: {evolution.repeats}. {evolution.note}.")
    if (before := evolution.test_before) and (after := evolution.test_after):
        print("Test (simulated), before and after:", *map(verdict_text.points, (before, after)))


if __name__ == "__main__":
    main()
