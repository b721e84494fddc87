"""Whether a rule's warnings and what went wrong go together by more than chance."""

from collections import Counter
from collections.abc import Iterable

import scipy  # loads each of its parts on first use


def chance_of(units: Iterable[tuple[object, bool, bool]]) -> float:
    """Fisher's one-sided test. A unit is a task, whether it was warned and whether it went wrong.

    Repeats of a task that went the same way count once.
    """
    cells = Counter((is_warned, is_bad) for _, is_warned, is_bad in set(units))
    caught = cells[True, True]
    bad, warned = caught + cells[False, True], caught + cells[True, False]
    return float(scipy.stats.hypergeom.sf(caught - 1, cells.total(), bad, warned)) if caught else 1
