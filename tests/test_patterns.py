import re
from pathlib import Path

import cairn


def test_no_group_is_repeated_possessively():
    """Python before 3.11.5, as in Debian 12, matches those wrongly. Use an atomic group."""
    files = Path(cairn.__file__).parent.rglob("*.py")
    assert [file.name for file in files if re.search(r"\)[*+?]\+", file.read_text())] == []
