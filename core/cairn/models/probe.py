"""Tests a connection, and finds a way of asking for JSON that the server takes."""

from contextlib import suppress
from dataclasses import dataclass
from time import perf_counter

from pydantic import BaseModel

from cairn.models.chat import BadReplyError, Message, OpenAIChat, Usage
from cairn.models.choice import ModelChoice, Structure


@dataclass(frozen=True)
class Probe:
    seconds: float  # for the plain reply
    structure: Structure | None  # None if no way gave valid JSON
    usage: Usage


class _Sum(BaseModel):
    total: int


def probe(choice: ModelChoice, key: str = "") -> Probe:
    """Raises ModelError if the model gives no plain reply."""
    plain = OpenAIChat(choice.model_copy(update={"retries": 0}), key)
    started = perf_counter()
    usage = plain.reply([Message("user", "Say OK.")], max_tokens=500).usage
    seconds = perf_counter() - started
    for structure in Structure:
        model = OpenAIChat(plain.choice.model_copy(update={"structure": structure}), key)
        with suppress(BadReplyError):
            model.structured([Message("user", "What is 2 + 3?")], _Sum, max_tokens=500)
            return Probe(seconds, structure, usage + model.usage)
        usage += model.usage
    return Probe(seconds, None, usage)
