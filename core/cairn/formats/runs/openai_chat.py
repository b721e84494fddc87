"""OpenAI chat messages, bare or wrapped with a task id and a reward as tau-bench does."""

from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from cairn.formats.runs import cairn_jsonl
from cairn.formats.runs.transcript import Transcript
from cairn.runs.model import Run, as_text


class _Function(BaseModel):
    name: str
    arguments: Any = Field(None, validation_alias=AliasChoices("arguments", "input"))


class _Call(BaseModel, coerce_numbers_to_str=True):
    id: str | None = None
    function: _Function = Field(validation_alias=AliasChoices("function", "custom"))


class _Message(BaseModel, coerce_numbers_to_str=True):
    role: str
    content: Any = None
    tool_calls: list[_Call] | None = None
    tool_call_id: str | None = None
    function_call: _Function | None = None

    @property
    def text(self) -> str:
        parts = self.content
        if isinstance(parts, list) and all(isinstance(p, dict) and "type" in p for p in parts):
            return "\n".join(as_text(part["text"]) for part in parts if "text" in part)
        return as_text(parts)


class _Conversation(BaseModel):
    messages: list[_Message] = Field(
        min_length=1, validation_alias=AliasChoices("messages", "traj")
    )


def read(record: dict[str, Any]) -> Run:
    transcript = Transcript(as_text(record.get("task")))
    for message in _Conversation.model_validate(record).messages:
        match message.role.lower():
            case "user":
                transcript.say("user", message.text)
            case "assistant":
                transcript.say("agent", message.text)
                for call in message.tool_calls or []:
                    transcript.call(call.function.name, call.function.arguments, call.id)
                if legacy := message.function_call:
                    transcript.call(legacy.name, legacy.arguments, None)
            case "tool" | "function":
                transcript.answer(message.tool_call_id, message.text)
    wrapper = {"score": record.get("reward")} | record
    return cairn_jsonl.read(wrapper | {"steps": transcript.steps, "task": transcript.task})
