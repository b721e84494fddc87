"""The fault trials of tests/faults at full size, on SQLite and PostgreSQL.

python -m benchmarks.faults [pytest's options]
"""

import sys

import pytest

from cairn.paths import app_folder

if __name__ == "__main__":
    trials = str(app_folder() / "tests" / "faults")
    sys.exit(pytest.main([trials, "--full", "-v", "-rfEP", "--show-capture=stdout", *sys.argv[1:]]))
