"""Edits in plain language."""

from collections import Counter
from collections.abc import Sequence

from cairn.graph.edits import Edit, RuleEdit
from cairn.graph.model import EDGE_TEXTS, Element, Graph, Node, NodeType, Relation
from cairn.graph.rules import Confirmation, Rule, State
from cairn.text import count, listed, shorten

NODE_NOUNS = {NodeType.ACTION: "step", NodeType.REASONING: "decision", NodeType.STATE: "state"}
_KINDS = ("node", "edge", "rule")
_FIELD_NAMES = {
    "metadata": "notes",
    "label": "name",
    "high_risk": "high-risk mark",
    "locked": "lock",
    "patterns": "argument patterns",
    "phrases": "example phrases",
}


def describe(edit: Edit, before: Graph, after: Graph) -> str:
    """One edit as a sentence. The graphs on either side of it give the nodes their names."""
    graph = before if edit.after is None else after
    subject = name_element(edit.before or edit.element, graph)
    if edit.kind == "rule":
        return _describe_rule(edit)
    if edit.action == "remove":
        return f"Remove {subject}."
    if edit.action == "add":
        return f"Add {subject}. {describe_fields(edit.element)}".strip()
    changes = [
        "its notes"
        if field == "metadata"
        else f"its {_FIELD_NAMES.get(field, field)} from {_shown(getattr(edit.before, field))} "
        f"to {_shown(getattr(edit.after, field))}"
        for field in edit.changed_fields
    ]
    return f"On {subject}, change {listed(changes)}."


def _describe_rule(edit: RuleEdit) -> str:
    rule, noun = edit.element, _rule_noun(edit.element)
    if edit.before is None or edit.after is None:
        said = f"{rule.sentence} {rule.guidance if edit.after else ''}"
        return f"{edit.action.capitalize()} the {noun}: {said}".strip()
    others = [field for field in edit.changed_fields if field not in ("tools", "check")]
    if rule.sentence == edit.before.sentence:
        return f"On {_name_rule(rule)}, change this. {describe_fields(rule, edit.changed_fields)}"
    more = describe_fields(rule, others) if others else ""
    return f"Change the {noun} to: {rule.sentence} It was: {edit.before.sentence} {more}".strip()


def _rule_noun(rule: Rule) -> str:
    return "policy" if rule.check.kind == "policy" else "rule"


def _name_rule(rule: Rule) -> str:
    return f"the {_rule_noun(rule)} ‘{shorten(rule.sentence, 200).removesuffix('.')}’"


def summarize(edits: Sequence[Edit]) -> str:
    """Such as "Adds 2 nodes and removes 1 edge"."""
    tally = Counter[tuple[str, str]]((edit.action, edit.kind) for edit in edits)
    parts = [
        f"{verb} {listed(amounts)}"
        for action, verb in (("add", "adds"), ("update", "changes"), ("remove", "removes"))
        if (amounts := [count(n, kind) for kind in _KINDS if (n := tally[action, kind])])
    ]
    return ", ".join(parts).capitalize() or "Changes nothing"


def name_element(element: Element, graph: Graph) -> str:
    if isinstance(element, Rule):
        return _name_rule(element)
    if isinstance(element, Node):
        return f"the {NODE_NOUNS[element.type]} “{element.name}”"
    source, target = graph.name_of(element.source), graph.name_of(element.target)
    if element.is_flow:
        kind = "" if element.relation is Relation.LEADS_TO else f"“{element.relation.phrase}” "
        return f"the {kind}edge from “{source}” to “{target}”"
    return f"the prerequisite that “{target}” comes before “{source}”"


def describe_fields(element: Element, fields: Sequence[str] = ()) -> str:
    """These fields, or else whichever of its texts, bindings and marks are filled in."""
    if isinstance(element, Rule) and (not fields or "check" in fields):
        return f"{element.sentence} {element.guidance}".strip()
    usual = (
        ("description", "tools", "patterns", "phrases", "actor", "group", "high_risk", "locked")
        if isinstance(element, Node)
        else (*EDGE_TEXTS, "test", "locked")
    )
    return " ".join(
        f"{_FIELD_NAMES.get(field, field).capitalize()}: {_shown(getattr(element, field))}."
        for field in fields or [field for field in usual if getattr(element, field)]
    )


def _shown(value: object) -> str:
    match value:
        case bool():
            return "on" if value else "off"
        case NodeType():
            return NODE_NOUNS[value]
        case State() | Confirmation():
            return value.clause
        case tuple():
            return listed(map(_shown, value)) or "none"
        case _:
            return f"“{value}”" if value else "nothing"
