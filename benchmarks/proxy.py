"""What does the proxy add to a 100 ms call, and how many requests of 50 agents does it carry?

    python -m benchmarks.proxy [--litellm PATH_TO_ITS_COMMAND] [--rounds 5]

Each proxy is one process with its defaults. They are measured in turns, on loopback.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple
from uuid import uuid4

from cairn.graph.model import END, START, Edge, Graph, Node
from cairn.models.choice import ModelChoice, Role
from cairn.workspace.project import Project
from cairn.workspace.review import proposing
from cairn.workspace.runs import run_records
from cairn.workspace.team import models
from cairn.workspace.workspace import open_user_context

UPSTREAM_SECONDS = 0.1
AGENTS, ALONE, IN_A_ROW = 50, 3, 2  # conversations a round: at once, alone, and of each agent
TOOLS = [f"tool_{n}" for n in range(8)]
KEY = f"sk-{uuid4().hex}"
# With these, LiteLLM fetches nothing when it starts.
LOCAL = [
    "MODEL_COST_MAP",
    "ANTHROPIC_BETA_HEADERS",
    "AUTOROUTER_PRESETS",
    "BLOG_POSTS",
    "POLICY_TEMPLATES",
]


class Address(NamedTuple):
    port: int
    path: str


class Upstream(BaseHTTPRequestHandler):
    """Calls each tool in turn, then answers."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        done = sum(message["role"] == "tool" for message in messages)
        calls = [
            {"id": uuid4().hex, "type": "function", "function": {"name": tool, "arguments": "{}"}}
            for tool in TOOLS[done : done + 1]
        ]
        reply = {"role": "assistant", "content": None if calls else "Done.", "tool_calls": calls}
        choice = {"index": 0, "message": reply, "finish_reason": "tool_calls" if calls else "stop"}
        about = {"id": uuid4().hex, "object": "chat.completion", "created": 0, "model": "m"}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        body = json.dumps(about | {"choices": [choice], "usage": usage}).encode()
        time.sleep(UPSTREAM_SECONDS)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_parts: Any) -> None:
        pass


def converse(address: Address) -> list[float]:
    """The seconds that each request of one conversation took. The client costs little itself."""
    messages: list[Any] = [
        {"role": "system", "content": "Follow the shop's policy. " * 200},
        {"role": "user", "content": "Refund order 17"},
    ]
    tools = [{"type": "function", "function": {"name": t, "parameters": {}}} for t in TOOLS]
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {KEY}"}
    times = []
    with closing(HTTPConnection("127.0.0.1", address.port, timeout=60)) as connection:
        for _ in range(len(TOOLS) + 1):
            body = json.dumps({"model": "m", "messages": messages, "tools": tools}).encode()
            started = time.perf_counter()
            connection.request("POST", f"{address.path}/chat/completions", body, headers)
            reply = json.load(connection.getresponse())["choices"][0]["message"]
            times.append(time.perf_counter() - started)
            messages.append(reply)
            for call in reply.get("tool_calls") or ():
                result = {"tool_call_id": call["id"], "content": "A1 ok " * 150}
                messages.append({"role": "tool", **result})
    return times


def requests_a_second(address: Address) -> float:
    started = time.perf_counter()
    with ThreadPoolExecutor(AGENTS) as pool:
        requests = sum(map(len, pool.map(converse, [address] * AGENTS * IN_A_ROW)))
    return requests / (time.perf_counter() - started)


@contextmanager
def serving(command: Sequence[object], folder: Path, more: Mapping[str, str]) -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    words = [*map(str, command), "--host", "127.0.0.1", "--port", str(port)]
    options: Any = {"cwd": folder, "env": {**os.environ, **more}, "stdout": subprocess.DEVNULL}
    with subprocess.Popen(words, **options) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.2)
            yield port
        finally:
            server.terminate()


def shop(db: Path, upstream: str) -> Project:
    project = open_user_context(db).create("shop")
    nodes = (START, *(Node(id=tool) for tool in TOOLS), END)
    edges = tuple(Edge(source=a.id, target=b.id) for a, b in pairwise(nodes))
    proposing.propose(project, Graph(nodes=nodes, edges=edges), "A chain")
    models.choose(project, Role.UPSTREAM, ModelChoice(url=upstream))
    return project


@contextmanager
def litellm(command: Path, folder: Path, upstream: str) -> Iterator[int]:
    """With no database, cache or callback, so it records nothing."""
    model = {"model": "openai/m", "api_base": upstream, "api_key": "none"}
    settings = {
        "model_list": [{"model_name": "m", "litellm_params": model}],
        "general_settings": {"master_key": KEY},
        "litellm_settings": {"telemetry": False},
    }
    (config := folder / "litellm.yaml").write_text(json.dumps(settings))
    local = {f"LITELLM_LOCAL_{name}": "True" for name in LOCAL}
    with serving([command.absolute(), "--config", config], folder, local) as port:
        yield port


def measure(ways: Mapping[str, Address], rounds: int) -> tuple[dict[str, float], dict[str, float]]:
    """Of each proxy, the milliseconds that it adds and its requests a second. Both are medians."""
    times: dict[str, list[float]] = {name: [] for name in ways}
    rates: dict[str, list[float]] = {name: [] for name in ways if name != "direct"}
    for address in ways.values():
        converse(address)  # to warm it up
    for _ in range(rounds * ALONE):
        for name, address in ways.items():
            times[name] += converse(address)
    for _ in range(rounds):
        for name in rates:
            rates[name].append(requests_a_second(ways[name]))
    print(f"Direct: {1_000 * median(times['direct']):.1f} ms")
    added = {name: 1_000 * (median(times[name]) - median(times["direct"])) for name in rates}
    for name, each in rates.items():
        print(
            f"{name}: adds {added[name]:.1f} ms; {median(each):.0f} requests a second "
            f"({min(each):.0f} to {max(each):.0f}) with {AGENTS} agents"
        )
    return added, {name: median(each) for name, each in rates.items()}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--litellm", type=Path, help="from an environment with litellm[proxy]")
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    ThreadingHTTPServer.request_queue_size = 2 * AGENTS
    upstream = ThreadingHTTPServer(("127.0.0.1", 0), Upstream)
    threading.Thread(target=upstream.serve_forever, daemon=True).start()
    url, ways = f"http://127.0.0.1:{upstream.server_port}/v1", {}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        project = shop(db := folder / "cairn.db", url)
        cairn = serving([sys.executable, "-m", "cairn", "--db", db, "serve"], folder, {})
        ways["direct"] = Address(upstream.server_port, "/v1")
        ways["Cairn"] = Address(stack.enter_context(cairn), "/api/projects/shop/v1")
        if given.litellm:
            ways["LiteLLM"] = Address(
                stack.enter_context(litellm(given.litellm, folder, url)), "/v1"
            )
        added, rates = measure(ways, given.rounds)
        held = 1 + given.rounds * (ALONE + AGENTS * IN_A_ROW)
        runs = run_records.page(project, 0, 10 * held)
    whole = sum([s.tool for s in run.steps if s.advice] == [*TOOLS, None] for run in runs)
    print(f"{held} conversations gave {len(runs)} runs, {whole} of them whole and advised")
    is_met = len(runs) == whole == held
    if given.litellm:
        slower, more = added["Cairn"] / added["LiteLLM"], rates["Cairn"] / rates["LiteLLM"]
        print(f"Added time: {slower:.2f} of LiteLLM's (target: under 0.5)")
        print(f"Requests: {more:.1f} times LiteLLM's (target: 3)")
        is_met = is_met and slower < 0.5 and more >= 3
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
