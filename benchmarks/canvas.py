"""Times the Editor beside streamlit-flow-component, on the same graphs at the same positions.

Needs Chromium and `pip install streamlit-flow-component`. Arguments are sizes: by default 50 500.
"""

import json
import random
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, Page, sync_playwright

from cairn.graph.model import START, Edge, Graph, Node
from cairn.workspace.graphs import drafts
from cairn.workspace.review import proposing
from cairn.workspace.workspace import open_user_context

VISITS, EDITS_A_VISIT = 5, 4
_PAINT, _TRIP, _PANEL = "First paint", "Round trip", "Until the side panel shows it"
_FLOW = 'document.querySelector("iframe")?.contentDocument'
_CANVAS = 'document.querySelector(".cairn-canvas")'
# Acts, then waits for each condition and for the frame that shows it. Gives milliseconds.
_TIME = """async () => {{
    const frame = () => new Promise(requestAnimationFrame), began = performance.now();
    {act};
    const times = [];
    for (const holds of [{conditions}]) {{
        do await frame(); while (!holds());
        await frame();
        times.push(performance.now() - began);
    }}
    return times;
}}"""
_PICKER = 'document.querySelector(".st-key-editor-panel [data-testid=stSelectbox]")'
_OPEN_EDITOR = (
    '[...document.querySelectorAll("header a")].findLast((a) => a.textContent == "Editor").click()'
)


def branching_graph(size: int) -> Graph:
    chance = random.Random(size)
    ids = [START.id, *(f"step_{n}" for n in range(1, size))]
    pairs = [(chance.randrange(max(0, n - 12), n), n) for n in range(1, size)]
    pairs += [(n, chance.randrange(max(1, n - 12), n)) for n in range(4, size, 4)]
    edges = tuple(Edge(source=ids[a], target=ids[b]) for a, b in pairs)
    return Graph(nodes=(START, *(Node(id=name) for name in ids[1:])), edges=edges)


def time_cairn(page: Page, size: int) -> Iterator[tuple[str, float]]:
    yield _PAINT, _timed(page, _OPEN_EDITOR, f"{_CANVAS}?.dataset.nodes == {size}")[0]
    for number in range(1, EDITS_A_VISIT + 1):
        page.evaluate(f"{_CANVAS}.canvas.select(['step_{number}'])")
        page.wait_for_timeout(1_500)
        page.locator(".cairn-stage").press("F2")
        page.keyboard.insert_text(name := f"Renamed at {time.time()}")
        saved, caught_up = _timed(
            page,
            'document.querySelector(".cairn-name").blur()',
            'document.querySelector(".cairn-status").textContent == "Saved"',
            f'{_PICKER}?.querySelector("input").value == "{name}"',
        )
        yield from ((_TRIP, saved), (_PANEL, caught_up))


def time_flow(page: Page, size: int) -> Iterator[tuple[str, float]]:
    drawn = f'{_FLOW}?.querySelectorAll(".react-flow__node").length == {size}'
    joined = f'{drawn} && {_FLOW}.querySelector(".react-flow__edge")'
    yield _PAINT, _timed(page, _OPEN_EDITOR, joined)[0]
    for number in range(1, EDITS_A_VISIT + 1):
        page.wait_for_timeout(1_500)
        click = f"{_FLOW}.querySelector('[data-id=step_{number}]').click()"
        shown = f'document.body.textContent.includes("Selected step_{number}.")'
        (echoed,) = _timed(page, click, shown)
        yield from ((_TRIP, echoed), (_PANEL, echoed))


def measure(browser: Browser, size: int, folder: Path) -> None:
    user_context, graph = open_user_context(db := folder / f"{size}.db"), branching_graph(size)
    proposing.propose(project := user_context.create("timed"), graph, "A graph to time")
    centres, edges = (
        drafts.get(project).state.layout.centres,
        [(e.source, e.target) for e in graph.edges],
    )
    (drawn := folder / "drawn.json").write_text(json.dumps({"centres": centres, "edges": edges}))
    user_context.database.close()
    flow_app = str(Path(__file__).with_name("flow_app.py"))
    with (
        _serving("cairn", "--db", str(db), "serve", "--port") as cairn,
        _serving("streamlit", "run", flow_app, str(drawn), "--server.port") as flow,
    ):
        times: dict[object, list[float]] = defaultdict(list)
        for _ in range(VISITS):
            for url, timer in ((f"{cairn}/review", time_cairn), (flow, time_flow)):
                with browser.new_context() as context:  # an empty cache for every visit
                    (page := context.new_page()).goto(url)
                    page.locator("h1").wait_for()
                    page.wait_for_timeout(1_000)
                    for name, milliseconds in timer(page, size):
                        times[name, timer].append(milliseconds)
    for name in (_PAINT, _TRIP, _PANEL):
        ours, theirs = median(times[name, time_cairn]), median(times[name, time_flow])
        print(f"| {name}, {size} nodes | {ours:.0f} ms | {theirs:.0f} ms | {ours / theirs:.2f} |")


def _timed(page: Page, act: str, *until: str) -> list[float]:
    conditions = ", ".join(f"() => {condition}" for condition in until)
    return list(page.evaluate(_TIME.format(act=act, conditions=conditions)))


@contextmanager
def _serving(*command: str) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen(
        [sys.executable, "-m", *command, str(port)], stdout=subprocess.DEVNULL
    ) as server:
        try:
            while server.poll() is None:
                with socket.socket() as knock:
                    if knock.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def main() -> None:
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    print("| | Cairn | streamlit-flow-component | Times as long |")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("chromium-headless-shell")
        browser = playwright.chromium.launch(executable_path=program, args=[only_loopback])
        for size in map(int, sys.argv[1:] or (50, 500)):
            measure(browser, size, Path(folder))


if __name__ == "__main__":
    main()
