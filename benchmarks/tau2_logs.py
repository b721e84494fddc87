"""The tau2-bench result files that the replay benchmarks read, from the folder in CAIRN_CORPUS."""

import os
import sys
from pathlib import Path

from cairn.formats.files import File

PATTERNS = {"retail": "*retail.json", "telecom": "*telecom*.json"}


def log_files(domain: str) -> list[File]:
    folder = Path(os.environ.get("CAIRN_CORPUS", ".")) / "traces" / "tau2-bench"
    paths = sorted(folder.glob(PATTERNS[domain]))
    if not paths:
        sys.exit(f"No {PATTERNS[domain]} in {folder}. Set CAIRN_CORPUS; see docs/benchmarks.md.")
    return [File.of(path.name, path.read_bytes()) for path in paths]
