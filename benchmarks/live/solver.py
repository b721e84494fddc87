"""A small model chooses each command, and code fills in the ids. One wording serves every arm."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from openai import OpenAI

from cairn.agents.environment import SolverAction, View
from cairn.values import digest

ROLE = (
    "You are a careful agent. You carry out a task with commands, one at a time. Answer with the "
    "next command only. Use only commands that this task needs. If there is advice, follow it."
)
CUE = "Which command is the best next step?"
_ID = re.compile(r"(\w+): ([\w@.-]*\w)")
_STEPS_DROPPED_AT_ONCE = 12  # between drops the prompt only grows, so a server can cache it


class SavedReplies:
    """Asks a llama.cpp server, but never twice for the same thing, so a command can be resumed."""

    def __init__(self, file: Path, url: str | None, model: str) -> None:
        self.model = model
        self._file = file
        self._client = OpenAI(base_url=url, api_key="none", timeout=3_600) if url else None
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
        self._saved = {key: rest for key, *rest in map(json.loads, file.read_text().splitlines())}

    def choose(self, commands: list[str], **request: Any) -> tuple[str, int]:
        """One of the commands, and the tokens of prompt and reply."""
        grammar = "root ::= " + " | ".join(map(json.dumps, commands))
        key = digest([self.model, grammar, request])
        if key not in self._saved:
            if self._client is None:
                raise LookupError("This reply is not saved yet")
            reply = self._client.chat.completions.create(
                model=self.model, extra_body={"grammar": grammar}, **request
            )
            self._saved[key] = [reply.choices[0].message.content, reply.usage.total_tokens]
            with self._file.open("a") as lines:
                print(json.dumps([key, *self._saved[key]]), file=lines)
        command, tokens = self._saved[key]
        return command, tokens


class CommandSolver:
    """A tool is on offer once the ids that it takes have been seen."""

    is_simulated = False

    def __init__(self, replies: SavedReplies, temperature: float) -> None:
        self.name = replies.model
        self._replies = replies
        self._temperature = temperature

    def choose(self, view: View) -> tuple[SolverAction, int]:
        ids = dict(_ID.findall(" ".join([view.task, *(s.result for s in view.steps if s.ok)])))
        commands = {
            f"{tool.name} {option}".strip(): SolverAction(
                tool.name, {name: option or ids[name] for name in tool.parameters}
            )
            for tool in view.tools
            if tool.options or ids.keys() >= set(tool.parameters)
            for option in tool.options or [""]
        }
        command, tokens = self._replies.choose(
            list(commands),
            messages=[{"role": role, "content": text} for role, text in _chat(view, [*commands])],
            temperature=self._temperature,
            seed=view.seed + len(view.steps) if self._temperature else 0,
        )
        return commands[command], tokens


def _chat(view: View, commands: list[str]) -> Iterator[tuple[str, str]]:
    described = [
        f"- {tool.name}({', '.join(tool.parameters)}): {tool.description}"
        for tool in view.tools
        if tool.description
    ]
    yield "system", "\n".join([ROLE, *described])
    first = max(0, len(view.steps) // _STEPS_DROPPED_AT_ONCE - 1) * _STEPS_DROPPED_AT_ONCE
    news, advised = f"Task: {view.task}", ""
    for step in view.steps[first:]:
        yield "user", _lines(news, step.advice * (step.advice != advised), CUE)
        yield "assistant", f"{step.tool} {step.arguments.get('what', '')}".strip()
        news, advised = f"Result: {step.result}", step.advice
    # The commands on offer change, so they stand last, where they spoil no cache.
    menu = "" if described else f"One of: {'; '.join(commands)}"
    yield "user", _lines(news, view.advice * (view.advice != advised), CUE, menu)


def _lines(*parts: str) -> str:
    return "\n".join(filter(None, parts))
