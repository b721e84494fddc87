"""`cairn serve`"""

import socket
from typing import Annotated

import typer

from cairn.cli.shared import tell, user_context
from cairn.errors import CairnError


def serve(
    host: Annotated[
        str, typer.Option(help="Beyond loopback, sign-in must be set up.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port.")] = 8501,
) -> None:
    """Serve the pages, the API under /api, and the job runner."""
    from cairn.ui.server import run_server  # Streamlit is slow to load

    user_context()  # a database that cannot be opened is refused here, in plain words
    available_port(host, port)
    url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    run_server(host, port, lambda: tell(f"Cairn is at {url}"))


def available_port(host: str, port: int) -> int:
    """Given 0, any free one."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        with socket.create_server((host, port), family=family) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise CairnError(f"Port {port} cannot be used: {error.strerror}. Try --port.") from error
