"""The screen that binds all of the draft's steps to tools at once."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from cairn.analysis.binding.suggestions import Suggestion
from cairn.analysis.binding.tools import Actor
from cairn.graph.model import Graph
from cairn.text import count, shorten
from cairn.ui.dialogs import close_dialog, open_dialog
from cairn.ui.widgets import announce, distinct, refusals
from cairn.values import digest
from cairn.workspace.graphs import binding, drafts
from cairn.workspace.graphs.binding import Bindings, Choice
from cairn.workspace.project import Project

_HEADING = "None: it heads the next step"
_ACTORS: dict[str, Actor] = {"Agent": "agent", "User": "user"}
_WHO = {actor: word for word, actor in _ACTORS.items()}
_SHOWN = "binding-shown"
_ROW = 30  # pixels
Row = dict[str, Any]


def bind_button(project: Project, graph: Graph, seen_tools: dict[str, int]) -> None:
    if not seen_tools or len(graph.nodes) < 2:
        return
    unbound = binding.unbound_count(graph, seen_tools)
    about = f"{count(unbound, 'step')} with no tool. Cairn follows a run by its calls."
    if st.button("Bind tools", icon=":material/link:", help=about if unbound else None):
        # Kept, so that runs which arrive meanwhile do not reset the tables.
        st.session_state[_SHOWN] = binding.bindings(project, drafts.get(project).graph)
        open_dialog(_dialog, project)


@st.dialog("Bind steps to tools", width="large", on_dismiss=close_dialog)
def _dialog(project: Project) -> None:
    shown: Bindings = st.session_state[_SHOWN]
    if not shown.suggestions and not shown.spare_tools:
        st.success("Every step has a tool, and every tool in the runs has a step.")
        return
    st.write(
        "Cairn follows a run by its calls. Tick the matches that are right, or double-click a cell "
        "to change it. A step that is only talk needs no tool, and is advised by its name."
    )
    key = digest([shown.graph.model_dump_json(), [tool.name for tool in shown.tools]])
    good = [each for each in shown.suggestions if each.is_good]
    rest = sorted((s for s in shown.suggestions if not s.is_good), key=lambda s: not s.tool)
    tables: dict[str, Callable[[], list[Choice]]] = {}
    if good:
        tables[f"Good matches ({len(good):,})"] = partial(_steps, shown, good, f"good-{key}")
    if rest:
        tables[f"Other unbound steps ({len(rest):,})"] = partial(_steps, shown, rest, key)
    if spare := shown.spare_tools:
        tables[f"Tools with no step ({len(spare):,})"] = partial(_spare_tools, shown, key)
    with st.form("binding", border=False):
        choices: list[Choice] = []
        for tab, table in zip(st.tabs([*tables]), tables.values(), strict=True):
            with tab:
                choices += table()
        if st.form_submit_button("Accept all ticked and chosen", type="primary"):
            with refusals():
                binding.bind_draft(project, shown, choices)
                changed = count(len({choice.node for choice in choices}), "step")
                announce(f"{changed} bound in your draft. Undo takes that back.")
                st.rerun()


def _steps(shown: Bindings, listed: list[Suggestion], key: str) -> list[Choice]:
    rows = [_row(each) for each in listed]
    options = [*sorted(tool.name for tool in shown.tools), _HEADING]
    columns = {
        "Bind": st.column_config.CheckboxColumn(width=50),
        "Step": st.column_config.TextColumn(width=480),
        "Tool": st.column_config.SelectboxColumn(options=options, width=220),
        "Who": st.column_config.SelectboxColumn(options=list(_ACTORS), width=60),
    }
    edited = _table(rows, columns, ["Bind", "Tool", "Who"], f"binding-steps-{key}")
    return [
        Choice(
            each.node.id,
            None if row["Tool"] == _HEADING else row["Tool"],
            _ACTORS.get(row["Who"]) if row["Who"] != before["Who"] else None,
        )
        for each, before, row in zip(listed, rows, edited, strict=True)
        if isinstance(row["Tool"], str) and row["Tool"]
        # Whoever picks a tool means it, and need not tick the row too.
        if row["Bind"] or (not before["Bind"] and row["Tool"] != before["Tool"])
    ]


def _row(each: Suggestion) -> Row:
    return {
        "Bind": each.is_good,
        "Step": each.node.name,
        "Tool": _HEADING if each.is_heading else each.tool and each.tool.name,
        "Who": each.actor and _WHO[each.actor],
    } | ({"Group": each.node.group} if each.node.group else {})


def _spare_tools(shown: Bindings, key: str) -> list[Choice]:
    st.caption("Double-click under Step to give a tool to a step. An evolution can add the rest.")
    names = distinct(
        {
            node.id: shorten(node.name, 70) + f" ({shorten(node.group, 30)})" * bool(node.group)
            for node in shown.bindable
        }
    )
    ids, spare = {name: node_id for node_id, name in names.items()}, shown.spare_tools
    rows: list[Row] = [
        {"Tool": t.name, "Calls": t.calls, "Who": t.actor and _WHO[t.actor], "Step": None}
        for t in spare
    ]
    columns = {"Step": st.column_config.SelectboxColumn(options=list(ids), width=600)}
    edited = _table(rows, columns, ["Step"], f"binding-tools-{key}")
    return [
        Choice(ids[row["Step"]], tool.name)
        for tool, row in zip(spare, edited, strict=True)
        if row["Step"] in ids
    ]


def _table(rows: list[Row], columns: dict[str, Any], editable: list[str], key: str) -> list[Row]:
    fixed = {name for row in rows for name in row}.difference(editable)
    return st.data_editor(
        rows,
        column_config=columns,
        disabled=sorted(fixed),
        key=key,
        row_height=_ROW,
        height=min(13 * _ROW, (len(rows) + 1) * _ROW + 8),
        placeholder="",
    )
