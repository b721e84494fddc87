"""Shows the ways to connect an agent to this project."""

from urllib.parse import urlsplit

import streamlit as st

from cairn.models.choice import Role
from cairn.ui.settings import snippets
from cairn.ui.settings.models import model_form
from cairn.ui.sign_in import has_sign_in
from cairn.ui.widgets import heading
from cairn.workspace.project import Project

_WAYS = {
    "Python": "A few lines; outlasts an outage",
    "Proxy": "Change only the base URL",
    "OpenTelemetry": "Send the traces you have",
    "JSON API": "From any language",
    "MCP": "For assistants and editors",
}


def show_connect(project: Project) -> None:
    address = urlsplit(st.context.url or "http://localhost:8501")
    name, url = project.name, f"{address.scheme}://{address.netloc}"
    ways, details = st.columns([1, 3])
    way = ways.radio("Connect your agent by", _WAYS, captions=list(_WAYS.values()), key="way")
    with details:
        if token := has_sign_in():
            st.caption("Put a token in `CAIRN_TOKEN`. An admin issues one under Team.")
        match way:
            case "Python":
                st.write(
                    "Advice is computed in your agent's process, so it goes on if Cairn is down."
                )
                st.code(snippets.client(name, url, token), "python")
                database = project.database
                place = repr(database.url.database) if database.is_sqlite else ""  # no password
                if not token:
                    with st.expander("With no server, straight from the database"):
                        st.code(snippets.python(name, f"Workspace({place})"), "python")
            case "Proxy":
                st.write(
                    "Cairn adds advice to each request, and records the conversation as a run."
                )
                st.code(snippets.proxy(name, url, token), "python")
                heading("Where Cairn forwards to")
                if Role.UPSTREAM not in project.settings().models:
                    st.caption("Not set yet. Save the base URL that your agent uses today.")
                model_form(project, Role.UPSTREAM)
            case "OpenTelemetry":
                st.write("Each trace becomes a run, with the trace's id. The agent gets no advice.")
                st.code(snippets.opentelemetry(name, url, token), "bash", wrap_lines=True)
                st.caption("For its outcome, give the root span the attribute `score`, 0 to 1.")
            case "JSON API":
                st.write("Ask for advice, store the run, and send its outcome when you know it.")
                st.code(snippets.curl(name, url, token), "bash", wrap_lines=True)
                st.link_button("Open the API reference", f"{url}/api/docs")
            case "MCP":
                st.write("Add this to your MCP client's configuration.")
                st.code(snippets.mcp(name, url, token), "json")
