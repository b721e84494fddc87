"""`cairn demo`"""

import os
import signal
import socket
import tempfile
import threading
import time
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from cairn.cli.serve import available_port
from cairn.cli.shared import tell

_HOST = "127.0.0.1"


def demo(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The port. Default: a free one.")
    ] = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
) -> None:
    """Take the guided tour, in a scratch database. It needs no key and no network."""
    for name in [name for name in os.environ if name.startswith(("CAIRN_", "STREAMLIT_"))]:
        del os.environ[name]
    from cairn.ui import session  # Streamlit is slow to load
    from cairn.ui.server import run_server

    chosen = available_port(_HOST, port or 0)

    def announce() -> None:
        tell(f"The tour is at http://{_HOST}:{chosen}. Ctrl+C ends it, and keeps nothing.")
        if not no_browser:
            threading.Thread(target=_open_browser, args=[chosen], daemon=True).start()

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the folder is removed
    with (
        tempfile.TemporaryDirectory(prefix="cairn-demo-", ignore_cleanup_errors=True) as scratch,
        suppress(KeyboardInterrupt),
    ):
        os.environ |= {
            "CAIRN_DB": str(Path(scratch) / "demo.db"),
            "CAIRN_USER": "Reviewer",
            "CAIRN_LOG_LEVEL": "warning",
        }
        session.ON_TOUR.set()
        run_server(_HOST, chosen, announce, with_secrets=False)


def _open_browser(port: int) -> None:
    while True:
        with suppress(OSError), socket.create_connection((_HOST, port)):
            break
        time.sleep(0.1)
    webbrowser.open(f"http://{_HOST}:{port}")
