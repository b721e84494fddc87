"""Short ways to write goals."""

from datetime import UTC, datetime, timedelta

from cairn.goals import editing
from cairn.goals.editor import GoalGraphEditor
from cairn.goals.model import Experience, GoalGraph, GoalLink
from cairn.goals.sleep import consolidate

NOW = datetime(2027, 3, 1, 12, tzinfo=UTC)


def day(number):
    return NOW + timedelta(days=number)


def link(text):
    source, kind, target = text.split()
    return GoalLink(source=source, type=kind, target=target)


def editor_with(*links, **goals):
    """editor_with("a requires b", a={"urgency": 0.9}). A goal that is only named gets defaults."""
    made, links = GoalGraphEditor(GoalGraph(), NOW), list(map(link, links))
    named = [end for each in links for end in (each.source, each.target)]
    for goal_id in dict.fromkeys([*named, *goals]):
        editing.write(made, goal_id, **{"description": f"Goal {goal_id}"} | goals.get(goal_id, {}))
    made.link(*links)
    return made


def slept(start, days=0, experiences=(), sources=None):
    return GoalGraphEditor(
        consolidate(start.graph(), experiences, day(days), sources).graph, day(days)
    )


def happened(text, days=0, **fields):
    return Experience(**{"id": text, "text": text, "time": day(days)} | fields)
