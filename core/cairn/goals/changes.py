"""The record of what a sleep changed, and why."""

from dataclasses import dataclass
from enum import StrEnum

from cairn.goals.model import Goal


class SleepStep(StrEnum):
    PRUNE = "prune"
    EXPAND = "expand"
    MERGE = "merge"
    REVISE = "revise"
    SYNC = "sync"
    AFFECT = "affect"
    PRIORITIZE = "prioritize"
    RECOGNIZE = "recognize"


@dataclass(frozen=True, slots=True)  # light, since a pass makes a few for every goal
class GoalChange:
    step: SleepStep
    goal: str
    description: str
    what: str
    why: str


def change(step: SleepStep, goal: Goal, what: str, why: str) -> GoalChange:
    return GoalChange(step=step, goal=goal.id, description=goal.description, what=what, why=why)
