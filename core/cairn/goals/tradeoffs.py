"""Opportunity cost: with room for only so many goals, what pursuing one displaces."""

from dataclasses import dataclass

from cairn.goals.editor import GoalGraphEditor, reachable
from cairn.goals.model import Goal, GoalStatus


@dataclass(frozen=True)
class Tradeoff:
    takes: list[Goal]  # the goal itself or, if it waits, what can be done to free it
    displaces: list[Goal]
    delays: list[Goal]  # those that wait for a displaced goal
    cost: float  # the priority given up, less that taken on; negative is a gain
    fits: bool


def opportunity_cost(
    editor: GoalGraphEditor, ranking: list[Goal], goal_id: str, capacity: int
) -> Tradeoff:
    """Each goal takes one place. One that has its place displaces the best that is left out."""
    chain = reachable([goal_id], lambda each: [goal.id for goal in editor.blockers(each)])
    takes = [editor.goals[each] for each in chain if not editor.blockers(each)]
    taken = {goal.id for goal in takes}
    others = [goal for goal in ranking if goal.id not in taken]
    displaces = others[max(0, capacity - len(takes)) : capacity]
    waiting = {each: editor.goals[each] for goal in displaces for each in editor.waiters(goal.id)}
    return Tradeoff(
        takes=takes,
        displaces=displaces,
        delays=[goal for goal in waiting.values() if goal.status is GoalStatus.BLOCKED],
        cost=sum(goal.priority for goal in displaces) - sum(goal.priority for goal in takes),
        fits=len(takes) <= capacity,
    )
