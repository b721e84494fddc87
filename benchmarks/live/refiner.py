"""A real model as the refiner of the flawed refund graph: are its replies valid, and do they pass?

The refiner is live. The agent that the gate runs is simulated.
"""

from collections import Counter
from collections.abc import Iterator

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

REPLIES = 8
_ROOM = 3_000  # characters of data in the prompt, for a context of 4,096 tokens
_MOST_TOKENS = 500


def refine(url: str, model: str) -> Iterator[str]:
    """The lines of the report."""
    choice = ModelChoice(
        name=model, url=url, timeout=3_600, temperature=0.7, structure=Structure.OBJECT_WITH_SCHEMA
    )
    tally = Replies()

    def note(replies: Replies) -> None:
        nonlocal tally
        tally += replies
        print(f"Reply {tally.asked}:", *replies.refusals or ["valid"], flush=True)

    def within_limit() -> None:
        if tally.asked >= REPLIES:
            raise OverBudgetError

    refiner = ModelRefiner(OpenAIChat(choice), within_limit, note, _ROOM, max_tokens=_MOST_TOKENS)
    flawed = read_graph(examples.file_of("refund-desk", "flawed.json")).graph
    with scratch("refund-desk", flawed) as project:
        agents.set_up(project, runs_a_batch=60)
        # A round that gets no usable reply ends its evolution, so another is started.
        while (asked := tally.asked) < REPLIES:
            evolution = evolutions.start(project, REPLIES, auto_approve=True)
            for number in range(1, REPLIES + 1):
                if not rounds.play_round(project, evolution.id, number, refiner):
                    break
            rounds.finish(project, evolution.id)
            if tally.asked == asked:
                raise LookupError(evolutions.get(project, evolution.id).note)
        played = [
            proposal
            for each in evolutions.every(project)
            for proposal in evolutions.get(project, each.id).rounds
        ]
    for proposal in played:
        assert proposal.validation
        yield " ".join([*proposal.sentences, verdict_text.headline(proposal.validation)])
    yield f"{tally} The gate: {dict(Counter(str(proposal.outcome) for proposal in played))}."
