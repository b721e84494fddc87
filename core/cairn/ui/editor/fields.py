"""The fields of a node, an edge or a group. Each is saved as it changes."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st
from rapidfuzz import fuzz

from cairn.graph.checks import CONFIRM
from cairn.graph.gestures import Delete, Group, SetFields
from cairn.graph.groups import group_id, groups_of
from cairn.graph.layout import edge_id
from cairn.graph.model import Edge, Graph, Node, NodeType, Relation
from cairn.graph.sentences import NODE_NOUNS
from cairn.text import count, humanize, slug
from cairn.ui.canvas.component import show_inputs
from cairn.ui.canvas.inputs import Input
from cairn.ui.canvas.scene import element_id
from cairn.ui.editor.filling import shown_fields
from cairn.ui.editor.state import Tab
from cairn.ui.widgets import distinct, mirror, mirrored_choice
from cairn.values import digest
from cairn.workspace.graphs import drafts
from cairn.workspace.runs import run_records

RELATIONS = {relation: relation.phrase for relation in Relation}
_KINDS = {str(kind): NODE_NOUNS[kind].capitalize() for kind in NodeType}
_ACTORS = {"": "Anyone", "agent": "The agent", "user": "The user"}
_LOCKED = Input("locked", "Locked", "switch", "Refiners may not change or remove it.", columns=2)
_NOTES = Input(
    "metadata", "Notes", "area", "One a line, as name: value. Agents never see these.", folded=True
)
_NAME = (
    Input("label", "Name", columns=3, required=True),
    Input("type", "Kind", "choice", options=_KINDS, columns=2),
)
_GROUP = Input("group", "Group", help="None", columns=3, on_leaving=True)
_RISK_HELP = "Reviewers are warned of changes here, and it can be made a boundary."
_PATTERNS_HELP = "One a line, such as pytest*. An argument of the call must match one."
_PHRASES_HELP = "One a line: messages that belong to this step."


def node_fields(tab: Tab, node: Node, graph: Graph) -> None:
    values = shown_fields(node)
    show_inputs("name", node.id, _NAME, values)
    _tools(tab, node)
    rest = (
        Input("description", "What to do here", "area"),
        replace(_GROUP, options={name: name for name in groups_of(graph)}),
        Input("actor", "Done by", "choice", options=_ACTORS, columns=2),
        _LOCKED,
        Input("high_risk", "High risk", "switch", _RISK_HELP, columns=3),
        Input("patterns", "Argument patterns", "area", _PATTERNS_HELP, folded=True),
        Input("phrases", "Example phrases", "area", _PHRASES_HELP, folded=True),
        replace(_NOTES, folded=CONFIRM not in node.metadata),
    )
    show_inputs("node", node.id, rest, values)


def edge_fields(tab: Tab, edge: Edge, graph: Graph) -> None:
    inputs = (
        Input("condition", "Condition: when is it taken?"),
        Input("guidance", "Guidance: how is it done?", "area"),
        Input("pitfalls", "Pitfalls: what goes wrong?", "area"),
        _LOCKED,
        replace(_NOTES, folded=CONFIRM not in edge.metadata),
    )
    show_inputs("edge", edge_id(edge), inputs, shown_fields(edge))
    if (ends := st.expander("Ends and relation", key="edge-ends", on_change="rerun")).open:
        names = node_names(graph)
        choices: tuple[tuple[str, str, dict[Any, str]], ...] = (
            ("From", "source", names),
            ("Relation", "relation", RELATIONS),
            ("To", "target", names),
        )
        with ends:
            for label, field, options in choices:
                rewire = partial(_rewire, tab, edge, field)
                mirrored_choice(
                    label, options, getattr(edge, field), rewire, _key(tab, edge, field)
                )


def group_fields(tab: Tab, members: list[Node]) -> None:
    name, ids = members[0].group, tuple(node.id for node in members)
    box = Input("group_name", "Name of the group", required=True, on_leaving=True)
    show_inputs("group", group_id(name), [box], {box.field: name})
    with st.container(horizontal=True):
        st.button("Done", on_click=tab.jump_to)
        st.button("Dissolve it", on_click=tab.make, args=[Group(elements=ids, name="")])
        label = f"Delete its {count(len(ids), 'node')}"
        st.button(label, on_click=tab.make, args=[Delete(elements=ids)])


def node_names(graph: Graph) -> dict[str, str]:
    return distinct({node.id: node.name for node in graph.nodes})


def _tools(tab: Tab, node: Node) -> None:
    seen = run_records.seen_tools(tab.project)
    best_first = sorted(
        seen, key=lambda tool: -fuzz.token_sort_ratio(node.name.lower(), humanize(tool).lower())
    )
    matched = next((tool for tool in seen if slug(tool) in node.tool_slugs), None)

    def save(tools: list[str]) -> None:
        tab.make(SetFields(element=node.id, fields={"tools": tools}))

    st.multiselect(
        "Tools",
        list(dict.fromkeys([*best_first, *node.tools])),
        list(node.tools),
        lambda tool: f"{tool} ({count(seen[tool], 'call')})" if tool in seen else tool,
        accept_new_options=True,
        placeholder=f"By its name: {matched}" if matched else "Choose or type a tool",
        **mirror(_key(tab, node, "tools"), list(node.tools), save),
    )


def _key(tab: Tab, element: Node | Edge, field: str) -> str:
    return f"field-{tab.project.id}-{digest(element_id(element))}-{field}"


def _rewire(tab: Tab, edge: Edge, field: str, value: str) -> None:
    tab.make(SetFields(element=edge_id(edge), fields={field: value}))
    if not tab.refusal:  # the edge has a new id, and should stay selected
        undo = drafts.get(tab.project).state.undo[-1]
        tab.jump_to(*(edge_id(e.before) for e in undo.edits if isinstance(e.before, Edge)))
