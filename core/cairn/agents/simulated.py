"""A scripted stand-in for a model, so that the sandboxes run with no key.

It is given a `View` and nothing else, and holds no word of any sandbox. By itself it picks tools
that sound like the task or the last result. It reads the suggested steps with their
conditions and prerequisites, and now and then ignores them. It understands no guidance or pitfall.
"""

import random
import re
from dataclasses import dataclass
from functools import lru_cache

from cairn.agents.environment import FINISH_TOOL, SolverAction, Tool, View
from cairn.text import words

_FACT = re.compile(r"(\w+): ([\w@.-]*\w)")
_FILLER = {
    "the",
    "and",
    "for",
    "has",
    "was",
    "what",
    "when",
    "whose",
    "asked",
    "result",
    "says",
}
_STEPS_REMEMBERED = 12
_SUGGESTIONS_READ = 5
_RETRY_CHANCE = 0.5


@dataclass(frozen=True)
class SimulatedSolver:
    heed: float = 0.95  # the chance, at each step, that it follows advice that it can use
    name = "Simulated agent"
    is_simulated = True

    def choose(self, view: View) -> tuple[SolverAction, int]:
        recent = view.steps[-_STEPS_REMEMBERED:]
        facts = dict(_FACT.findall(" ".join([view.task, *(step.result for step in recent)])))
        usable = {
            tool.name: tool
            for tool in view.tools
            if tool.options or facts.keys() >= set(tool.parameters)
        } or {tool.name: tool for tool in view.tools}
        # Seeded by the situation, so that two runs with one seed differ only where advice does.
        last = recent[-1].tool if recent else ""
        chance = random.Random(f"{view.seed} {last} {sum(s.tool == last for s in view.steps)}")
        advised = _advised(view, usable) if chance.random() < self.heed else None
        tool = advised or _own_choice(view, list(usable.values()), chance)
        arguments = {
            name: chance.choice(tool.options) if tool.options else facts.get(name, "")
            for name in tool.parameters
        }
        return SolverAction(tool.name, arguments), 0


def _advised(view: View, usable: dict[str, Tool]) -> Tool | None:
    """The first suggestion whose condition seems to hold, else the first that has none."""
    last = view.steps[-1] if view.steps else None
    worked = next((step.result for step in reversed(view.steps) if step.ok), "")
    seen = _stems(view.task) | _stems(worked)
    stuck = last and not last.ok and not _may_retry(view) and last.tool
    plain = []
    for step in view.suggestions[:_SUGGESTIONS_READ]:
        tool = usable.get(step.tool or FINISH_TOOL.name)
        if tool is None or tool.name == stuck or step.needs:
            continue
        asked = _stems(" ".join(each.rpartition("? ")[2] for each in step.conditions))
        if not asked:
            plain.append(tool)
        elif len(asked & seen) > len(asked) / 2:
            return tool
    return plain[0] if plain else None


def _may_retry(view: View) -> bool:
    return "again" in words(view.steps[-1].result)


def _own_choice(view: View, tools: list[Tool], chance: random.Random) -> Tool:
    last = view.steps[-1] if view.steps else None
    if last and not last.ok and chance.random() < _RETRY_CHANCE:  # whether or not that can help
        return next((tool for tool in tools if tool.name == last.tool), tools[0])
    used = {step.tool for step in view.steps if step.ok}
    task, news = _stems(view.task), _stems(_FACT.sub("", last.result) if last else "")
    reached = max((n for n, tool in enumerate(tools) if tool.name in used), default=0)
    weights, ahead = [], 1.0
    for place, tool in enumerate(tools):
        about = _stems(f"{tool.name} {tool.description}")
        appeal = 1.0 if about & task else 0.03
        if tool == FINISH_TOOL:
            appeal = 0.02 * len(used) ** 2
        weight = (appeal + 10 * len(about & news)) * _habit(view.seed, tool.name)
        if tool.name in used:
            weight = (weight + 0.05) * 0.005
        elif place < reached:  # it seldom goes back for what it skipped
            weight *= 0.1
        else:  # it works down the list
            weight *= ahead
            ahead *= 0.2 if appeal == 1 else 1
        weights.append(weight)
    return chance.choices(tools, weights)[0]


@lru_cache(maxsize=4_096)
def _habit(seed: int, tool: str) -> float:
    """How fond of a tool the agent is in one run."""
    return random.Random(f"{seed} {tool}").lognormvariate(0, 0.8)


@lru_cache(maxsize=4_096)
def _stems(text: str) -> frozenset[str]:
    return frozenset(word[:5] for word in words(text) if len(word) > 2 and word not in _FILLER)
