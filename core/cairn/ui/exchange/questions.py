"""What the Import dialog tells a person about their files, and asks them to settle."""

from dataclasses import replace

import streamlit as st

from cairn.formats.graphs.combining import Part
from cairn.formats.graphs.result import Doubt
from cairn.graph.joins import Join, find_joins, missing_targets
from cairn.graph.model import Graph
from cairn.graph.sentences import name_element
from cairn.text import count
from cairn.ui.widgets import bullets, literal
from cairn.values import digest

_MOST_PASSAGES = 300
_MOST_DOUBTS = 100


def completion(key: str, part: Part, is_named: bool) -> Part:
    """Says what a file loses and implies. Finding no loss does not prove that there is none."""
    read = part.read
    if is_named and (read.completed or read.warnings):
        st.markdown(f"**{literal(part.file_name)}**")
    if read.completed:
        label = "Add what it implies but does not draw"
        part = replace(part, completes=st.checkbox(label, True, key=f"complete-{key}"))
        bullets(read.implied)
    if read.warnings:
        st.markdown("Left out or changed:" if is_named else "**Left out or changed**")
        bullets(read.warnings)
    elif not is_named:
        st.caption("Compare the picture with your file before you use it.")
    return part


def joins(graph: Graph) -> list[Join]:
    offered, missing = find_joins(graph), missing_targets(graph)
    if offered or missing:
        st.markdown("**Join references**")
    chosen = []
    for join in offered:
        key = digest([join.reference.id, join.target.title, join.target.entries, join.is_sure])
        if st.checkbox(literal(join.sentence(graph)), join.is_sure, key=f"join-{key}"):
            chosen.append(join)
    if missing:
        bullets(missing)
    return chosen


def confirmations(parts: dict[str, Part]) -> list[Part]:
    """Each unsure sentence beside what was made of it."""
    total = sum(len(part.read.doubts) for part in parts.values())
    if not total:
        return list(parts.values())
    with st.expander(f"{count(total, 'sentence')} to confirm", expanded=True):
        st.caption("Those that you leave unticked stay marked in the draft, to be fixed there.")
        return [replace(part, confirmed=_confirmed(key, part)) for key, part in parts.items()]


def _confirmed(key: str, part: Part) -> set[str]:
    ticked: set[str] = set()
    left = {doubt.node for doubt in part.read.doubts[_MOST_DOUBTS:]}
    for number, doubt in enumerate(part.read.doubts[:_MOST_DOUBTS]):
        (ticked if _asks(f"confirm-{key}-{number}", part, doubt) else left).add(doubt.node)
    if more := len(part.read.doubts[_MOST_DOUBTS:]):
        st.caption(f"{more:,} more are marked in the draft.")
    return ticked - left


def _asks(key: str, part: Part, doubt: Doubt) -> bool:
    source, reading, answer = st.container(border=True).columns(
        [5, 5, 2], vertical_alignment="center"
    )
    source.text(f"“{doubt.passage}”")
    source.caption(literal(f"{part.file_name}, {doubt.where}"))
    reading.text(part.read.graph.name_of(doubt.node))
    reading.caption(literal(doubt.reading))
    return answer.checkbox("That is right", key=key)


def passages(parts: list[Part]) -> None:
    lines = [
        f"{each.metadata.get('source')} gives {name_element(each, graph)}: "
        f"“{each.metadata['passage']}”"
        for graph in (part.graph for part in parts)
        for each in graph.elements
        if "passage" in each.metadata
    ]
    if lines:
        with st.expander("Where each part comes from"):
            st.caption("The Editor shows the same under each part's notes.")
            bullets(lines[:_MOST_PASSAGES])
