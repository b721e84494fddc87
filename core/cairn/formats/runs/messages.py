"""The one shape that every conversation is read into, from a file, a span or the proxy."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from cairn.runs.actors import AGENT, SYSTEM, USER, side_of
from cairn.runs.model import as_text

TOOL = "tool"
SHORTEST_CALL_ID = 12  # that is unique; some servers number calls anew in each reply
_THOUGHTS = ("reasoning", "thinking", "reasoning_text", "summary_text")


class Call(NamedTuple):
    tool: str
    arguments: Any = None  # a value, or its JSON
    id: str | None = None


class Result(NamedTuple):
    call_id: str | None
    text: str
    is_flagged: bool = False  # as a failure, by the format; the text may say so too
    tool: str | None = None  # finds the call in formats that have no ids


Part = str | Call | Result


class Message(NamedTuple):
    """Its parts are in order. Reasoning and pictures are left out."""

    role: str  # USER, AGENT, TOOL, SYSTEM, or a role that Cairn does not know, as it was written
    parts: Sequence[Part] = ()

    @property
    def text(self) -> str:
        return "\n".join(part for part in self.parts if isinstance(part, str) and part)

    @property
    def calls(self) -> list[Call]:
        return [part for part in self.parts if isinstance(part, Call)]

    @property
    def results(self) -> list[Result]:
        return [part for part in self.parts if isinstance(part, Result)]


@lru_cache(maxsize=256)
def role_of(written: str) -> str:
    if written.strip().lower() in ("tool", "function"):
        return TOOL
    return side if (side := side_of(written)) in (AGENT, USER, SYSTEM) else written


def text_of(content: Any) -> str:
    """Text, or the text in a list of typed parts."""
    if isinstance(content, str):
        return content
    if isinstance(content, list) and all(map(_is_typed_part, content)):
        texts = (
            part.get("text", part.get("refusal", part.get("logs")))
            for part in content
            if part["type"] not in _THOUGHTS
        )
        return "\n".join(as_text(text) for text in texts if text is not None)
    return as_text(content)


def _is_typed_part(part: Any) -> bool:
    return isinstance(part, dict) and "type" in part
