"""The results file of tau2-bench, in which the user may call tools too."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from pydantic import AliasPath, BaseModel, Field, ValidationError

from cairn.errors import explain_invalid
from cairn.formats.runs.messages import Call, Result
from cairn.formats.runs.report import Skipped, run_or_skip
from cairn.formats.runs.transcript import Transcript
from cairn.runs.model import Run, Text


class _Tau2Call(BaseModel):
    id: str | None = None
    name: str
    arguments: Any = None


class _Tau2Message(BaseModel):
    role: str
    id: str | None = None
    content: Text = ""
    error: bool | None = None
    tool_calls: list[_Tau2Call] | None = None
    tool_messages: list["_Tau2Message"] | None = None


class _Simulation(BaseModel, coerce_numbers_to_str=True):
    id: str | None = None
    task_id: str | None = None
    start_time: Any = None
    reward: float | None = Field(None, validation_alias=AliasPath("reward_info", "reward"))
    messages: list[_Tau2Message]


class _Task(BaseModel, coerce_numbers_to_str=True):
    id: str
    ticket: Text = ""


class _Results(BaseModel):
    model: str | None = Field(None, validation_alias=AliasPath("info", "agent_info", "llm"))
    tasks: list[_Task] | None = None
    simulations: list[Any]


def read(where: str, document: dict[str, Any]) -> Iterator[Run | Skipped]:
    try:
        results = _Results.model_validate(document)
    except ValidationError as error:
        yield Skipped(where=where, why=explain_invalid(error))
        return
    tickets = {task.id: task.ticket for task in results.tasks or []}
    for number, record in enumerate(results.simulations, 1):
        place = f"{where}, simulation {number}"
        yield run_or_skip(place, partial(_run, record, tickets, results.model))


def _run(record: Any, tickets: dict[str, str], model: str | None) -> Run:
    simulation = _Simulation.model_validate(record)
    transcript = Transcript()
    for message in simulation.messages:
        if message.role == "tool":
            for answer in message.tool_messages or [message]:
                transcript.answer(Result(answer.id, answer.content, bool(answer.error)))
        elif message.role in ("assistant", "user"):
            actor = "user" if message.role == "user" else "agent"
            transcript.say(actor, message.content)
            for call in message.tool_calls or []:
                transcript.call(Call(call.name, call.arguments, call.id), actor)
    return Run(
        id=simulation.id,
        task_id=simulation.task_id,
        # An agent with no user to talk to is shown the ticket. It never sees the rest of the task.
        task=transcript.task or tickets.get(simulation.task_id or "", ""),
        steps=transcript.steps,
        score=simulation.reward,
        time=simulation.start_time,
        model=model,
    )
