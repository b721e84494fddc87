"""Dialogs that stay open when the canvas behind them reruns the page.

Streamlit closes a dialog on any rerun that does not call it. Give one `on_dismiss=close_dialog`.
"""

from collections.abc import Callable
from functools import partial

import streamlit as st

_OPEN = "open-dialog"


def open_dialog(dialog: Callable[..., None], *arguments: object) -> None:
    st.session_state[_OPEN] = partial(dialog, *arguments)


def close_dialog() -> None:
    st.session_state.pop(_OPEN, None)


def show_dialog() -> None:
    if dialog := st.session_state.get(_OPEN):
        dialog()
