"""What does the proxy add to a 100 ms call, and does it keep the runs of 50 agents at once?"""

import json
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any
from uuid import uuid4

import httpx2

from cairn.graph.model import END, START, Edge, Graph, Node
from cairn.models.choice import ModelChoice, Role
from cairn.workspace.review import proposing
from cairn.workspace.team import models
from cairn.workspace.workspace import open_user_context

UPSTREAM_SECONDS = 0.1
AGENTS, ROUNDS = 50, 15
TOOLS = [f"tool_{n}" for n in range(8)]


class Upstream(BaseHTTPRequestHandler):
    """Calls each tool in turn, then answers."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        done = sum(message["role"] == "tool" for message in messages)
        calls = [
            {"id": uuid4().hex, "function": {"name": tool, "arguments": "{}"}}
            for tool in TOOLS[done : done + 1]
        ]
        reply = {"role": "assistant", "content": None if calls else "Done.", "tool_calls": calls}
        body = json.dumps({"choices": [{"message": reply}]}).encode()
        time.sleep(UPSTREAM_SECONDS)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_parts: Any) -> None:
        pass


def converse(http: httpx2.Client, base_url: str) -> list[float]:
    """The seconds that each request of one conversation took."""
    messages: list[Any] = [
        {"role": "system", "content": "Follow the shop's policy. " * 200},
        {"role": "user", "content": "Refund order 17"},
    ]
    times = []
    for _ in range(len(TOOLS) + 1):
        started = time.perf_counter()
        reply = http.post(f"{base_url}/chat/completions", json={"model": "m", "messages": messages})
        times.append(time.perf_counter() - started)
        messages.append(reply.raise_for_status().json()["choices"][0]["message"])
        for call in messages[-1]["tool_calls"]:
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": "A1 ok " * 150})
    return times


@contextmanager
def cairn_before(upstream: str) -> Iterator[str]:
    """The address of a project on a real `cairn serve`."""
    with tempfile.TemporaryDirectory() as folder:
        user_context = open_user_context(db := Path(folder) / "cairn.db")
        project = user_context.create("shop")
        nodes = (START, *(Node(id=tool) for tool in TOOLS), END)
        edges = tuple(Edge(source=a.id, target=b.id) for a, b in pairwise(nodes))
        proposing.propose(project, Graph(nodes=nodes, edges=edges), "A chain")
        models.choose(project, Role.UPSTREAM, ModelChoice(url=upstream))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        command = [sys.executable, "-m", "cairn", "--db", str(db), "serve", "--port", str(port)]
        with subprocess.Popen(command) as server:
            try:
                while server.poll() is None:
                    with suppress(httpx2.HTTPError):
                        httpx2.get(f"http://127.0.0.1:{port}/api/health")
                        break
                    time.sleep(0.2)
                yield f"http://127.0.0.1:{port}/api/projects/shop"
            finally:
                server.terminate()


def main() -> None:
    ThreadingHTTPServer.request_queue_size = 2 * AGENTS
    upstream = ThreadingHTTPServer(("127.0.0.1", 0), Upstream)
    threading.Thread(target=upstream.serve_forever, daemon=True).start()
    direct = f"http://127.0.0.1:{upstream.server_port}/v1"
    with cairn_before(direct) as project, httpx2.Client(timeout=60) as http:
        times: dict[str, list[float]] = {direct: [], f"{project}/v1": []}
        for _ in range(ROUNDS):  # in turns, so that a busy machine slows both alike
            for url, taken in times.items():
                taken += converse(http, url)
        alone, proxied = (1_000 * median(taken) for taken in times.values())
        added = proxied / alone - 1
        print(f"Direct {alone:.1f} ms, by proxy {proxied:.1f} ms: {added:+.1%} (target: under 10%)")

        agents = [httpx2.Client(timeout=60) for _ in range(AGENTS)]
        with ThreadPoolExecutor(AGENTS) as pool:
            crowded = list(pool.map(converse, agents, [f"{project}/v1"] * AGENTS))
        runs = http.get(f"{project}/runs", params={"offset": ROUNDS, "limit": 500}).json()
    whole = sum(
        [step["tool"] for step in run["steps"] if step["advice"]] == [*TOOLS, None] for run in runs
    )
    each = 1_000 * median(time for taken in crowded for time in taken)
    print(f"{AGENTS} agents at once: {len(runs)} runs, {whole} whole; {each:.0f} ms a request")
    sys.exit(added >= 0.1 or not len(runs) == whole == AGENTS)


if __name__ == "__main__":
    main()
