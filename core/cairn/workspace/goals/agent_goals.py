"""What passes between goals and agents: prose with priorities out, experiences back."""

from typing import Any

from pydantic import ValidationError

from cairn.errors import CairnError, explain_invalid
from cairn.goals.appraisal import feeling
from cairn.goals.editor import GoalGraphEditor
from cairn.goals.model import (
    Experience,
    Goal,
    GoalGraph,
    GoalStatus,
    WrittenExperience,
    WrittenGoal,
)
from cairn.goals.prose import briefing
from cairn.goals.recall import recall as biased_recall
from cairn.guidance.goal_backend import ActiveGoals, Memory, Note, RankedGoal
from cairn.store import goals
from cairn.store.columns import now
from cairn.workspace.goals import experiences, state
from cairn.workspace.project import Project

_MOST_RANKED = 10


def active_goals(project: Project) -> ActiveGoals:
    graph = state.current(project).graph
    top = graph.ranking[:_MOST_RANKED]
    return ActiveGoals(
        text=briefing(GoalGraphEditor(graph, now()), top),
        goals=tuple(
            RankedGoal(id=g.id, description=g.description, priority=g.priority) for g in top
        ),
    )


def for_advice(project: Project) -> str:
    """Empty unless it is turned on. It is asked for at every run, so it is seldom recomputed."""
    with project.read() as session:
        text, saved_at = goals.briefing(session, project.id) or ("", now())
    return state.current(project).briefing if text and now() - saved_at >= state.FRESH_FOR else text


def recall(project: Project, query: str, goal: str | None, most: int) -> list[Memory]:
    """In pursuit of one goal, or of all that are active."""
    editor = GoalGraphEditor(state.current(project).graph, now())
    pursued = [editor.current_ids().get(goal, goal)] if goal else None
    found = biased_recall(editor, state.experiences(project), query, pursued)
    with_runs = recalls_runs(project)
    allowed = [each for each in found if each.score and not withheld(each.experience, with_runs)]
    return [
        Memory(
            **each.experience.model_dump(include={"id", "text", "outcome"}),
            weight=each.weight,
            score=round(each.score, 6),
        )
        for each in allowed[:most]
    ]


def recalls_runs(project: Project) -> bool:
    """Tasks are customers' words, so agents read past ones only if advice recalls them too."""
    return project.settings().guide.recall > 0


def withheld(experience: Experience, with_runs: bool) -> str:
    """Why no agent may recall it. Empty if they may."""
    if experience.private:
        return "held out, so never shown to agents"
    if experience.is_run and not with_runs:
        return "not shown to agents while Settings has “Similar past runs to show” at 0"
    return ""


def listing(graph: GoalGraph) -> list[dict[str, Any]]:
    """Every goal, the active ones first and by priority."""
    editor = GoalGraphEditor(graph, now())
    others = sorted(
        (g for g in editor if g.status is not GoalStatus.ACTIVE), key=lambda g: not g.is_open
    )
    return [_listed(editor, goal) for goal in (*graph.ranking, *others)]


def _listed(editor: GoalGraphEditor, goal: Goal) -> dict[str, Any]:
    shown = {*WrittenGoal.model_fields, "priority", "importance", "avoided"}
    return goal.model_dump(mode="json", include=shown) | {
        "horizon": goal.horizon_at(editor.now),
        "urgency": goal.pressure,
        "feeling": feeling(goal),
        "waits_for": [blocker.id for blocker in editor.blockers(goal.id)],
        "part_of": list(editor.parents(goal.id)),
    }


def note(project: Project, posted: Note) -> bool:
    """False if it was stored before."""
    try:
        experience = WrittenExperience(**dict(posted))
    except ValidationError as error:
        raise CairnError(f"The experience was not stored: {explain_invalid(error)}.") from error
    return experiences.post(project, experience)
