"""Tells a task's own ids, names and amounts from words that belong in general advice."""

import re
from collections import defaultdict

from cairn.runs.model import as_text
from cairn.runs.splits import Training

_TOKEN = re.compile(r"\w+(?:[@.,'-]\w+)*")
_NAME = re.compile(r"(?<![.!?:]\s)(?<!^)\b[A-Z][a-z]+\b", re.MULTILINE)
_FEWEST_TASKS, _SHARE_OF_TASKS = 3, 0.25  # what more tasks than that have in common is policy
_CHARACTERS_READ = 2_000


class Particulars:
    def __init__(self, training: Training) -> None:
        tasks_with: dict[str, set[str]] = defaultdict(set)
        names: set[str] = set()
        for run in training.runs:
            said = [part for s in run.steps for part in (as_text(s.arguments), s.result, s.text)]
            text = "\n".join(part[:_CHARACTERS_READ] for part in [run.task, *said])
            key = run.task_key
            names.update(_NAME.findall(text))
            for token in set(_TOKEN.findall(text)):
                tasks_with[token].add(key)
        common = max(_FEWEST_TASKS, _SHARE_OF_TASKS * len({run.task_key for run in training.runs}))
        tools = {call.tool for run in training.runs for call in run.calls}
        self._tokens = {
            token.casefold()
            for token, tasks in tasks_with.items()
            if len(tasks) < common
            and token not in tools
            and (_is_code(token) or (token in names and token.lower() not in tasks_with))
        }

    def found_in(self, text: str) -> str | None:
        tokens = (token.removesuffix("'s") for token in _TOKEN.findall(text))
        return next((token for token in tokens if token.casefold() in self._tokens), None)


def _is_code(token: str) -> bool:
    """One digit alone is a count, as in "retry 2 times"."""
    return "@" in token or (len(token) > 1 and any(map(str.isdigit, token)))
