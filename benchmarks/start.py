"""From the command to the first page in Chromium, against an empty Streamlit app.

    python -m benchmarks.start [TURNS]

Cairn gets a new database each time. The sides take turns, and the first turn only warms the caches.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, sync_playwright

from cairn.paths import app_folder

TARGET = 2
EMPTY = "An empty Streamlit app"


def seconds_to_page(browser: Browser, command: list[str], last_words: str, folder: Path) -> float:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = os.environ | {"CAIRN_DB": str(folder / f"{time.time_ns()}.db")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    with browser.new_context() as context:
        page, began = context.new_page(), time.perf_counter()
        with subprocess.Popen(
            [sys.executable, "-m", *command, str(port)],
            cwd=folder,
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as server:
            try:
                while server.poll() is None and not _is_open(port):
                    time.sleep(0.02)
                page.goto(f"http://127.0.0.1:{port}", wait_until="commit")
                page.wait_for_function(
                    "(words) => document.body?.innerText.includes(words)",
                    arg=last_words,
                    polling=20,
                    timeout=120_000,
                )
                return time.perf_counter() - began
            finally:
                server.terminate()


def _is_open(port: int) -> bool:
    with socket.socket() as knock:
        return knock.connect_ex(("127.0.0.1", port)) == 0


def main(turns: int = 5) -> None:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        (folder / "empty.py").write_text("import streamlit as st\n\nst.write('Nothing here')\n")
        shutil.copytree(app_folder() / ".streamlit", folder / ".streamlit")
        sides = {
            EMPTY: (["streamlit", "run", "empty.py", "--server.port"], "Nothing here"),
            "cairn serve": (["cairn", "serve", "--port"], "Create project"),
        }
        program = shutil.which("chromium") or shutil.which("chromium-headless-shell")
        browser = playwright.chromium.launch(executable_path=program)
        times = [
            {side: seconds_to_page(browser, *how, folder) for side, how in sides.items()}
            for _ in range(turns + 1)
        ][1:]
    for side in sides:
        print(f"{side}: {median(turn[side] for turn in times):.2f} s")
    ratios = sorted(turn["cairn serve"] / turn[EMPTY] for turn in times)
    print(
        f"Ratio: {median(ratios):.2f}, from {ratios[0]:.2f} to {ratios[-1]:.2f} in {turns} turns. "
        f"The target is at most {TARGET}."
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
