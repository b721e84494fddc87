"""What a model makes of goals: `python -m benchmarks.goal_model URL MODEL`."""

import sys
from datetime import UTC, datetime

from cairn.goals.by_model import ModelDecomposer, ModelRecognizer
from cairn.goals.model import Experience, Goal, GoalGraph
from cairn.goals.sleep import consolidate
from cairn.goals.sources import Sources, WrittenDecompositions
from cairn.models import keys
from cairn.models.chat import OpenAIChat
from cairn.models.choice import ModelChoice, Role
from cairn.models.probe import probe

# Four on cooking that share no word, so that only a model can see the topic.
MESSAGES = (
    "Why is my risotto gluey?",
    "Good morning! Lovely weather today.",
    "How long should a steak rest?",
    "Who won the match last night?",
    "My bread never rises.",
    "Tell me a joke.",
    "What can replace eggs in pancakes?",
    "Thanks, that is all.",
)


def main(url: str, name: str) -> None:
    choice = ModelChoice(url=url, name=name, timeout=600, retries=0, temperature=0)
    key, now = keys.find(Role.REFINER, choice.url)[0], datetime.now(UTC)
    structure = probe(choice, key).structure or sys.exit("The model gives no valid JSON.")
    model = OpenAIChat(choice.model_copy(update={"structure": structure}), key)
    graph = GoalGraph(goals=(Goal(id="passport", description="Renew the passport", urgency=0.9),))
    heard = [Experience(id=str(n), text=text, time=now) for n, text in enumerate(MESSAGES, 1)]
    asking = Sources(ModelDecomposer(model, WrittenDecompositions()), ModelRecognizer(model))
    for label, sources in (("No model", Sources()), (name, asking)):
        slept = consolidate(graph, heard, now, sources)
        print(f"{label}: {len(slept.graph.goals) - 1} goals added", *slept.problems)
        for goal in slept.graph.goals[1:]:
            print(f"- {goal.description}", *goal.evidence)
    print("Subjects:", *(f"{r.description} {r.evidence};" for r in asking.recognizer.goals(heard)))


if __name__ == "__main__":
    main(*sys.argv[1:])
