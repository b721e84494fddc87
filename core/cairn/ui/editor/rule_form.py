"""Menus for writing a rule, filled with the tools, fields and values that runs show."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st
from pydantic import TypeAdapter, ValidationError

from cairn.graph.rules import Check, Origin, ShapeTest
from cairn.values import digest
from cairn.workspace.graphs.rules import RuleStats

Fields = dict[str, Any]
KINDS = {
    "state": "State: the thing must be in the right state",
    "source": "Source: a value must not be made up",
    "shape": "Shape: an argument must fit",
    "confirmation": "Confirmation: the user must have answered",
    "repeat": "Repeat: a failed call must not be made again",
    "duty": "Duty: something must follow before the end",
    "policy": "Policy: a sentence that is shown, not checked",
}
_CHECK: TypeAdapter[Check] = TypeAdapter(Check)
_BESIDE = "beside"
_ORIGINS = {origin.value: origin.phrase for origin in Origin} | {
    _BESIDE: "in the same result as another argument"
}
_AN_EARLIER_RESULT, _THE_TEXT = "(an earlier result)", "(its text)"


class RuleForm:
    """`old` has the fields that the menus start with. `key` is new for each opening."""

    def __init__(self, stats: RuleStats, key: str, old: Fields, known_tools: Sequence[str]) -> None:
        self._stats, self._key, self._old = stats, key, old
        self._tools = list(dict.fromkeys([*stats.tools(), *known_tools]))

    def kind(self, among: Sequence[str] = tuple(KINDS)) -> str:
        return str(self._fixed("Kind", "kind", {kind: KINDS[kind] for kind in among}))

    def tools(self, kind: str) -> list[str]:
        labels = {"duty": "After", "policy": "Only where one of these is offered (optional)"}
        return self._several(labels.get(kind, "Before a call of"), "tools", self._tools)

    def check(self, kind: str, tools: Sequence[str]) -> Check | None:
        """None until it is complete. With no tools, a state is of an earlier result."""
        forms: dict[str, Callable[[Sequence[str]], Fields]] = {
            "state": self._state,
            "source": self._source,
            "shape": self._shape,
            "duty": self._duty,
            "policy": self._policy,
        }
        fields = forms[kind](tools) if kind in forms else {}
        try:
            return _CHECK.validate_python({"kind": kind, **fields})
        except ValidationError:
            return None

    def _state(self, tools: Sequence[str]) -> Fields:
        stats, argument = self._stats, _AN_EARLIER_RESULT
        if tools:
            named = sorted(stats.arguments(tools), key=lambda a: not stats.fields(tools, a))
            was = _AN_EARLIER_RESULT if self._old.get("tool") else None
            argument = self._one("What it is about", "argument", [*named, _AN_EARLIER_RESULT], was)
        left, right = st.columns(2)
        if argument == _AN_EARLIER_RESULT:
            with left:
                tool = self._one("The last result of", "tool", self._tools)
            with right:
                field = self._result_field([tool])
            place, values = {"tool": tool}, stats.result_values([tool], field)
        else:
            with left:
                field = self._one("Field", "field", stats.fields(tools, argument))
            place, values = {"argument": argument}, stats.field_values(argument, field)
        with right if "argument" in place else st.container():
            negated = self._fixed("It must be", "negated", {False: "one of", True: "none of"})
        chosen = self._several("Values", "values", values)
        return place | {"field": field, "negated": negated, "values": chosen}

    def _source(self, tools: Sequence[str]) -> Fields:
        arguments = self._stats.arguments(tools)
        argument = self._one("Argument", "argument", arguments)
        usual = Origin.USER if self._stats.has_messages else Origin.TASK
        was = _BESIDE if self._old.get("beside") else self._old.get("origin", usual)
        origin = self._fixed("It must have come up", "place", _ORIGINS, was)
        if origin != _BESIDE:
            return {"argument": argument, "origin": origin}
        other = self._one("The other argument", "beside", [a for a in arguments if a != argument])
        return {"argument": other and argument, "origin": Origin.RESULT, "beside": other}

    def _shape(self, tools: Sequence[str]) -> Fields:
        arguments, (left, right) = self._stats.arguments(tools), st.columns(2)
        with left:
            argument = self._one("Argument", "argument", arguments)
        with right:
            test = self._fixed("Test", "test", {test: test.phrase for test in ShapeTest})
        fields: Fields = {"argument": argument, "test": test}
        if test.needs == "limit":
            limit = self._old.get("limit")
            fields["limit"] = st.number_input(
                "Limit", value=limit, format="%g", key=self._at("limit")
            )
        elif test is ShapeTest.LOOKS_LIKE:
            fields["values"] = self._several(
                "Forms, with A for a letter and 0 for a digit", "values", []
            )
        elif test is ShapeTest.ONE_OF:
            seen = self._stats.argument_values(tools, argument)
            fields["values"] = self._several("Values", "values", seen)
        elif test.needs == "other":
            others = [each for each in arguments if each != argument]
            fields["other"] = self._one("The other argument", "other", others)
        return fields

    def _duty(self, tools: Sequence[str]) -> Fields:
        fields: Fields = {}
        if st.toggle(
            "Only if its result shows something", bool(self._old.get("shows")), self._at("if")
        ):
            left, right = st.columns(2)
            with left:
                field = self._result_field(tools)
            with right:
                shows = self._one("Shows", "shows", self._stats.result_values(tools, field))
            fields = {"field": field, "shows": shows or None}
        return fields | {
            "then": self._several("Use one of these before finishing", "then", self._tools)
        }

    def _policy(self, _tools: Sequence[str]) -> Fields:
        return {
            "text": st.text_area("Policy", self._old.get("text", ""), 100, key=self._at("text"))
        }

    def _result_field(self, tools: Sequence[str]) -> str:
        fields = [*self._stats.result_fields(tools), _THE_TEXT]
        is_text = not fields[1:] or (self._old.get("field") == "" and bool(self._old.get("kind")))
        field = self._one("Field", "field", fields, _THE_TEXT if is_text else None)
        return "" if field == _THE_TEXT else field

    def _at(self, name: str, *depends_on: object) -> str:
        """A menu starts afresh when what it offers changes."""
        return f"{self._key}-{name}-{digest(depends_on)[:8]}"

    def _one(self, label: str, name: str, options: list[str], was: str | None = None) -> str:
        was = self._old.get(name) or was
        offered = list(dict.fromkeys([*options, *filter(None, [was])]))
        chosen = st.selectbox(
            label,
            offered,
            offered.index(was) if was else None,
            key=self._at(name, options),
            placeholder="Choose or type",
            accept_new_options=True,
        )
        return chosen or ""

    def _several(self, label: str, name: str, options: list[str]) -> list[str]:
        was = list(self._old.get(name, ()))
        return st.multiselect(
            label,
            list(dict.fromkeys([*options, *was])),
            was,
            key=self._at(name, options),
            placeholder="Choose or type",
            accept_new_options=True,
        )

    def _fixed(self, label: str, name: str, names: dict[Any, str], was: Any = None) -> Any:
        was = self._old.get(name, was)
        index = list(names).index(was) if was in names else 0
        return st.selectbox(label, list(names), index, names.__getitem__, key=self._at(name))
