"""What the panels show: the goals as they are, or as a preview has them."""

from dataclasses import dataclass
from functools import cached_property

import streamlit as st

from cairn.goals.editor import GoalGraphEditor
from cairn.goals.model import Experience, Goal, GoalGraph
from cairn.records.goals import SavedGoals, SleepRecord
from cairn.text import shorten
from cairn.ui.goals.state import GoalsTabState
from cairn.ui.widgets import distinct, mirrored_choice
from cairn.workspace.goals import state


@dataclass
class GoalsViewModel:
    tab: GoalsTabState
    saved: SavedGoals
    graph: GoalGraph
    editor: GoalGraphEditor
    preview: SleepRecord | None = None  # if it is one, nothing may be changed

    @cached_property
    def experiences(self) -> list[Experience]:
        return state.experiences(self.tab.project)

    @cached_property
    def names(self) -> dict[str, str]:
        ordered = sorted(self.graph.goals, key=lambda goal: -goal.priority)
        return distinct({goal.id: shorten(goal.description, 70) for goal in ordered})

    @property
    def selected(self) -> Goal | None:
        return self.graph.by_id.get(self.tab.selection[0]) if len(self.tab.selection) == 1 else None

    def choose_goal(self, label: str) -> Goal | None:
        """The same choice as a click on the canvas. By default, the first in the ranking."""
        goal = self.selected or self.graph.by_id.get(next(iter(self.names), ""))
        if goal is None:
            st.caption("There are no goals yet.")
        else:
            mirrored_choice(label, self.names, goal.id, self.tab.jump_to, "goal-choice")
        return goal
