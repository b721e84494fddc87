"""Mounts the canvas on a page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path
from typing import Any

import streamlit as st
from pydantic_core import to_json

from cairn.graph.labels import SIGN_PATHS
from cairn.palette import Tone
from cairn.ui.canvas.feed import Feed
from cairn.ui.canvas.inputs import Input
from cairn.ui.canvas.scene import Scene
from cairn.values import digest

STATIC_FOLDER = Path(__file__).parent / "static"


@cache
def static_path() -> str:
    """Changes with the scripts, so that no browser keeps old ones after an upgrade."""
    return f"/canvas/{digest([f.read_text('utf-8') for f in sorted(STATIC_FOLDER.iterdir())])[:8]}"


@st.cache_resource(show_spinner=False)
def _component(name: str, sheet: str) -> Callable[..., Any]:
    """`name` is a function of main.js."""
    script = f"""export default function (component) {{
        import(location.origin + "{static_path()}/main.js").then((main) => main.{name}(component));
    }}"""
    style = (STATIC_FOLDER / f"{sheet}.css").read_text("utf-8")
    return st.components.v2.component(f"cairn_{name}", js=script, css=style, isolate_styles=False)


def show_canvas(
    scene: Scene,
    key: str,
    height: str = "480px",
    *,
    editing: Mapping[str, Any] | None = None,
    on_message: Callable[[dict[str, Any]], None] = lambda message: None,
) -> None:
    """Read-only unless `editing` is given. The zoom is remembered by `key`; `height` is CSS."""
    state_key = _state_key(key)
    data = scene.as_data() | {
        "key": state_key,
        "height": height,
        "editing": editing,
        "sign_paths": SIGN_PATHS,
        "tones": {tone.name.lower(): tone for tone in Tone},
    }
    feed: Feed = st.session_state.setdefault(f"{state_key}-feed", Feed()) if editing else Feed()
    receive = partial(_receive, state_key, state_key, on_message)
    # As one text, since Streamlit would encode a dict more than once, and slowly.
    text = to_json(feed.next(data) if editing else data).decode()
    _component("canvas", "canvas")(key=state_key, data={"text": text}, on_outbox_change=receive)


def listen_to_canvas(key: str, on_message: Callable[[dict[str, Any]], None]) -> dict[str, Any]:
    """For the part of a page that surrounds a canvas with a fragment of its own.

    The canvas reruns this part only for a new selection, or once `editing["is_page_stale"]`.
    Gives the last such message, which after an outage the browser brings to its new session.
    """
    state_key = _state_key(key)
    receive = partial(_receive, state_key, f"{state_key}-page", on_message)
    state = _component("listener", "listener")(key=f"{state_key}-page", on_outbox_change=receive)
    return dict(state.get("outbox") or {})


def show_inputs(
    name: str, element: str, inputs: Sequence[Input], values: Mapping[str, str | bool]
) -> None:
    """For the page's editable canvas, whose `editing["fields"]` keeps the values up to date."""
    data = {"element": element, "inputs": list(map(asdict, inputs)), "values": values}
    _component("inputs", "inputs")(key=f"inputs-{name}", data={"text": to_json(data).decode()})


def show_add_form(names: Mapping[str, str]) -> None:
    """`names` are those of the nodes that a new step can follow, by id."""
    _component("addForm", "inputs")(
        key="add-form", data={"text": to_json([*names.items()]).decode()}
    )


def _receive(state_key: str, sender: str, on_message: Callable[[dict[str, Any]], None]) -> None:
    message = st.session_state[sender]["outbox"] or {}
    st.session_state.setdefault(f"{state_key}-feed", Feed()).browser_has = message.get("has")
    on_message(message)


def _state_key(key: str) -> str:
    return f"canvas-{digest(key)}"


def preload() -> None:
    """Fetches the scripts while the person reads a page that has no canvas."""
    script = f'import(location.origin + "{static_path()}/main.js")'
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
