"""Words advice with no model call."""

from collections.abc import Callable, Sequence

from cairn.guidance.advice import NextStep
from cairn.guidance.trail import Trail
from cairn.text import listed, shorten, slug

_MOST_STEPS = 5


def word_advice(
    trail: Trail, steps: Sequence[NextStep], follows: Callable[[str], list[str]], budget: int
) -> str:
    """At most `budget` characters. Items are dropped whole, the lowest ranked first."""
    lines: list[str] = []

    def fits(*new: str) -> bool:
        if fitting := len("\n".join([*lines, *new])) <= budget:
            lines.extend(new)
        return fitting

    if trail.last is not None and trail.failures_in_a_row > 1:
        fits(
            f"Warning: {shorten(trail.last.tool or '', 80)} has now failed "
            f"{trail.failures_in_a_row} times with these arguments. Try something else."
        )
    heading = [f"{_whereabouts(trail)} Suggested next steps, which you may ignore:"]
    for rank, step in enumerate(steps[:_MOST_STEPS], 1):
        title = f"{rank}. {_title(step)}"
        after = follows(step.node) if step.node else []
        details = _details(step)
        then = f" Then: {listed(after, 'or')}." if after else ""
        if not (fits(*heading, title + details + then) or fits(*heading, title + details)):
            if rank == 1:
                fits(*heading, title)
            break
        heading = []
    return "\n".join(lines)


def _whereabouts(trail: Trail) -> str:
    if not trail.done:
        return "You are at the start."
    name = shorten(trail.routes.graph.name_of(trail.position), 80)
    on_graph = trail.confidence > 0.5
    return f"You have just done “{name}”." if on_graph else f"Your last known step was “{name}”."


def _title(step: NextStep) -> str:
    if step.tool is None:
        return f"{step.label}."
    return (
        f"{step.tool}." if slug(step.label) == slug(step.tool) else f"{step.tool} ({step.label})."
    )


def _details(step: NextStep) -> str:
    parts = [
        *([f"Not before: {listed(step.needs)}"] if step.needs else []),
        *(f"When: {condition}" for condition in step.conditions),
        *step.guidance,
        *(f"Watch out: {pitfall}" for pitfall in step.pitfalls),
    ]
    return "".join(f" {part}" + ("" if part[-1] in ".!?。" else ".") for part in parts)
