"""What is said to a chat model, and what it answers."""

from dataclasses import dataclass, field
from typing import Any, Literal

from cairn.values import Value


@dataclass(frozen=True)
class ToolSchema:
    name: str
    description: str = ""
    parameters: dict[str, Any] = field(default_factory=lambda: {"type": "object", "properties": {}})


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # JSON as the model wrote it, so perhaps broken
    extras: dict[str, Any] = field(default_factory=dict)  # its server wants them back, unchanged


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    calls: tuple[ToolCall, ...] = ()  # of an assistant's message
    call_id: str | None = None  # of a tool's
    extras: dict[str, Any] = field(default_factory=dict)


class Usage(Value):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: number + getattr(other, name) for name, number in self})


@dataclass(frozen=True)
class Reply:
    """Whole, and without the model's reasoning."""

    text: str
    calls: tuple[ToolCall, ...] = ()
    usage: Usage = field(default_factory=Usage)
    extras: dict[str, Any] = field(default_factory=dict)

    @property
    def message(self) -> Message:
        return Message("assistant", self.text, self.calls, extras=self.extras)
