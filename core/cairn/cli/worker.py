"""`cairn worker`"""

import signal
import time
from contextlib import suppress

from cairn.cli.shared import user_context
from cairn.logs import start_logging


def work() -> None:
    """Run evolutions, their agents' runs, webhooks and the judge, until stopped."""
    from cairn.workspace.jobs.job_runner import JobRunner  # DBOS is slow to load

    start_logging()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with JobRunner(user_context().database), suppress(KeyboardInterrupt):
        while True:
            time.sleep(60)
