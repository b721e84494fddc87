"""One episode of an agent: a task, its steps, and a score if it is known."""

import json
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import PydanticSerializationError

from cairn.runs.actors import actor_named
from cairn.runs.task_keys import TaskKeys, key_of_id, key_of_request
from cairn.values import Value, digest

MAX_STEPS = 20_000
NOT_UNICODE = (UnicodeError, PydanticSerializationError)  # what half a surrogate pair raises


class Split(StrEnum):
    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"


def as_text(content: Any) -> str:
    """A result or an argument as text, whatever JSON value it is."""
    if content is None or isinstance(content, str):
        return content or ""
    return json.dumps(content, ensure_ascii=False, default=str)


def _in_utc(time: datetime) -> datetime:
    try:
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError("should be between the years 1 and 9999 in UTC") from None


Text = Annotated[str, BeforeValidator(as_text)]
UtcTime = Annotated[datetime, AfterValidator(_in_utc)]
Score = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]


class Step(Value):
    """A tool call or, with no tool, a message."""

    tool: str | None = None
    arguments: Any = None
    result: Text = ""
    ok: bool = True
    actor: Annotated[str, AfterValidator(actor_named)] = "agent"
    text: str = ""
    advice: str = ""  # what the agent was told before it took this step

    @property
    def argument_texts(self) -> list[str]:
        values = self.arguments.values() if isinstance(self.arguments, dict) else [self.arguments]
        return [as_text(value).strip() for value in values]

    @model_validator(mode="after")
    def _is_call_or_message(self) -> Self:
        if not self.tool and not self.text:
            raise ValueError("a step needs a “tool” or, as a message, a “text”")
        return self


class Run(Value):
    steps: tuple[Step, ...] = Field(max_length=MAX_STEPS)
    id: str | None = None  # as its source names it; not always unique
    task_id: str | None = None
    task: Text = ""  # only what the agent saw
    task_type: str | None = None
    score: Score | None = None
    model_labelled: bool = False  # the score is the judge's, and no given outcome
    split: Split | None = None
    time: UtcTime | None = None
    model: str | None = None
    version_id: int | None = None  # of the graph that guided it
    snapshot_id: int | None = None
    last_advice: str = ""  # what the agent was told after its last step
    number: int | None = None  # the store's, once it is stored
    stored_task_key: SkipJsonSchema[str | None] = Field(default=None, exclude=True, repr=False)

    @property
    def calls(self) -> list[Step]:
        return [step for step in self.steps if step.tool]

    @property
    def given_score(self) -> float | None:
        return None if self.model_labelled else self.score

    @property
    def task_key(self) -> str:
        """The same for all runs of a task. The store knows which ids and texts are one task."""
        return self.stored_task_key or self.task_keys.key

    @property
    def task_keys(self) -> TaskKeys:
        """What the run itself says of its task."""
        said = (step.text for step in self.steps if step.actor == "user" and not step.tool)
        text_key = key_of_request(self.task, said)
        if key := key_of_id(self.task_id) if self.task_id else text_key:
            return TaskKeys(key, text_key)
        steps = [step.model_dump(mode="json") for step in self.steps]
        return TaskKeys(digest(["run", self.id, steps]), None)


class Outcome(Value):
    """A score that became known after its run was stored."""

    run_id: str
    score: Score


def succeeded(score: float | None, success_mark: float) -> bool | None:
    """None if the outcome is unknown, which is never a failure."""
    return None if score is None else score >= success_mark


def mark_of(model_labelled: bool) -> str:
    """What follows an outcome wherever it is shown."""
    return " (model-labelled)" * model_labelled
