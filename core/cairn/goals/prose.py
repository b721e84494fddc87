"""Goals as an agent reads them."""

from cairn.goals.editor import GoalGraphEditor
from cairn.goals.model import Goal, GoalStatus
from cairn.text import listed, shorten

_MOST_BLOCKED = 3


def briefing(editor: GoalGraphEditor, ranking: list[Goal]) -> str:
    """Empty if no goal is active or blocked."""
    lines = ["Your goals, most pressing first:"] * bool(ranking)
    for number, goal in enumerate(ranking, 1):
        facts = [f"priority {goal.priority:.2f}"]
        if goal.deadline:
            facts.append(f"due {goal.deadline:%Y-%m-%d %H:%M} UTC")
        if parents := [editor.goals[each] for each in editor.parents(goal.id)]:
            facts.append(f"part of {_named(parents)}")
        if goal.avoided:
            facts.append("put off after setbacks")
        lines.append(f"{number}. {shorten(goal.description, 300)} ({'; '.join(facts)})")
    blocked = sorted(
        (g for g in editor if g.status is GoalStatus.BLOCKED), key=lambda g: -g.pressure
    )
    for goal in blocked[:_MOST_BLOCKED]:
        blockers = editor.blockers(goal.id)
        cause = f" waits for {_named(blockers)}" if blockers else ""
        lines.append(f"Blocked: {_named([goal])}{cause}.")
    return "\n".join(lines)


def _named(goals: list[Goal]) -> str:
    return listed(f"“{shorten(goal.description, 120)}”" for goal in goals[:3])
