"""A run's steps from top to bottom, with what happened at each."""

from collections.abc import Sequence

import streamlit as st

from cairn.analysis.stage_mapper import MappedStep
from cairn.graph.model import Graph
from cairn.runs.model import Run, Step, as_text
from cairn.text import count, shorten
from cairn.ui.runs.broken_rules import breaches_by_step, show_breaches
from cairn.ui.widgets import literal

_A_PAGE, _LEAD_IN = 100, 2
_SHORT_MESSAGE = 200
_MOST_CHARACTERS = 5_000


def show_steps(
    run: Run,
    graph: Graph | None = None,
    mapped_steps: Sequence[MappedStep] = (),
    opened: int | None = None,
) -> None:
    """`opened` is the index of a step to show open, and near the top."""
    first = max(0, (opened or 0) - _LEAD_IN)
    if first and st.toggle(f"Show {count(first, 'earlier step')}", key=f"all-{run.number}-{first}"):
        first = 0
    pages = (len(run.steps) - first - 1) // _A_PAGE + 1
    page = st.pagination(pages, key=f"steps-{run.number}-{first}") if pages > 1 else 1
    broken = breaches_by_step(graph, run)
    with st.container(gap="xsmall"):
        for at in range(first, len(run.steps))[(page - 1) * _A_PAGE : page * _A_PAGE]:
            signs = _signs(graph, mapped_steps[at]) if graph else ""
            signs += " :blue-badge[Linked step]" * (at == opened)
            _step(at + 1, run.steps[at], signs, is_open=at == opened)
            show_breaches(broken[at])
        if page >= pages:
            _advice(run.last_advice)
            if graph and mapped_steps[-1].left_graph:
                st.markdown(":orange-badge[Left the graph] The graph does not finish here.")


def _step(number: int, step: Step, signs: str, is_open: bool) -> None:
    _advice(step.advice)
    if not step.tool and len(step.text) > _SHORT_MESSAGE:
        gist = f"{literal(step.actor.capitalize())}: {literal(shorten(step.text, 60))}"
        with st.expander(f"{number}\\. {gist} {signs}", is_open, icon=":material/chat:"):
            st.text(step.text[:_MOST_CHARACTERS])
        return
    if not step.tool:
        with st.container(gap=None):
            st.caption(f"{number}\\. {literal(step.actor.capitalize())} {signs}")
            st.text(f"{step.text}\n{step.result}".strip()[:_MOST_CHARACTERS])
        return
    name = step.tool if step.actor == "agent" else f"{step.tool}, by the {step.actor}"
    given = literal(shorten(", ".join(step.argument_texts), 50))
    title = (
        f"{number}\\. **{literal(name)}** {given}{'' if step.ok else ' :red-badge[Error]'} {signs}"
    )
    with st.expander(title, is_open, icon=":material/build:" if step.ok else ":material/error:"):
        for label, part in (
            ("Arguments", step.arguments),
            ("Result", step.result),
            ("", step.text),
        ):
            if part:
                st.caption(label or "Text")
                st.code(as_text(part)[:_MOST_CHARACTERS], language=None, wrap_lines=True)


def _advice(text: str) -> None:
    if text:
        with st.expander(f"Advice: {literal(shorten(text, 80))}", icon=":material/lightbulb:"):
            st.text(text[:_MOST_CHARACTERS])


def _signs(graph: Graph, mapped: MappedStep) -> str:
    node = mapped.node
    signs = [
        f"· {literal(node.name)}" if node and (node.patterns or node.phrases) else "",
        ":orange-badge[Left the graph]" if mapped.left_graph else "",
        ":violet-badge[Loop]" if mapped.looped else "",
        *(f":orange-badge[Skipped] {literal(graph.name_of(stage))}" for stage in mapped.skipped),
    ]
    return " ".join(filter(None, signs))
