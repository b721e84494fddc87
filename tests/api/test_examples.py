"""Runs the examples of docs/connecting.md, and the snippets that the app offers."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from cairn.client import client
from cairn.models.choice import Role
from cairn.ui.settings import snippets
from cairn.workspace.review import proposing
from cairn.workspace.runs import run_records
from cairn.workspace.team import models
from tests.builders import graph
from tests.integrations.drivers import keep_on_loopback
from tests.model_server import ModelServer
from tests.servers import wait_until

MANUAL = (Path(__file__).parents[2] / "docs" / "connecting.md").read_text("utf-8")
AWKWARD = """-a "shop's" $(name)/é"""


def from_manual(section, server):
    blocks = re.findall(
        r"```\w+\n(.*?)```", MANUAL.split(f"\n## {section}\n")[1].split("\n## ")[0], re.S
    )
    return blocks[-1].replace("http://localhost:8501", server.url)


@pytest.fixture(params=["support", AWKWARD], ids=["manual", "app"])
def project(request, user_context, tmp_path, monkeypatch):
    monkeypatch.setattr(client, "user_state_path", lambda *_names: tmp_path)
    created = user_context.create(request.param)
    proposing.propose(created, graph("start>get_order>refund>end"), "First")
    return created


def example(section, project, server, snippet):
    return snippet if project.name == AWKWARD else from_manual(section, server)


def only_run(project):
    (run,) = wait_until(lambda: run_records.page(project, 0, 10), 10)
    assert run.task == "Refund order 17"
    return run


def test_python(project, server, capsys):
    snippet = snippets.python(project.name, f"Client({server.url!r})")
    exec(example("Python", project, server, snippet), {})
    assert "1. get_order" in capsys.readouterr().out
    assert only_run(project).score == 1


@pytest.mark.parametrize(
    ("section", "snippet"),
    [("LangChain", snippets.langchain), ("OpenAI Agents SDK", snippets.agents_sdk)],
)
def test_frameworks(section, snippet, project, server, monkeypatch):
    with ModelServer("Which order?") as model:
        keep_on_loopback(monkeypatch)
        monkeypatch.setenv("OPENAI_API_KEY", "agents-key")
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        monkeypatch.setenv("CAIRN_TOKEN", "")
        exec(example(section, project, server, snippet(project.name, server.url, True)), {})
    run = only_run(project)
    assert run.score == 1 and "1. get_order" in run.steps[0].advice


def test_proxy(project, server, capsys, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "agents-key")
    with ModelServer("Which order?") as upstream:
        models.choose(project, Role.UPSTREAM, upstream.choice())
        exec(example("Proxy", project, server, snippets.proxy(project.name, server.url)), {})
    assert capsys.readouterr().out == "Which order?\n"
    assert "1. get_order" in only_run(project).steps[0].advice


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_json_api(project, server):
    script = example("JSON API", project, server, snippets.curl(project.name, server.url))
    assert "1. refund" in subprocess.check_output(["sh", "-ec", script], text=True)
    assert only_run(project).score == 1


def test_mcp(project, server, tmp_path):
    text = example("MCP", project, server, snippets.mcp(project.name, server.url))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "XDG_STATE_HOME": str(tmp_path)}

    async def work():
        configured = StdioServerParameters(**json.loads(text)["mcpServers"]["cairn"], env=env)
        async with Client(configured) as session:
            told = (
                await session.call_tool("start_run", {"task": "Refund order 17"})
            ).structured_content
            await session.call_tool("finish_run", {"run_id": told["run_id"]})

    asyncio.run(work())
    assert "1. get_order" in only_run(project).last_advice
