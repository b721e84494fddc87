"""How the time of one sleep grows with the number of goals: `python -m benchmarks.goals`."""

import random
import sys
import time
from collections import Counter
from datetime import UTC, datetime, timedelta

from cairn.goals.model import Experience, Goal, GoalGraph, GoalLink, GoalStatus, Horizon, LinkType
from cairn.goals.sleep import consolidate
from cairn.goals.sources import PostedStatuses, Sources, WrittenDecompositions

NOW = datetime(2027, 1, 1, tzinfo=UTC)
MOST_TIMES_AS_LONG = 15
_VERBS = ("Find", "Repair", "Review", "Deliver", "Inspect", "Order")
_THINGS = ("pump", "invoice", "contract", "bridge", "report", "server", "crate", "map")


def world(size: int) -> tuple[GoalGraph, list[Experience], Sources]:
    """Trees of ten with links across them. Every step of sleep has work in proportion."""
    chance = random.Random(0)
    goals, links = [], []
    for n in range(size):
        is_part = n % 10 > 0
        name = (
            f"{chance.choice(_VERBS)} the {chance.choice(_THINGS)} {chance.randrange(size // 20)}"
        )
        goals.append(
            Goal(
                id=f"g{n}",
                description=name,
                derived=is_part and chance.random() < 0.7,
                horizon=chance.choice(list(Horizon)),
                deadline=NOW + timedelta(days=chance.uniform(0, 40)) if n % 3 == 0 else None,
                visited=NOW - timedelta(days=chance.uniform(0, 60)),
            )
        )
        if is_part:
            links.append(
                GoalLink(source=f"g{n - n % 10}", target=f"g{n}", type=LinkType.DECOMPOSES_INTO)
            )
        if n and chance.random() < 0.4:
            kind = chance.choice([LinkType.REQUIRES, LinkType.ENABLES, LinkType.CONTRIBUTES_TO])
            links.append(GoalLink(source=f"g{n}", target=f"g{chance.randrange(n)}", type=kind))
    experiences = [
        Experience(
            id=f"e{n}",
            text=goal.description if n % 4 else f"A question on gardening, number {n}",
            time=NOW - timedelta(days=chance.uniform(0, 10)),
            outcome=chance.random(),
        )
        for n, goal in enumerate(chance.sample(goals, size // 5))
    ]
    library = {g.description: [f"Plan job {g.id}", f"Close job {g.id}"] for g in goals[::2]}
    posted = PostedStatuses({goal.id: GoalStatus.COMPLETED for goal in goals[::17]})
    sources = Sources(WrittenDecompositions(library), status=posted)
    return GoalGraph(goals=tuple(goals), links=tuple(links)), experiences, sources


def main() -> None:
    """Processor time, the best of five. The sizes take turns, so a busy machine slows both."""
    taken: dict[int, list[float]] = {1_000: [], 10_000: []}
    for turn in range(5):
        for size, times in taken.items():
            graph, experiences, sources = world(size)
            start = time.process_time()
            changes = consolidate(graph, experiences, NOW, sources).changes
            times.append(time.process_time() - start)
            if not turn:
                print(f"{size:>6,} goals change by", dict(Counter(str(c.step) for c in changes)))
            del graph, experiences, changes  # or the next size would pay for collecting them
    small, large = map(min, taken.values())
    ratio = large / small
    print(f"{large:.2f} s / {small:.2f} s = {ratio:.1f} (target: at most {MOST_TIMES_AS_LONG})")
    sys.exit(ratio > MOST_TIMES_AS_LONG)


if __name__ == "__main__":
    main()
