"""The Agent Trajectory Interchange Format (ATIF), which Harbor writes."""

from typing import Any

from pydantic import AliasPath, BaseModel, Field

from cairn.formats.runs import conversation, frameworks
from cairn.formats.runs.import_context import ImportContext
from cairn.formats.runs.messages import TOOL, Message
from cairn.runs.model import Run


class _Step(BaseModel):
    source: str
    message: Any = None
    timestamp: Any = None
    model_name: str | None = None
    tool_calls: Any = None
    results: Any = Field(None, validation_alias=AliasPath("observation", "results"))


class _Trajectory(BaseModel):
    model: str | None = Field(None, validation_alias=AliasPath("agent", "model_name"))
    steps: list[_Step] = Field(min_length=1)


def fits(fields: dict[str, Any]) -> bool:
    return "schema_version" in fields and str(fields["schema_version"]).upper().startswith("ATIF")


def read(fields: dict[str, Any], context: ImportContext) -> Run:
    trajectory, messages = _Trajectory.model_validate(fields), []
    for step in trajectory.steps:
        item = {"role": step.source, "content": step.message, "tool_calls": step.tool_calls}
        messages.append(frameworks.message(item))
        if step.tool_calls:
            messages.append(Message(TOOL, frameworks.results(step.results)))
    facts = {
        "id": fields.get("trajectory_id") or fields.get("session_id"),
        "time": trajectory.steps[0].timestamp,
        "model": next((s.model_name for s in trajectory.steps if s.model_name), trajectory.model),
    }
    return conversation.run_of(facts | fields, messages, context)
