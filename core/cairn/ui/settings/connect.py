"""Shows the ways to connect an agent to this project."""

from urllib.parse import urlsplit

import streamlit as st

from cairn.models.choice import Role
from cairn.records.conversations import Delivery
from cairn.text import count
from cairn.ui.settings import snippets
from cairn.ui.settings.models import model_form
from cairn.ui.sign_in import has_sign_in
from cairn.ui.widgets import heading
from cairn.workspace.project import Project
from cairn.workspace.runs import conversations

_WHY_NOT = {
    Delivery.NO_ADVICE: "the graph had no advice to give",
    Delivery.REFUSED: "the model server refused the advice, most often for lack of context",
    Delivery.UNFOLLOWED: "Cairn could not read the conversation, or had not seen it begin",
}
_APART = {
    Delivery.SIDE_CALL: ("side call", ", such as for a title. Send `X-Cairn-Run` if one is a run"),
    Delivery.CONTROL: ("request", " of the control group, which gets no advice on purpose"),
}
_INSTALL = "The agent needs only the client. In a checkout of Cairn, run `pip install ./core`."
_IN_FRAMEWORKS = "The agent gets advice and rule warnings, and each conversation becomes a run."
_WAYS = {
    "Python": "A few lines; outlasts an outage",
    "LangChain": "One line of middleware",
    "OpenAI Agents SDK": "One line of hooks",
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
                st.caption(_INSTALL)
                database = project.database
                place = repr(database.url.database) if database.is_sqlite else ""  # no password
                if not token:
                    with st.expander("With no server, straight from the database"):
                        st.code(snippets.python(name, f"Workspace({place})"), "python")
            case "LangChain":
                st.write(f"List the middleware last. {_IN_FRAMEWORKS}")
                st.code(snippets.langchain(name, url, token), "python")
                st.caption(_INSTALL)
            case "OpenAI Agents SDK":
                st.write(f"Pass the hooks to each run. {_IN_FRAMEWORKS}")
                st.code(snippets.agents_sdk(name, url, token), "python")
                st.caption(_INSTALL)
            case "Proxy":
                st.write(
                    "Cairn adds advice to each request, and records the conversation as a run."
                )
                _show_proxy_snippet(name, url, token)
                _show_requests(project)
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


def _show_proxy_snippet(name: str, url: str, with_token: bool) -> None:
    for tab, client in zip(st.tabs(snippets.PROXY_CLIENTS), snippets.PROXY_CLIENTS, strict=True):
        tab.code(snippets.proxy(name, url, with_token, client), "python")


def _show_requests(project: Project) -> None:
    counts, days = conversations.request_counts(project), conversations.DAYS_COUNTED
    if not counts:
        st.caption(f"No request has come through in the last {days} days.")
        return
    advised = counts.get(Delivery.ADVISED, 0)
    meant = count(advised + sum(counts.get(kind, 0) for kind in _WHY_NOT), "request")
    lines = [f"**{advised:,} of {meant} carried advice** in the last {days} days.\n"]
    lines += [
        f"- {counts[kind]:,} did not: {why}." for kind, why in _WHY_NOT.items() if kind in counts
    ]
    lines += [
        f"- Not counted: {count(counts[kind], noun)}{rest}."
        for kind, (noun, rest) in _APART.items()
        if kind in counts
    ]
    st.markdown("\n".join(lines))
