"""`cairn worker`"""

import signal
import time
from contextlib import suppress

from cairn.cli.shared import desk
from cairn.logs import start_logging


def work() -> None:
    """Run evolutions, and a share of their agents' runs, until stopped."""
    from cairn.workspace.jobs import JobRunner  # DBOS is slow to load

    start_logging()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with JobRunner(desk().database), suppress(KeyboardInterrupt):
        while True:
            time.sleep(60)
