"""The Editor's rules: their list, one rule with how it would have done, and an edge's test."""

from uuid import uuid4

import streamlit as st

from cairn.graph.gestures import SetFields
from cairn.graph.layout import edge_id
from cairn.graph.model import Edge, Graph
from cairn.graph.rules import Confirmation, Policy, Rule, State
from cairn.text import count, listed
from cairn.ui.dialogs import close_dialog, open_dialog
from cairn.ui.editor.rule_form import RuleForm
from cairn.ui.editor.state import Tab
from cairn.ui.runs.broken_rules import show_record
from cairn.ui.widgets import bullets, literal, refusals
from cairn.workspace.graphs import drafts, rules
from cairn.workspace.project import Project

_OPEN = "open-rule"  # the form's key, and the rule in it unless that is new
_A_PAGE = 10


def rules_button(project: Project, graph: Graph) -> None:
    label = f"Rules ({len(graph.rules)})" if graph.rules else "Rules"
    if st.button(label, icon=":material/rule:", key="rules-button"):
        _close()
        st.session_state["showing-rules"] = True
    if st.session_state.get("showing-rules"):
        open_dialog(_rules_dialog, project)


def rules_to_read(graph: Graph) -> None:
    if graph.rules:
        with st.popover(f"Rules ({len(graph.rules)})", icon=":material/rule:"):
            bullets(f"{rule.sentence} {rule.guidance}" for rule in graph.rules)


def _open(rule: Rule | None) -> None:
    st.session_state[_OPEN] = f"rule-{uuid4().hex}", rule


def _close() -> None:
    st.session_state.pop(_OPEN, None)


def _dismiss() -> None:
    st.session_state["showing-rules"] = False
    close_dialog()


@st.dialog("Rules", width="large", on_dismiss=_dismiss)
def _rules_dialog(project: Project) -> None:
    graph = drafts.get(project).graph
    with refusals():
        if opened := st.session_state.get(_OPEN):
            _one_rule(project, graph, *opened)
        else:
            _all_rules(project, graph)


def _all_rules(project: Project, graph: Graph) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Write a rule", type="primary", on_click=_open, args=[None])
        st.caption(
            "A rule warns the agent before a call that would break it. Changes go into your draft."
        )
    ordered = sorted(
        graph.rules, key=lambda r: (isinstance(r.check, Policy), r.key in graph.learned)
    )
    pages = (len(ordered) - 1) // _A_PAGE + 1
    page = st.pagination(pages, key=f"rule-pages-{pages}") if pages > 1 else 1
    for record in rules.stats(project).records(ordered[(page - 1) * _A_PAGE : page * _A_PAGE]):
        rule = record.rule
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            with st.container(gap=None):
                st.text(f"{rule.sentence} {rule.guidance}".strip())
                marks = ["Learned from runs."] * (rule.key in graph.learned) + [
                    "Locked."
                ] * rule.locked
                st.caption(" ".join([*marks, record.summary]))
            st.button("Edit", key=f"edit-rule-{rule.id}", on_click=_open, args=[rule])
            st.button(
                "Delete",
                f"delete-rule-{rule.id}",
                "Undo brings it back.",
                rules.delete,
                (project, rule.id),
            )


def _form(project: Project, graph: Graph, key: str, old: dict[str, object]) -> RuleForm:
    drawn = [tool for node in graph.nodes if node.is_step for tool in node.tools]
    return RuleForm(rules.stats(project), key, old, drawn)


def _one_rule(project: Project, graph: Graph, key: str, old: Rule | None) -> None:
    form = _form(project, graph, key, {"tools": old.tools, **dict(old.check)} if old else {})
    menus, result = st.columns(2, gap="medium")
    with menus:
        kind = form.kind()
        tools = form.tools(kind)
        is_ready = bool(tools) or kind == "policy"
        check = form.check(kind, tools) if is_ready else None
        guidance = st.text_input(
            "What the agent should do instead (optional)",
            old.guidance if old else "",
            key=f"{key}-guidance",
        )
        locked = st.toggle(
            "Locked",
            bool(old and old.locked),
            f"{key}-locked",
            "Refiners may not change or remove it.",
        )
    rule = Rule.of(check, *tools, guidance=guidance.strip(), locked=locked) if check else None

    with result:
        with st.container(border=True):
            _preview(project, rule)
        with st.container(horizontal=True):
            # Not a callback, which would miss what was typed just before the click.
            if (
                st.button("Save the rule", type="primary", disabled=not rule and kind != "policy")
                and rule
            ):
                rules.save(project, rule, old.id if old else None)
                _close()
                st.rerun()
            st.button("Back", on_click=_close)


def _preview(project: Project, rule: Rule | None) -> None:
    if rule is None:
        st.caption("Choose from the menus. The rule, and how it would have done, are shown here.")
        return
    stats = rules.stats(project)
    st.markdown(f"**{literal(rule.sentence)}**")
    if personal := stats.personal_values(rule):
        values = literal(listed(f"“{value}”" for value in personal))
        st.warning(f"{values} may be a customer's own. Every run's agent would read it.")
    [record] = stats.records([rule])
    st.text(record.summary)
    if record.cases:
        st.caption(f"Replay, on {count(stats.run_count, 'training run')}.")
    show_record(project, record, most=3)


def edge_test(tab: Tab, edge: Edge, graph: Graph) -> None:
    if not edge.is_flow:
        return
    if edge.test:
        st.caption(literal(f"Checked: {edge.test.clause}."))
    if st.button(
        "Change the test" if edge.test else "Check the condition on the run's data",
        type="tertiary",
        icon=":material/rule:",
    ):
        open_dialog(_test_dialog, tab, edge, graph, f"test-{uuid4().hex}")


@st.dialog("When is this edge taken?", width="medium", on_dismiss=close_dialog)
def _test_dialog(tab: Tab, edge: Edge, graph: Graph, key: str) -> None:
    st.caption(
        "Where the test is known to fail, the step is still offered, last and with the reason."
    )
    form = _form(tab.project, graph, key, dict(edge.test or {}))
    test = form.check(form.kind(("state", "confirmation")), ())
    if isinstance(test, State | Confirmation):
        st.markdown(f"**When {literal(test.clause)}.**")
    with st.container(horizontal=True):
        saves = st.button("Save the test", type="primary", disabled=not test)
        if saves or (edge.test and st.button("Remove the test")):
            tab.make(SetFields(element=edge_id(edge), fields={"test": test if saves else None}))
            st.rerun()
