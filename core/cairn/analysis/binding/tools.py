"""What runs show of each tool: who calls it, and what its results speak of."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from cairn.analysis.binding.names import stem, words_of
from cairn.runs.actors import AGENT, USER
from cairn.runs.model import Run

Actor = Literal["agent", "user"]
_RESULTS_READ = 20  # of each tool


@dataclass(frozen=True)
class SeenTool:
    name: str
    calls: int = 0
    actor: Actor | None = None  # None if no run shows a call of the user's, so nothing tells
    topics: frozenset[str] = frozenset()  # the stems that many of its results have


def seen_tools(runs: Iterable[Run]) -> list[SeenTool]:
    """Commonest first."""
    calls, lead = Counter[str](), Counter[str]()  # of the user over the agent
    results: dict[str, list[str]] = defaultdict(list)
    for run in runs:
        shows_users_calls = any(step.actor == USER for step in run.calls)
        for step in run.calls:
            calls[tool := str(step.tool)] += 1
            if shows_users_calls and step.actor in (AGENT, USER):
                lead[tool] += 1 if step.actor == USER else -1
            if step.ok and len(results[tool]) < _RESULTS_READ:
                results[tool].append(step.result)
    return [
        SeenTool(
            tool,
            number,
            None if not lead else "user" if lead[tool] > 0 else "agent",
            _topics(results[tool]),
        )
        for tool, number in calls.most_common()
    ]


def _topics(results: list[str]) -> frozenset[str]:
    found = Counter(each for result in results for each in set(map(stem, words_of(result))))
    return frozenset(each for each, number in found.items() if 3 * number > len(results))
