"""Times the Editor beside streamlit-flow-component, on the same graphs at the same positions.

Needs Chromium and `pip install streamlit-flow-component`.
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
_FLOW = 'document.querySelector("iframe")?.contentDocument'
_CANVAS = 'document.querySelector(".cairn-canvas")'
# Acts, waits for a condition and then for the frame that shows it. Gives milliseconds.
_TIME = """async () => {{
    const frame = () => new Promise(requestAnimationFrame), began = performance.now();
    {act};
    do await frame(); while (!({until}));
    await frame();
    return performance.now() - began;
}}"""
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


def time_cairn(page: Page, size: int) -> Iterator[float]:
    yield _timed(page, _OPEN_EDITOR, f"{_CANVAS}?.dataset.nodes == {size}")
    for number in range(1, EDITS_A_VISIT + 1):
        page.evaluate(f"{_CANVAS}.canvas.select(['step_{number}'])")
        page.wait_for_timeout(1_500)
        page.locator(".cairn-stage").press("F2")
        page.keyboard.insert_text(f"Renamed at {time.time()}")
        yield _timed(
            page,
            'document.querySelector(".cairn-name").blur()',
            'document.querySelector(".cairn-status").textContent == "Saved"',
        )


def time_flow(page: Page, size: int) -> Iterator[float]:
    drawn = f'{_FLOW}?.querySelectorAll(".react-flow__node").length == {size}'
    yield _timed(page, _OPEN_EDITOR, f'{drawn} && {_FLOW}.querySelector(".react-flow__edge")')
    for number in range(1, EDITS_A_VISIT + 1):
        page.wait_for_timeout(1_500)
        click = f"{_FLOW}.querySelector('[data-id=step_{number}]').click()"
        yield _timed(page, click, f'document.body.textContent.includes("Selected step_{number}.")')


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
        paints: dict[object, list[float]] = defaultdict(list)
        trips: dict[object, list[float]] = defaultdict(list)
        for _ in range(VISITS):
            for url, timer in ((f"{cairn}/review", time_cairn), (flow, time_flow)):
                with browser.new_context() as context:  # an empty cache for every visit
                    (page := context.new_page()).goto(url)
                    page.locator("h1").wait_for()
                    page.wait_for_timeout(1_000)
                    paint, *edits = timer(page, size)
                    paints[timer].append(paint)
                    trips[timer] += edits
    for name, times in (("First paint", paints), ("Round trip", trips)):
        ours, theirs = median(times[time_cairn]), median(times[time_flow])
        print(f"| {name}, {size} nodes | {ours:.0f} ms | {theirs:.0f} ms | {theirs / ours:.1f} |")


def _timed(page: Page, act: str, until: str) -> float:
    return float(page.evaluate(_TIME.format(act=act, until=until)))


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
    print("| | Cairn | streamlit-flow-component | Times faster |")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[only_loopback]
        )
        for size in (50, 500):
            measure(browser, size, Path(folder))


if __name__ == "__main__":
    main()
