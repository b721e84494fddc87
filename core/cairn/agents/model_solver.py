"""Lets a chat model work in an environment, by tool calls or by one constrained action a turn."""

import json
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model
from pydantic_core import from_json

from cairn.agents.environment import FINISH_TOOL, SolverAction, Tool, View
from cairn.models import chat
from cairn.models.chat import ChatModel, Message, ToolCall
from cairn.runs.model import Step

_ROLE = "You do a task one action at a time."
_STEPS_DROPPED_AT_ONCE = 20  # between drops the prompt only grows, so a server can cache it
_MOST_TOKENS = 200  # of a constrained action
_NO_TOOL = "no_tool"


class ModelSolver:
    """A constrained action suits small models, which answer requests for tool calls in prose."""

    is_simulated = False

    def __init__(self, connect: Callable[[], ChatModel], constrained: bool = False) -> None:
        self.name = connect().name
        self._connect = connect
        self._constrained = constrained
        self._own = threading.local()  # a model for each run, so that its tokens are the run's

    def choose(self, view: View) -> tuple[SolverAction, int]:
        if not hasattr(self._own, "model"):
            self._own.model = self._connect()
        model: ChatModel = self._own.model
        if not view.steps or not hasattr(self._own, "said"):
            self._own.said = {}
        before = model.usage.tokens
        action = _act(model, view) if self._constrained else _call(model, view, self._own.said)
        return action, model.usage.tokens - before


def _call(model: ChatModel, view: View, said: dict[int, Message]) -> SolverAction:
    """`said` keeps the model's own message for each step, since servers check their signatures."""
    messages = [Message("system", _ROLE)]
    turns = list(_turns(view))
    for number, (previous, advice) in enumerate(turns):
        if previous is None:
            messages.append(Message("user", _joined(view.task, advice)))
            continue
        call = ToolCall(f"call{number:05}", previous.tool or "", json.dumps(previous.arguments))
        own = said.get(len(view.steps) - len(turns) + number, Message("assistant", "", (call,)))
        result = _joined(previous.result, advice)  # strict templates take no user after a tool
        if not own.calls:
            messages += [replace(own, content=own.content or "…"), Message("user", result)]
            continue
        if own.calls[0].extras or own.extras:
            call = replace(call, id=own.calls[0].id or call.id, extras=own.calls[0].extras)
        messages.append(Message("assistant", "", (call,), extras=own.extras))
        messages.append(Message("tool", result, call_id=call.id))
    reply = model.reply(messages, tools=list(map(_offer, view.tools)), seed=view.seed)
    said[len(view.steps)] = reply.message
    if not reply.calls:
        return SolverAction(FINISH_TOOL.name if FINISH_TOOL in view.tools else _NO_TOOL)
    try:
        arguments = from_json(reply.calls[0].arguments)
    except ValueError:
        arguments = None
    return SolverAction(reply.calls[0].name, arguments if isinstance(arguments, dict) else {})


def _offer(tool: Tool) -> chat.ToolSchema:
    text: dict[str, Any] = {"type": "string"} | ({"enum": tool.options} if tool.options else {})
    properties = dict.fromkeys(tool.parameters, text)
    schema = {"type": "object", "properties": properties, "required": tool.parameters}
    return chat.ToolSchema(tool.name, tool.description, schema)


def _act(model: ChatModel, view: View) -> SolverAction:
    """One choice among whole commands, such as "take apple", and any free parameters beside it."""
    commands = {
        _command(tool.name, option): (tool, option)
        for tool in view.tools
        for option in tool.options or [""]
    }
    free = dict.fromkeys(
        name for tool in view.tools if not tool.options for name in tool.parameters
    )
    described = [
        f"{tool.name}({', '.join(tool.parameters)}): {tool.description}"
        for tool in view.tools
        if tool.description
    ]
    messages = [Message("system", _joined(_ROLE, *described))]
    advised = False
    for step, advice in _turns(view):
        if step:
            typed = {name: value for name, value in step.arguments.items() if name in free}
            chosen = (value for name, value in step.arguments.items() if name not in free)
            taken = {"action": _command(step.tool or "", *chosen), **typed}
            messages.append(Message("assistant", json.dumps(taken)))
        # Without this last line a small model repeats its last action, whatever it was told.
        advised = advised or bool(advice)
        cue = "Choose the suggested next step." if advised else "Choose the next step."
        messages.append(Message("user", _joined(step.result if step else view.task, advice, cue)))
    shape = _shape(tuple(commands), tuple(free))
    answer = model.structured(messages, shape, max_tokens=_MOST_TOKENS).model_dump(by_alias=True)
    tool, option = commands[answer["action"]]
    return SolverAction(
        tool.name, {name: option if tool.options else answer[name] for name in tool.parameters}
    )


def _command(*words: str) -> str:
    return " ".join(words).strip()


@lru_cache(maxsize=64)
def _shape(commands: tuple[str, ...], parameters: tuple[str, ...]) -> type[BaseModel]:
    fields: dict[str, Any] = {"action": (Literal[commands], ...)}
    fields |= {f"p{n}": (str, Field(alias=name)) for n, name in enumerate(parameters)}
    return create_model("Action", **fields)


def _turns(view: View) -> Iterator[tuple[Step | None, str]]:
    """Each recent step, with the advice that followed it unless that is the same as before."""
    first = max(0, len(view.steps) // _STEPS_DROPPED_AT_ONCE - 1) * _STEPS_DROPPED_AT_ONCE
    steps, said = view.steps[first:], ""
    advices = [*(step.advice for step in steps), view.advice]
    for previous, advice in zip([None, *steps], advices, strict=True):
        yield previous, "" if advice == said else advice
        said = advice


def _joined(*parts: str) -> str:
    return "\n".join(filter(None, parts))
