"""Mounts the canvas on a page."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st
from pydantic_core import to_json

from cairn.graph.labels import SIGN_PATHS
from cairn.palette import Tone
from cairn.ui.canvas.feed import Feed
from cairn.ui.canvas.scene import Scene
from cairn.values import digest

STATIC_FOLDER = Path(__file__).parent / "static"


@cache
def static_path() -> str:
    """Changes with the scripts, so that no browser keeps old ones after an upgrade."""
    return f"/canvas/{digest([f.read_text('utf-8') for f in sorted(STATIC_FOLDER.iterdir())])[:8]}"


@st.cache_resource(show_spinner=False)
def _component() -> Callable[..., Any]:
    script = f"""export default function (component) {{
        import(location.origin + "{static_path()}/main.js").then((main) => main.render(component));
    }}"""
    style = (STATIC_FOLDER / "canvas.css").read_text("utf-8")
    return st.components.v2.component("cairn_canvas", js=script, css=style, isolate_styles=False)


def show_canvas(
    scene: Scene,
    key: str,
    height: str = "480px",
    *,
    editing: Mapping[str, Any] | None = None,
    on_message: Callable[[dict[str, Any]], None] = lambda message: None,
) -> None:
    """Read-only unless `editing` is given. The zoom is remembered by `key`; `height` is CSS."""
    state_key = f"canvas-{digest(key)}"
    data = scene.as_data() | {
        "key": state_key,
        "height": height,
        "editing": editing,
        "sign_paths": SIGN_PATHS,
        "tones": {tone.name.lower(): tone for tone in Tone},
    }
    feed: Feed = st.session_state.setdefault(f"{state_key}-feed", Feed()) if editing else Feed()

    def receive() -> None:
        message = st.session_state[state_key]["outbox"] or {}
        feed.browser_has = message.get("has")
        on_message(message)

    # As one text, since Streamlit would encode a dict more than once, and slowly.
    text = to_json(feed.next(data) if editing else data).decode()
    _component()(key=state_key, data={"text": text}, on_outbox_change=receive)


def preload() -> None:
    """Fetches the scripts while the person reads a page that has no canvas."""
    script = f'import(location.origin + "{static_path()}/main.js")'
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
