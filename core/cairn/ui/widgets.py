"""Small parts that pages share. Users' text goes through `st.text`, or else through `literal`."""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import streamlit as st

from cairn.errors import CairnError
from cairn.text import count
from cairn.values import digest
from cairn.workspace.project import Project
from cairn.workspace.team.rights import Right, who_may

NO_TOOLBAR = {"displayModeBar": False}  # for Plotly
_MOST_CHANGES = 1_000
_ABSENT = object()
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit finds links, emoji and arrows in text even after Markdown's escapes are read.
_STILL_ACTIVE = re.compile(r"(?<=:)(?=\S)|(?<=\S)(?=@)|(?<=[wW]{3})(?=\.)|(?<=[-<>~])(?=[->=])")


def literal(text: str) -> str:
    """Markdown that shows exactly this text, on one line."""
    inert = _STILL_ACTIVE.sub("\u2060", " ".join(text.split()))
    return _PUNCTUATION.sub(r"\\\g<0>", inert)


def heading(text: str, level: int = 3) -> None:
    """The third level is only smaller, since a page may have none of the second above it."""
    tag, size = f"h{min(level, 2)}", f"cairn-level-{level}"
    st.html(f'<{tag} class="cairn-heading {size}">{html.escape(text)}</{tag}>', width="content")


def bullets(lines: Iterable[str]) -> None:
    items = "".join(f"<li>{html.escape(line)}</li>" for line in lines)
    st.html(f'<ul class="cairn-list">{items}</ul>')


def change_list(sentences: Sequence[str]) -> None:
    """All of them: those that would slow the page are counted, and offered as a file."""
    bullets(sentences[:_MOST_CHANGES])
    if more := len(sentences[_MOST_CHANGES:]):
        label = f"And {count(more, 'more edit')}: download the whole list"
        st.download_button(label, "\n".join(sentences), "changes.txt", on_click="ignore")


@contextmanager
def refusals() -> Iterator[None]:
    """Shows a refusal where it happened, and leaves the rest of the page as it is."""
    try:
        yield
    except CairnError as refusal:
        show_refusal(refusal)


def unless_allowed(project: Project, right: Right) -> dict[str, Any]:
    """Arguments for a button that not every role may press. The use case checks again."""
    return {} if project.may(right) else {"disabled": True, "help": who_may(right)}


def show_refusal(error: Exception) -> bool:
    """For one that comes from a callback or a fragment, and so from outside `refusals`."""
    if isinstance(error, CairnError):
        st.error(literal(str(error)), icon=":material/error:")
    return isinstance(error, CairnError)


def mirror(name: str, value: object, on_change: Callable[[Any], object]) -> dict[str, Any]:
    """Arguments for a widget that shows a stored value. Give it that value as its default too.

    If the value changes elsewhere, the widget is a new one. Writing into the old one would race
    with the browser, whose next message can hold the old value and so look like a change back.
    """
    generations = st.session_state.setdefault("generations", {})
    if st.session_state.get(f"{name}-{generations.get(name)}", _ABSENT) != value:
        generations[name] = generations.get(name, 0) + 1
    key = f"{name}-{generations[name]}"

    def changed() -> None:
        if st.session_state[key] != value:  # Streamlit may also report a new widget's first value
            on_change(st.session_state[key])

    return {"key": key, "on_change": changed}


def mirrored_choice(
    label: str,
    names: Mapping[Any, str],
    current: Any,
    on_change: Callable[[Any], object],
    name: str = "",
    **options: Any,
) -> None:
    index = list(names).index(current) if current in names else None
    # The browser knows a choice by its text, so a new text needs a new widget too.
    name = f"{name or label}-{digest(names.get(current))}"
    tie = mirror(name, None if index is None else current, on_change)
    st.selectbox(label, list(names), index, names.__getitem__, **tie, **options)


def distinct(names: Mapping[str, str]) -> dict[str, str]:
    """Streamlit tells options apart by their text, so repeats get a number."""
    keys: dict[str, str] = {}
    repeats = Counter[str]()
    for key, name in names.items():
        text = name
        while text in keys:
            repeats[name] += 1
            text = f"{name} ({repeats[name] + 1})"
        keys[text] = key
    return {key: text for text, key in keys.items()}


def announce(message: str) -> None:
    """Shown after the next rerun, on whichever page that is."""
    st.session_state.setdefault("announcements", []).append(message)


def fresh_key(name: str) -> str:
    """For a box whose text is for one action only. `clear_box` gives it a new, empty life."""
    return f"{name}-{st.session_state.get(f'{name}-uses', 0)}"


def clear_box(name: str) -> None:
    st.session_state[f"{name}-uses"] = st.session_state.get(f"{name}-uses", 0) + 1


def show_announcements() -> None:
    for message in st.session_state.pop("announcements", []):
        st.toast(literal(message), duration=6)


def viewer_zone() -> tzinfo:
    """By its name, since today's offset is an hour off for half of the year."""
    try:
        return ZoneInfo(st.context.timezone or "")
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return timezone(-timedelta(minutes=st.context.timezone_offset or 0))


def local_time(time: datetime) -> str:
    return f"{time.astimezone(viewer_zone()):%d %b %Y, %H:%M}"
