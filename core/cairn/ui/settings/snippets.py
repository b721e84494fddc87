"""Ready-to-paste code for each way to connect."""

import json
import shlex
import sys
from urllib.parse import quote

PROXY_CLIENTS = ("OpenAI", "AzureOpenAI", "Anthropic")
_TOKEN = 'os.environ["CAIRN_TOKEN"]'


def python(project: str, connection: str) -> str:
    """`connection` is the call that gives a Client or a Workspace."""
    return f"""import cairn

guide = cairn.{connection}.guide({project!r})
with guide.start("Refund order 17") as run:  # stored on the way out, even after an exception
    print(run.advise().text)  # add it to your agent's prompt, at every step
    run.record("get_order", arguments={{"id": 17}}, result="shipped", ok=True)
    run.finish(score=1.0)"""


def client(project: str, url: str, with_token: bool = False) -> str:
    if with_token:
        return "import os\n" + python(project, f"Client({url!r}, {_TOKEN})")
    return python(project, f"Client({url!r})")


def langchain(project: str, url: str, with_token: bool = False) -> str:
    imports = "import os\n" * with_token
    return f"""{imports}import cairn
from cairn.integrations.langchain import CairnMiddleware, run_id
from langchain.agents import create_agent

{_guide(project, url, with_token)}
agent = create_agent("openai:your-model", tools=[], middleware=[CairnMiddleware(guide)])
result = agent.invoke({{"messages": ["Refund order 17"]}})
guide.score(run_id(result), 1.0)  # whenever you know the outcome"""


def agents_sdk(project: str, url: str, with_token: bool = False) -> str:
    imports = "import os\n" * with_token
    return f"""{imports}import cairn
from agents import Agent, Runner
from cairn.integrations.openai_agents import CairnHooks, run_id

{_guide(project, url, with_token)}
result = Runner.run_sync(Agent("Support"), "Refund order 17", hooks=CairnHooks(guide))
guide.score(run_id(result), 1.0)  # whenever you know the outcome"""


def _guide(project: str, url: str, with_token: bool) -> str:
    token = f", {_TOKEN}" * with_token
    return f"guide = cairn.Client({url!r}{token}).guide({project!r})"


def proxy(project: str, url: str, with_token: bool = False, client: str = "OpenAI") -> str:
    imports = "import os\n" * with_token
    token = f', default_headers={{"X-Cairn-Token": {_TOKEN}}}' * with_token
    address, asked = _address(project, url), '[{"role": "user", "content": "Refund order 17"}]'
    if client == "Anthropic":
        return f"""{imports}from anthropic import Anthropic

client = Anthropic(base_url={address!r}{token})  # the only change
reply = client.messages.create(
    model="your-model", max_tokens=1024, messages={asked}
)
print(reply.content[-1].text)"""
    place = (
        f"azure_endpoint={address!r}"
        if client == "AzureOpenAI"
        else f"base_url={address + '/v1'!r}"
    )
    return f"""{imports}from openai import {client}

client = {client}({place}{token})  # the only change
reply = client.chat.completions.create(
    model="your-model", messages={asked}
)
print(reply.choices[0].message.content)"""


def opentelemetry(project: str, url: str, with_token: bool = False) -> str:
    address = shlex.quote(f"{_address(project, url)}/v1/traces")
    token = '\nexport OTEL_EXPORTER_OTLP_TRACES_HEADERS="X-Cairn-Token=$CAIRN_TOKEN"' * with_token
    return f"""export OTEL_EXPORTER_OTLP_TRACES_ENDPOINT={address}
export OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf{token}"""


def curl(project: str, url: str, with_token: bool = False) -> str:
    token = ' -H "Authorization: Bearer $CAIRN_TOKEN"' * with_token
    run = {"task": "Refund order 17", "steps": [{"tool": "get_order", "result": "shipped"}]}
    bodies = {
        "advice": run,
        "runs": {"id": "run-1"} | run,
        "outcomes": {"run_id": "run-1", "score": 1},
    }
    return "\n\n".join(
        f"curl {shlex.quote(f'{_address(project, url)}/{route}')} \\\n"
        f"  -H 'Content-Type: application/json'{token} \\\n  -d {shlex.quote(json.dumps(body))}"
        for route, body in bodies.items()
    )


def mcp(project: str, url: str, with_token: bool = False) -> str:
    arguments = ["-m", "cairn", "mcp", "--url", url, "--", project]
    server: dict[str, object] = {"command": sys.executable, "args": arguments}
    if with_token:  # so it runs on another machine, where this Python is not
        server |= {"command": "python", "env": {"CAIRN_TOKEN": "your token"}}
    return json.dumps({"mcpServers": {"cairn": server}}, indent=2, ensure_ascii=False)


def _address(project: str, url: str) -> str:
    return f"{url}/api/projects/{quote(project, safe='')}"
