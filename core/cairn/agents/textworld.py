"""TextWorldExpress games as environments. A command's first word is its tool."""

from collections.abc import Mapping
from queue import Empty, SimpleQueue
from typing import Any

from cairn.agents.agent import Task
from cairn.agents.environment import Tool
from cairn.errors import CairnError
from cairn.runs.model import Split

_FOLDS = {Split.TRAIN: "train", Split.VALIDATION: "dev", Split.TEST: "test"}
_PARAMETER = "what"
_WHOLE_COMMANDS = ("inventory", "look", "read")  # what is read is a stage of the work in itself
_MOST_REPEATS = 3  # of one command in a row, after which the agent counts as stuck


class TextWorld:
    """A task names its game in the fields `game`, `game_seed` and, if it needs them, `params`."""

    def __init__(self, max_steps: int = 50) -> None:
        self.max_steps = max_steps
        self._idle: SimpleQueue[Any] = SimpleQueue()  # each simulator is a Java process

    def begin(self, task: Task, seed: int) -> "_Game":
        if not {"game", "game_seed"} <= task.data.keys():
            raise CairnError("A TextWorldExpress task needs the fields “game” and “game_seed”")
        try:
            simulator = self._idle.get_nowait()
        except Empty:
            simulator = _launch(self.max_steps)
        _, state = simulator.reset(
            seed=int(str(task.data["game_seed"])),
            gameFold=_FOLDS[task.split or Split.TRAIN],
            gameName=task.data["game"],
            gameParams=task.data.get("params", ""),
        )
        return _Game(simulator, state, self._idle)


class _Game:
    def __init__(self, simulator: Any, state: dict[str, Any], idle: SimpleQueue[Any]) -> None:
        self._simulator = simulator
        self.opening = str(state["observation"]).strip()
        self._state = state
        self._last, self._repeats = "", 0
        self._idle = idle

    @property
    def tools(self) -> list[Tool]:
        if self._state["done"] or self._repeats == _MOST_REPEATS:
            return []
        options: dict[str, list[str]] = {}
        for command in sorted(self._state["validActions"]):
            verb, rest = _parted(command)
            options.setdefault(verb, []).append(rest)
        return [
            Tool(verb, "", (_PARAMETER,), tuple(rests)) if any(rests) else Tool(verb)
            for verb, rests in options.items()
        ]

    def call(self, tool: str, arguments: Mapping[str, Any]) -> tuple[str, bool]:
        command = f"{tool.replace('_', ' ')} {arguments.get(_PARAMETER, '')}".strip()
        self._last, self._repeats = command, 1 + self._repeats * (command == self._last)
        if command not in self._state["validActions"]:
            return "That cannot be done here.", False
        observation, _, _, self._state = self._simulator.step(command)
        return observation.strip(), not self._state["taskfailure"]

    def close(self) -> float:
        self._idle.put(self._simulator)
        return min(1.0, max(0.0, float(self._state["score"])))


def _parted(command: str) -> tuple[str, str]:
    verb, _, rest = command.partition(" ")
    return (command.replace(" ", "_"), "") if verb in _WHOLE_COMMANDS else (verb, rest)


def _launch(max_steps: int) -> Any:
    try:
        from textworld_express import TextWorldExpressEnv

        return TextWorldExpressEnv(envStepLimit=max_steps)
    except (ImportError, FileNotFoundError) as error:
        raise CairnError(
            "TextWorldExpress needs Java, and `pip install 'cairn-graphs[textworld]'`"
        ) from error
