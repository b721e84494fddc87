"""The fields of a node or an edge. Each is saved as soon as it changes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st
from rapidfuzz import fuzz

from cairn.graph.gestures import SetFields
from cairn.graph.layout import edge_id
from cairn.graph.model import Edge, Graph, Node, NodeType, Relation
from cairn.graph.sentences import NODE_NOUNS
from cairn.runs.model import as_text
from cairn.text import count, humanize, slug
from cairn.ui.canvas.scene import element_id
from cairn.ui.editor.state import Tab
from cairn.ui.widgets import distinct, mirror, mirrored_choice
from cairn.values import digest
from cairn.workspace.graphs import drafts
from cairn.workspace.runs import run_records

RELATIONS = {relation: relation.phrase for relation in Relation}
_KINDS = {kind: NODE_NOUNS[kind].capitalize() for kind in NodeType}
_LOCK_HELP = "Refiners may not change or remove it."


def node_fields(tab: Tab, node: Node) -> None:
    bind = _Binder(tab, node)
    seen = run_records.seen_tools(tab.project)
    best_first = sorted(
        seen, key=lambda tool: -fuzz.token_sort_ratio(node.name.lower(), humanize(tool).lower())
    )
    matched = next((tool for tool in seen if slug(tool) in node.tool_slugs), None)
    name, kind = st.columns([3, 2])
    name.text_input("Name", **bind("label", node.name))
    with kind:
        bind.choice("Kind", "type", node.type, _KINDS)
    st.multiselect(
        "Tools",
        list(dict.fromkeys([*best_first, *node.tools])),
        format_func=lambda tool: f"{tool} ({count(seen[tool], 'call')})" if tool in seen else tool,
        accept_new_options=True,
        placeholder=f"By its name: {matched}" if matched else "Choose or type a tool",
        **bind("tools", list(node.tools)),
    )
    st.text_area("What to do here", height=68, **bind("description", node.description))
    with st.container(horizontal=True):
        st.toggle("Locked", help=_LOCK_HELP, **bind("locked", node.locked))
        risk_help = "Reviewers are warned of changes here, and it can be made a boundary."
        st.toggle("High risk", help=risk_help, **bind("high_risk", node.high_risk))
    with st.expander("More"):
        patterns_help = "One a line, such as pytest*. An argument of the call must match one."
        for label, field, hint in (
            ("Argument patterns", "patterns", patterns_help),
            ("Example phrases", "phrases", "One a line: messages that belong to this step."),
        ):
            text = "\n".join(getattr(node, field))
            st.text_area(label, help=hint, height=68, **bind(field, text, _lines))
        _notes(bind, node)


def edge_fields(tab: Tab, edge: Edge, graph: Graph) -> None:
    bind = _Binder(tab, edge)
    st.text_input("Condition: when is it taken?", **bind("condition", edge.condition))
    st.text_area("Guidance: how is it done?", height=68, **bind("guidance", edge.guidance))
    st.text_area("Pitfalls: what goes wrong?", height=68, **bind("pitfalls", edge.pitfalls))
    st.toggle("Locked", help=_LOCK_HELP, **bind("locked", edge.locked))
    with st.expander("Ends, relation and notes"):
        names = node_names(graph)
        bind.choice("From", "source", edge.source, names)
        bind.choice("Relation", "relation", edge.relation, RELATIONS)
        bind.choice("To", "target", edge.target, names)
        _notes(bind, edge)


def node_names(graph: Graph) -> dict[str, str]:
    return distinct({node.id: node.name for node in graph.nodes})


class _Binder:
    def __init__(self, tab: Tab, element: Node | Edge) -> None:
        self._tab = tab
        self._id = element_id(element)

    def __call__(
        self, field: str, shown: Any, read: Callable[[Any], Any] = lambda value: value
    ) -> dict[str, Any]:
        """The arguments that tie a widget to a field."""
        tie = mirror(self._name(field), shown, lambda value: self._save(field, read(value)))
        return tie | {"default" if isinstance(shown, list) else "value": shown}

    def choice(self, label: str, field: str, current: Any, names: dict[Any, str]) -> None:
        mirrored_choice(label, names, current, partial(self._save, field), self._name(field))

    def _name(self, field: str) -> str:
        return f"field-{self._tab.project.id}-{digest(self._id)}-{field}"

    def _save(self, field: str, value: Any) -> None:
        tab = self._tab
        is_rewired = field in ("source", "relation", "target")
        tab.make(SetFields(element=self._id, fields={field: value}))
        if is_rewired and not tab.refusal:  # the edge has a new id, and should stay selected
            undo = drafts.get(tab.project).state.undo[-1]
            tab.jump_to(*(edge_id(e.before) for e in undo.edits if isinstance(e.before, Edge)))


def _notes(bind: _Binder, element: Node | Edge) -> None:
    old = {
        f"{name}: {' '.join(as_text(v).split())}".strip(): (name, v)
        for name, v in element.metadata.items()
    }

    def read(text: str) -> dict[str, Any]:
        typed = {line: line.partition(":") for line in _lines(text)}
        # A line that is left alone keeps its value exactly, even if that is not text.
        return dict(
            old.get(line, (name.strip(), rest.strip())) for line, (name, _, rest) in typed.items()
        )

    hint = "One a line, as name: value. Agents never see these."
    st.text_area("Notes", help=hint, height=68, **bind("metadata", "\n".join(old), read))


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
