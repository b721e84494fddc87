"""Steps that the user takes, such as a restart of their phone, and following them by talk alone."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping

from pydantic import Field

from cairn.graph.model import Graph, Node
from cairn.guidance.clauses import CHARACTERS_READ, stems
from cairn.guidance.cues import Cues, word_cues
from cairn.guidance.mentions import Mentions
from cairn.guidance.run_state import RunState
from cairn.runs.actors import AGENT, USER
from cairn.runs.model import Step
from cairn.values import Value

NO_STEP = ""
_ONLY_A_QUESTION = re.compile(r"[^.!\n]*\?\s*")
_CLEARLY_NAMED = 0.6  # the share of a name's words


class UsersSteps(Value):
    """What training runs show of them."""

    nodes: tuple[str, ...] = ()  # that the user takes, in runs that have a user
    agents_alone: bool = False  # whether the agent takes them itself, in runs with no messages
    # From an exchange of messages to the tool that the user called last in between.
    weights: dict[str, dict[str, float]] = Field(default_factory=dict)
    mention_weights: dict[str, float] = Field(default_factory=dict)


def exchange_cues(asked: str, said: str, unread: Container[str] = ()) -> Cues:
    return {"usual:": 1.0} | word_cues("asked", asked, unread) | word_cues("said", said, unread)


class ReportReader:
    """A proxy sees none of the user's calls: only what the agent asked for, and the answer."""

    def __init__(self, graph: Graph, learned: UsersSteps, spellings: Mapping[str, str]) -> None:
        self.learned = learned
        self.nodes: dict[str, list[Node]] = {}  # the user's, by tool or else by name
        for node in graph.nodes:
            is_theirs = node.actor == USER or (not node.actor and node.id in learned.nodes)
            if is_theirs and node.is_step and (node.tools or not node.phrases):
                tool = spellings.get(node.id) or next(iter(node.tools), node.name)
                self.nodes.setdefault(tool, []).append(node)
        self.node_ids = {node.id for same in self.nodes.values() for node in same}
        self._names = {
            tool: {frozenset(stems(name)) for name in (tool, *(n.name for n in same))}
            for tool, same in self.nodes.items()
        }

    def mentions(self, asked: str, said: str) -> dict[str, Mentions]:
        asked = asked[:CHARACTERS_READ]
        spelled = self.spelled_in(asked)
        return {
            "asked": self._shares(asked),
            "said": self._shares(said),
            "spelled": dict.fromkeys(spelled, 1.0),
            "spelled last": dict.fromkeys(spelled[-1:], 1.0),
        }

    def spelled_in(self, text: str) -> list[str]:
        """The tools that it names to the letter, in order."""
        return sorted((tool for tool in self.nodes if "_" in tool and tool in text), key=text.rfind)

    def tools_called(self, asked: str, said: str, expected: Container[str]) -> list[str]:
        """In order. With no runs to go by, an `expected` tool wins among names that fit alike."""
        mentions = self.mentions(asked, said)
        spelled = list(mentions["spelled"])
        if not self.learned.weights:
            if _ONLY_A_QUESTION.fullmatch(said):
                return []
            named = {t: share for t, share in mentions["asked"].items() if share >= _CLEARLY_NAMED}
            return spelled or sorted(named, key=lambda t: (t in expected, named[t]))[-1:]
        scores: dict[str, float] = defaultdict(float)
        for cue, value in exchange_cues(asked, said).items():
            for tool, weight in self.learned.weights.get(cue, {}).items():
                scores[tool] += value * weight
        for where, weight in self.learned.mention_weights.items():
            for tool, share in mentions[where].items():
                scores[tool] += share * weight
        last = max((NO_STEP, *self.nodes), key=scores.__getitem__)
        before = spelled[: spelled.index(last)] if last in spelled else spelled
        return [*before, last] if last else []

    def _shares(self, text: str) -> Mentions:
        found = set(stems(text[:CHARACTERS_READ]))
        shares = {
            tool: max(len(name & found) / (len(name) or 1) for name in names)
            for tool, names in self._names.items()
        }
        return {tool: share for tool, share in shares.items() if share}


class UsersPart:
    """In one run: which steps are the user's, and which they say they have taken."""

    def __init__(self, reader: ReportReader) -> None:
        self._reader = reader
        self._asked = ""
        self._has_user = self._shows_calls = False

    def takes(self, node: Node) -> bool:
        """An agent with nobody to talk to may have the user's tools, which its calls then show."""
        is_alone = self._reader.learned.agents_alone and self._shows_calls and not self._has_user
        return node.actor == USER or (node.id in self._reader.node_ids and not is_alone)

    def has_tool(self, tool: str) -> bool:
        nodes = self._reader.nodes.get(tool)
        return bool(nodes and all(map(self.takes, nodes)))

    def follow(self, step: Step, run_state: RunState) -> list[tuple[Step, Node]]:
        """The unseen calls that a message reports. The message stands for the last one's result."""
        reader, asked = self._reader, self._asked
        self._has_user |= step.actor == USER
        if step.tool:
            self._shows_calls |= step.actor == USER or (step.ok and step.tool in reader.nodes)
        elif step.actor in (AGENT, USER):
            self._asked = step.text if step.actor == AGENT else ""
            if step.actor == USER and asked and reader.nodes and not self._shows_calls:
                return list(self._reported(asked, step.text, run_state))
        return []

    def _reported(self, asked: str, said: str, run_state: RunState) -> Iterator[tuple[Step, Node]]:
        nodes, position = self._reader.nodes, run_state.position
        near = {position, *run_state.offered()}
        expected = {tool for tool, same in nodes.items() if any(n.id in near for n in same)}
        tools = self._reader.tools_called(asked, said, expected)
        for number, tool in enumerate(tools, 1):
            if node := run_state.localizer.choose(nodes[tool], position, run_state.left):
                yield Step(tool=tool, actor=USER, result=said * (number == len(tools))), node
                position = node.id
