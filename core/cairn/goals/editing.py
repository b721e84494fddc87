"""What people do to goals."""

from typing import Any

from pydantic import ValidationError

from cairn.errors import CairnError, explain_invalid
from cairn.goals.editor import GoalGraphEditor
from cairn.goals.inheritance import dependents, has_no_pursued_parent
from cairn.goals.model import Goal, GoalStatus
from cairn.goals.recognition import UNWANTED


def write(editor: GoalGraphEditor, goal_id: str, **fields: Any) -> None:
    """Adds the goal, or changes the given fields, which then stop following its parents.

    What a person rewords, or reopens against its parents, becomes theirs.
    """
    old = editor.goals.get(goal_id)
    try:
        new = Goal.model_validate({**dict(old or {}), "id": goal_id, **fields})
    except ValidationError as error:
        raise CairnError(f"The goal was not saved: {explain_invalid(error)}.") from error
    if old is None:
        editor.merges.pop(goal_id, None)  # it stands on its own again
        editor.add(new)
        return
    is_reopened = (
        new.is_open and new.status is not old.status and has_no_pursued_parent(editor, old)
    )
    editor.set_status(goal_id, new.status)
    implied = {
        "visited": editor.now,
        "derived": old.derived and new.description == old.description and not is_reopened,
        "inherited": tuple(n for n in old.inherited if getattr(new, n) == getattr(old, n)),
    }
    editor.set(goal_id, **implied | {name: getattr(new, name) for name in fields})


def delete(editor: GoalGraphEditor, goal_id: str) -> None:
    """The sub-goals that were derived for it alone are abandoned."""
    if (goal := editor.goals.get(goal_id)) and goal.is_recognized:
        editor.dismissed[UNWANTED + goal.description] = None
    for part in derived_for(editor, goal_id):
        editor.set_status(part, GoalStatus.ABANDONED)
        editor.set(part, own_status=None)
    editor.remove(goal_id)


def derived_for(editor: GoalGraphEditor, goal_id: str) -> list[str]:
    """Its unfinished derived sub-goals that serve no other goal."""
    parts = editor.parts(goal_id)
    return [
        part.id
        for part in map(editor.get, parts)
        if part.derived
        and part.status is not GoalStatus.COMPLETED
        and len(editor.parents(part.id)) == 1
        and all(
            each in parts and editor.goals[each].derived for each in dependents(editor, part.id)
        )
    ]
