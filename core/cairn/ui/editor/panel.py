"""The side panel: the selected element, forms for working without a mouse, and the checks."""

import streamlit as st

from cairn.graph.checks import GraphProblem
from cairn.graph.draft import Draft
from cairn.graph.gestures import Connect, Delete, find_element
from cairn.graph.groups import find_group, group_id, groups_of
from cairn.graph.layout import edge_id
from cairn.graph.model import Edge, Graph, Node
from cairn.text import count
from cairn.ui.canvas.component import show_add_form
from cairn.ui.editor.fields import RELATIONS, edge_fields, group_fields, node_fields, node_names
from cairn.ui.editor.rules import edge_test
from cairn.ui.editor.state import Tab
from cairn.ui.runs import run_links
from cairn.ui.session import link
from cairn.ui.widgets import distinct, literal, local_time, mirrored_choice
from cairn.workspace.graphs import element_stats

_MOST_FINDINGS = 8
_NO_EFFECT = "Not measurable: it takes enough like runs that went this way, and that went another."


def side_panel(tab: Tab, draft: Draft, findings: list[GraphProblem]) -> None:
    graph = draft.graph
    _checks(tab, findings)
    selected = [each for each in tab.selection if find_element(graph, each)]
    element = find_element(graph, selected[0]) if len(selected) == 1 else None
    members = find_group(graph, tab.selection[0]) if len(tab.selection) == 1 else []
    _picker(tab, draft, selected[0] if element else tab.selection[0] if members else None)
    if members:
        group_fields(tab, members)
        return
    if element is None:
        if selected:
            st.button(
                f"Delete these {len(selected)}",
                on_click=tab.make,
                args=[Delete(elements=tuple(selected))],
            )
        _forms(tab, graph)
        return
    fields, evidence = st.tabs(
        ["Fields", "Evidence and advice"], key="panel-tab", on_change="rerun"
    )
    with fields:
        if isinstance(element, Node):
            node_fields(tab, element, graph)
        else:
            edge_fields(tab, element, graph)
            edge_test(tab, element, graph)
        with st.container(horizontal=True):
            st.button("Done", on_click=tab.jump_to)
            st.button("Delete it", on_click=tab.make, args=[Delete(elements=tuple(selected))])
    if evidence.open:
        with evidence:
            _evidence(tab, graph, element)


def _checks(tab: Tab, findings: list[GraphProblem]) -> None:
    blocking = sum(finding.blocking for finding in findings)
    label = f"{count(len(findings), 'thing')} to look at" if findings else "All checks pass"
    icon = (
        ":material/error:" if blocking else ":material/warning:" if findings else ":material/check:"
    )
    with st.container(gap=None, border=True):
        st.markdown(f"{icon} **{label}**")
        for number, finding in enumerate(findings[:_MOST_FINDINGS]):
            st.button(
                ("**Must be fixed:** " if finding.blocking else "") + literal(finding.message),
                key=f"finding-{number}",
                type="tertiary",
                on_click=tab.jump_to,
                args=finding.nodes,
                wrap=True,
            )
        if unlisted := len(findings[_MOST_FINDINGS:]):
            st.caption(f"And {unlisted:,} more.")


def _picker(tab: Tab, draft: Draft, current: str | None) -> None:
    graph, shown = draft.graph, draft.state.layout.centres
    edges = [edge for edge in graph.edges if edge.source in shown and edge.target in shown]
    names = distinct(
        {node.id: node.name for node in graph.nodes}
        | {group_id(name): f"Group: {name}" for name in groups_of(graph)}
        | {edge_id(e): f"{graph.name_of(e.source)} → {graph.name_of(e.target)}" for e in edges}
    )
    mirrored_choice(
        "Node or edge",
        names,
        current,
        lambda chosen: tab.jump_to(*filter(None, [chosen])),
        placeholder="Choose a node or an edge to edit",
        label_visibility="collapsed",
    )


def _forms(tab: Tab, graph: Graph) -> None:
    state, names = st.session_state, node_names(graph)

    def connect() -> None:
        if state["new-source"] and state["new-target"]:
            gesture = Connect(
                source=state["new-source"],
                target=state["new-target"],
                relation=state["new-relation"],
            )
            tab.make(gesture)
            tab.jump_to(edge_id(gesture.edge))

    def choose_node(label: str, key: str) -> None:
        st.selectbox(label, names, None, names.__getitem__, key, placeholder="Choose a node")

    adding, connecting, deleting = st.tabs(
        ["Add a step", "Connect", "Delete"], key="form-tab", on_change="rerun"
    )
    if adding.open:
        with adding:
            show_add_form(names)
    if connecting.open:
        with connecting, st.form("connect", border=False):
            choose_node("From", "new-source")
            st.selectbox(
                "Relation", list(RELATIONS), format_func=RELATIONS.__getitem__, key="new-relation"
            )
            choose_node("To", "new-target")
            st.form_submit_button("Connect", on_click=connect)
    if deleting.open:
        with deleting, st.form("delete", border=False):
            st.multiselect("Nodes to delete", names, format_func=names.__getitem__, key="doomed")
            st.form_submit_button(
                "Delete them", on_click=lambda: tab.make(Delete(elements=state["doomed"]))
            )


def _evidence(tab: Tab, graph: Graph, element: Node | Edge) -> None:
    project, usage = tab.project, element_stats.usage(tab.project, graph)
    if isinstance(element, Edge) and not element.is_flow:
        tally, verb = usage.breaking(element.target, element.source), "broke this prerequisite"
    else:
        tally, verb = usage.of(element.key), "came this way"
    st.write(
        f"{len(tally.runs):,} of {count(usage.run_count, 'training run')} {verb}. {tally.outcomes}"
    )
    run_links(project, sorted(tally.runs, key=lambda run: run.score or 0)[:3], 20)

    st.caption("Effect on outcomes")
    for sentence in element_stats.effects_of(project, graph, element) or [_NO_EFFECT]:
        st.text(sentence)

    is_learned = element.key in graph.learned
    st.caption(f"Last changed ({'learned from runs' if is_learned else 'not learned'})")
    if change := element_stats.last_change(project, element):
        version, proposal_id = change
        st.text(f"{version.author}, {local_time(version.created_at)}: {version.reason}")
        if proposal_id:
            link(
                "review",
                project,
                f"Why: proposal {proposal_id}",
                ":material/rule:",
                proposal=proposal_id,
            )
    else:
        st.write("By you, in this draft.")

    node_id = element.id if isinstance(element, Node) else element.source
    st.caption(literal(f"The advice at “{graph.name_of(node_id)}”"))
    st.text(
        element_stats.advice_at(element_stats.previewer(project, graph), node_id)
        or "None: no edge leads on."
    )
