"""The same graph in streamlit-flow-component, for `benchmarks.canvas` to time."""

import json
import sys
from pathlib import Path

import streamlit as st
from streamlit_flow import streamlit_flow
from streamlit_flow.elements import StreamlitFlowEdge, StreamlitFlowNode
from streamlit_flow.state import StreamlitFlowState


def review() -> None:
    st.title("Review")


def editor() -> None:
    if "flow" not in st.session_state:
        drawn = json.loads(Path(sys.argv[1]).read_text())
        nodes = [
            StreamlitFlowNode(name, tuple(at), {"content": name})
            for name, at in drawn["centres"].items()
        ]
        edges = [StreamlitFlowEdge(f"{a}-{b}", a, b) for a, b in drawn["edges"]]
        st.session_state["flow"] = StreamlitFlowState(nodes, edges)
    state = streamlit_flow(
        "flow-key", st.session_state["flow"], fit_view=True, get_node_on_click=True
    )
    st.text(f"Selected {state.selected_id}.")


st.navigation(
    [st.Page(review, title="Review"), st.Page(editor, title="Editor")], position="top"
).run()
