"""Rules: checks on a run's data. Each is data, never code, and reads as one sentence."""

from enum import StrEnum
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, JsonValue, StringConstraints, model_validator

from cairn.text import listed, scalar_text, slug
from cairn.values import Value, digest

MAX_RULES = 2_000
_MOST_VALUES = 200


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]
OptionalName = Annotated[str, StringConstraints(strip_whitespace=True, max_length=300)]
Names = Annotated[
    tuple[Annotated[Name, BeforeValidator(scalar_text)], ...],
    BeforeValidator(_as_list),
    Field(max_length=_MOST_VALUES),
]


def quoted(values: tuple[str, ...]) -> str:
    return listed((f"“{value}”" for value in values), "or")


class State(Value):
    """A field of what an argument names, as results last showed it.

    With no argument, it is the field in the latest result that has it, of `tool` if one is given.
    With no field either, the values are phrases to find in the latest result of `tool`.
    """

    kind: Literal["state"] = "state"
    argument: OptionalName = ""
    field: OptionalName = ""
    tool: OptionalName = ""
    values: Names = Field(min_length=1)
    negated: bool = False

    @model_validator(mode="after")
    def _says_where_to_look(self) -> Self:
        if not self.field and (self.argument or not self.tool):
            raise ValueError("it needs a “field”")
        return self

    @property
    def clause(self) -> str:
        values = quoted(self.values)
        if not self.field:
            verb = "did not show" if self.negated else "showed"
            return f"the last result of {self.tool} {verb} {values}"
        owner = f" of its {self.argument}" if self.argument else ""
        by = f" with {self.tool}" if self.tool and not self.argument else ""
        verb = "was not" if self.negated else "was"
        return f"the {self.field}{owner}, when last looked up{by}, {verb} {values}"


class Origin(StrEnum):
    RESULT = "result"
    TASK = "task"  # or a result
    USER = "user"  # or the task, or a result; unknown in a run that records no messages

    @property
    def phrase(self) -> str:
        more = {Origin.TASK: " or in the task", Origin.USER: " or from the user"}
        return f"in a result{more.get(self, '')}"


class Source(Value):
    """With `beside`, one result must have shown both values, as an order shows its items."""

    kind: Literal["source"] = "source"
    argument: Name
    origin: Origin = Origin.USER
    beside: OptionalName = ""

    @property
    def clause(self) -> str:
        if self.beside:
            return f"its {self.argument} and its {self.beside} have come up in the same result"
        return f"its {self.argument} has come up {self.origin.phrase}"


class ShapeTest(StrEnum):
    AT_MOST = "at_most"
    AT_LEAST = "at_least"
    ONE_OF = "one_of"
    LOOKS_LIKE = "looks_like"  # `values` are forms, with A for a letter and 0 for a digit
    AS_LONG_AS = "as_long_as"
    DIFFERS_FROM = "differs_from"  # of two lists, at every position
    GIVEN = "given"

    @property
    def needs(self) -> str:
        """The field of a `Shape` that it compares with."""
        if self in (ShapeTest.AT_MOST, ShapeTest.AT_LEAST):
            return "limit"
        if self in (ShapeTest.ONE_OF, ShapeTest.LOOKS_LIKE):
            return "values"
        return "" if self is ShapeTest.GIVEN else "other"

    @property
    def phrase(self) -> str:
        if self is ShapeTest.GIVEN:
            return "is not empty"
        if self is ShapeTest.AS_LONG_AS:
            return "has as many values as"
        words = self.replace("_", " ")
        return words if self in (ShapeTest.LOOKS_LIKE, ShapeTest.DIFFERS_FROM) else f"is {words}"


class Shape(Value):
    kind: Literal["shape"] = "shape"
    argument: Name
    test: ShapeTest
    limit: float | None = Field(default=None, allow_inf_nan=False)
    values: Names = ()
    other: OptionalName = ""

    @model_validator(mode="after")
    def _has_what_it_compares_with(self) -> Self:
        if self.test.needs and getattr(self, self.test.needs) in (None, (), ""):
            raise ValueError(f"the test “{self.test}” needs “{self.test.needs}”")
        if self.other == self.argument:
            raise ValueError("it compares an argument with itself")
        return self

    @property
    def clause(self) -> str:
        if self.test is ShapeTest.ONE_OF:
            return f"its {self.argument} is {quoted(self.values)}"
        right = {
            "limit": scalar_text(self.limit),
            "values": f"{quoted(self.values)} (A is any letter, 0 any digit)",
            "other": f"its {self.other}",
        }.get(self.test.needs, "")
        return f"its {self.argument} {self.test.phrase} {right}".strip()


class Confirmation(Value):
    kind: Literal["confirmation"] = "confirmation"

    @property
    def clause(self) -> str:
        return "the user has spoken since the agent last did"


class Repeat(Value):
    """Broken by a call that failed before, unless a call has worked or the user spoken since."""

    kind: Literal["repeat"] = "repeat"

    @property
    def clause(self) -> str:
        return "the same call has not just failed"


class Duty(Value):
    """Begins with a call of the rule's tools that works, and is met by a later one of `then`.

    With `shows`, it begins only if the result has that value in `field` or, with no field, that
    phrase. It then lapses when a later result of the same tool about the same thing no longer does.
    With no `then`, that is the only way to meet it.
    """

    kind: Literal["duty"] = "duty"
    then: Names = ()
    field: OptionalName = ""
    shows: Annotated[OptionalName, BeforeValidator(scalar_text)] = ""

    @model_validator(mode="after")
    def _has_a_value(self) -> Self:
        if self.field and not self.shows:
            raise ValueError("with a “field” it needs “shows”")
        if not self.then and not self.shows:
            raise ValueError("it needs “then” or “shows”")
        return self

    def occasion(self, tools: str) -> str:
        if not self.shows:
            return tools
        return f"{tools} shows {f'that {self.field} is ' if self.field else ''}“{self.shows}”"


class Policy(Value):
    """Shown, not checked."""

    kind: Literal["policy"] = "policy"
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


CallCheck = State | Source | Shape | Confirmation | Repeat
Check = Annotated[CallCheck | Duty | Policy, Field(discriminator="kind")]
EdgeTest = Annotated[State | Confirmation, Field(discriminator="kind")]


class RuleKey(NamedTuple):
    """Never equal to a node's id."""

    id: str


class Rule(Value):
    id: Name
    tools: Names = ()  # whose calls it is about; only a policy may have none
    check: Check
    guidance: str = ""  # what to do about it, which agents read after the sentence
    locked: bool = False
    metadata: dict[str, JsonValue] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _names_a_tool(self) -> Self:
        if not self.tools and not isinstance(self.check, Policy):
            raise ValueError("it needs “tools”")
        return self

    @classmethod
    def of(cls, check: Check, *tools: str, **fields: Any) -> "Rule":
        """With an id that is the same wherever a rule about this subject is made."""
        rule = cls(id="new", tools=tools, check=check, **fields)
        return rule.model_copy(update={"id": f"{check.kind}_{rule.subject[:8]}"})

    @property
    def key(self) -> RuleKey:
        return RuleKey(self.id)

    @property
    def subject(self) -> str:
        """The same for rules that test the same thing, whatever values they allow."""
        about = self.check.model_dump(mode="json", exclude={"values", "limit", "negated", "origin"})
        return digest([sorted(map(slug, self.tools)), about])

    @property
    def sentence(self) -> str:
        tools, check = listed(self.tools, "or"), self.check
        if isinstance(check, Policy):
            return check.text
        if isinstance(check, Duty) and not check.then:
            return f"Do not finish while the last result of {check.occasion(tools)}."
        if isinstance(check, Duty):
            then = listed(check.then, "or")
            return f"After {check.occasion(tools)}, use {then} before finishing."
        return f"Use {tools} only if {check.clause}."
