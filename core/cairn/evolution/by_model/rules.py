"""How a model proposes a rule. It may name only what runs show, and no customer's value."""

from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from cairn.analysis.rules.vocabulary import Uses, Vocabulary
from cairn.errors import CairnError, explain_invalid
from cairn.graph.rules import Check, Confirmation, Duty, Origin, Rule, Shape, Source, State

INSTRUCTIONS = (
    "Where a call had the wrong data, add to rules, each for one tool. state: the field of what "
    "argument names must have one of values. source: argument must have come up before. at_most, "
    "at_least: argument against limit. as_long_as, differs_from: argument against the argument "
    "other. confirmation: the user must have answered. duty: the tool other must follow before "
    "the end. remove_rule takes a rule's id in source. "
)


class ProposedRule(BaseModel):
    kind: Literal[
        "state",
        "source",
        "at_most",
        "at_least",
        "as_long_as",
        "differs_from",
        "confirmation",
        "duty",
    ]
    tool: str
    argument: str = ""
    field: str = ""
    values: list[str] = []
    other: str = ""
    limit: float | None = None


def rule_of(proposed: ProposedRule, vocabulary: Vocabulary) -> Rule:
    for tool in (proposed.tool, *[proposed.other] * (proposed.kind == "duty")):
        if tool not in vocabulary.tools:
            raise CairnError(f"No run calls a tool “{tool}”.")
    try:
        return Rule.of(_check(proposed, vocabulary), proposed.tool)
    except ValidationError as error:
        raise CairnError(f"Its rule for {proposed.tool}: {explain_invalid(error)}.") from error


def _check(proposed: ProposedRule, vocabulary: Vocabulary) -> Check:
    tool, argument = vocabulary.tools[proposed.tool], proposed.argument

    def require_seen(name: str, uses: Uses | None) -> Uses:
        if uses is None or not vocabulary.may_name(name, uses):
            raise CairnError(f"Its rule for {proposed.tool} names something that no run shows.")
        return uses

    if proposed.kind == "confirmation":
        return Confirmation()
    if proposed.kind == "duty":
        return Duty(then=(proposed.other,))
    require_seen(argument, tool.arguments.get(argument))
    if proposed.kind == "source":
        return Source(
            argument=argument, origin=Origin.USER if vocabulary.has_messages else Origin.TASK
        )
    if proposed.kind == "state":
        uses = require_seen(proposed.field, tool.states.get((argument, proposed.field)))
        general = {value.casefold(): value for value in vocabulary.writable(proposed.field, uses)}
        if not general.keys() >= {value.casefold() for value in proposed.values}:
            raise CairnError("Its rule has a value that no run shows, or that is a customer's.")
        values = tuple(general[value.casefold()] for value in proposed.values)
        return State(argument=argument, field=proposed.field, values=values)
    against: dict[str, Any] = {"limit": proposed.limit}
    if proposed.kind in ("as_long_as", "differs_from"):
        require_seen(proposed.other, tool.arguments.get(proposed.other))
        against = {"other": proposed.other}
    elif proposed.limit is not None and float(f"{proposed.limit:.2g}") != proposed.limit:
        raise CairnError("Its limit is not a round number, and so may be a customer's amount.")
    return Shape.model_validate({"argument": argument, "test": proposed.kind, **against})
