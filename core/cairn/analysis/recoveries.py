"""Counts what successful runs did next after a fault."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from cairn.analysis.paths import RunPath
from cairn.guidance.faults import Recovery, kind_of_result, shows_fault
from cairn.runs.customers import Customers
from cairn.text import slug

_FEWEST_RUNS = 2
_MOST_RECOVERIES = 500
_MOST_STEPS = 5


def find_recoveries(successful: Iterable[RunPath], customers: Customers) -> Iterator[Recovery]:
    steps: dict[tuple[str, int | None], Counter[str]] = defaultdict(Counter)
    sharing: dict[tuple[str, int | None], set[object]] = defaultdict(set)
    for path in successful:
        first: dict[tuple[str, int | None], str] = {}
        for visit in path.visits:
            if (last := path.step_before(visit)) and shows_fault(last):
                tool = slug(last.tool or "")
                first.setdefault((tool, kind_of_result(last)), visit.target)
                if not last.ok:
                    first.setdefault((tool, None), visit.target)
        for fault, target in first.items():
            steps[fault][target] += 1
            sharing[fault].add(customers.of(path.run))
    for fault in sorted(steps, key=lambda fault: -steps[fault].total())[:_MOST_RECOVERIES]:
        (tool, kind), taken = fault, steps[fault]
        is_shared = kind is None or len(sharing[fault]) >= customers.fewest_sharing
        if taken.total() >= _FEWEST_RUNS and is_shared:
            commonest = tuple(taken.most_common(_MOST_STEPS))
            yield Recovery(tool=tool, kind=kind, runs=taken.total(), steps=commonest)
