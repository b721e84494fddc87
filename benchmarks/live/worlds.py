"""Where the model works, and on which tasks."""

from dataclasses import dataclass
from typing import Any

from cairn.agents.agent import Task
from cairn.agents.environment import Environment
from cairn.agents.sandboxes.refund_desk import RefundDesk
from cairn.agents.sandboxes.treasury import Treasury
from cairn.agents.textworld import TextWorld
from cairn.formats.graphs.catalog import read_graph
from cairn.formats.tasks import read_tasks
from cairn.graph.model import Graph
from cairn.runs.model import Split
from cairn.workspace import examples


class BriefedDesk(RefundDesk):
    """A game states its goal, and so does this. It tells none of the desk's rules."""

    def begin(self, task: Task, seed: int) -> Any:
        case = super().begin(task, seed)
        case.opening = (
            "You are the shop's support agent. Find the customer and their order, make the one "
            "change that the request calls for, tell the customer, and finish."
        )
        return case


SANDBOXES: dict[str, Environment] = {"refund-desk": BriefedDesk(), "treasury": Treasury()}
# Each game's parameters, and the steps allowed: twice what a win can need.
GAMES = {
    "mapreader": (
        "numLocations=3,maxDistanceApart=1,includeDoors=0,maxDistractorItemsPerLocation=0",
        8,
    ),
    "coin": ("numLocations=3,includeDoors=1,numDistractorItems=0", 10),
}
_FIRST_SEEDS = {Split.TRAIN: 0, Split.VALIDATION: 10_000, Split.TEST: 20_000}
_SEEDS_A_SPLIT = 80


@dataclass(frozen=True)
class World:
    name: str
    environment: Environment
    tasks: list[Task]

    def first(self, number: int, split: Split) -> list[Task]:
        return [task for task in self.tasks if task.split is split][:number]

    def sound_graph(self) -> Graph:
        return read_graph(examples.file_of(self.name, "sound.json")).graph


def world(name: str) -> World:
    if name in SANDBOXES:
        return World(name, SANDBOXES[name], read_tasks(examples.file_of(name, "tasks.csv")))
    from textworld_express import TextWorldExpressEnv

    params, most_steps = GAMES[name]
    simulator = TextWorldExpressEnv()

    def task(split: Split, seed: int) -> Task:
        fold = "dev" if split is Split.VALIDATION else str(split)
        _, state = simulator.reset(seed=seed, gameFold=fold, gameName=name, gameParams=params)
        data: dict[str, Any] = {"game": name, "game_seed": seed, "params": params}
        # Tasks with one text would count as one task.
        text = f"Game {seed}. {state['taskDescription']}"
        return Task(id=str(seed), text=text, split=split, data=data)

    tasks = [
        task(split, seed)
        for split, first in _FIRST_SEEDS.items()
        for seed in range(first, first + _SEEDS_A_SPLIT)
    ]
    simulator.close()
    return World(name, TextWorld(most_steps), tasks)
