import subprocess
import sys

PROGRAM = """
import logging, sys
from cairn.logs import start_logging
start_logging()
try:
    int(sys.argv[1])
except ValueError as error:
    logging.getLogger("cairn.jobs").exception("It failed.")
    logging.getLogger("another.library").error("It failed: %s", error)
"""


def test_a_logged_error_keeps_its_kind_and_place_but_not_what_it_quotes():
    command = [sys.executable, "-c", PROGRAM, "a customer's address"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert (log.count("ValueError"), "line 6" in log, "customer" in log) == (2, True, False)
