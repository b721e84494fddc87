"""What Cairn puts to a person, each to accept or dismiss."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from cairn.goals import editing
from cairn.goals.detail import add_part
from cairn.goals.editor import GoalGraphEditor, quoted
from cairn.goals.merging import merge, merge_candidates, merge_key
from cairn.goals.model import GoalStatus, LinkType
from cairn.text import count, shorten

_JUST_COMPLETED = timedelta(days=14)


class SuggestionKind(StrEnum):
    AVOIDED = "avoided"
    POSSIBLE = "possible"
    RECOGNIZED = "recognized"
    MERGE = "merge"


@dataclass(frozen=True)
class Suggestion:
    key: str
    kind: SuggestionKind
    goals: tuple[str, ...]  # the one that it is about comes first
    text: str


def suggestions(editor: GoalGraphEditor) -> list[Suggestion]:
    found = (*_avoided(editor), *_possible(editor), *_recognized(editor), *_merges(editor))
    return [each for each in found if each.key not in editor.dismissed]


def answer(editor: GoalGraphEditor, key: str, accept: bool) -> None:
    """One that no longer holds is ignored."""
    if (
        suggestion := next((each for each in suggestions(editor) if each.key == key), None)
    ) is None:
        return
    goal = editor.goals[suggestion.goals[0]]
    match suggestion.kind, accept:
        case SuggestionKind.MERGE, True:
            merge(editor, *suggestion.goals)
        case SuggestionKind.RECOGNIZED, True:
            editing.write(editor, goal.id, derived=False)
        case SuggestionKind.RECOGNIZED, False:
            editing.delete(editor, goal.id)
        case SuggestionKind.POSSIBLE, True:
            editing.write(editor, goal.id, status=GoalStatus.ACTIVE)
        case SuggestionKind.AVOIDED, True:
            step = add_part(editor, goal, f"Take one small step: {shorten(goal.description, 200)}")
            editor.set(step.id, feasibility=0.9)
    if suggestion.kind is not SuggestionKind.RECOGNIZED:
        editor.dismissed[key] = None


def _avoided(editor: GoalGraphEditor) -> Iterator[Suggestion]:
    for goal in editor:
        if goal.avoided and goal.worked_on:
            key = json.dumps([SuggestionKind.AVOIDED, goal.id, goal.worked_on.isoformat()])
            text = (
                f"{quoted(goal)} is important, hard and pressing, but work on it stopped "
                f"{count((editor.now - goal.worked_on).days, 'day')} ago, after setbacks."
            )
            yield Suggestion(key, SuggestionKind.AVOIDED, (goal.id,), text)


def _possible(editor: GoalGraphEditor) -> Iterator[Suggestion]:
    """Emergent goals: what a completion has just enabled or set free."""
    for done in editor:
        age = editor.now - (done.status_since or editor.now)
        if done.status is GoalStatus.COMPLETED and age <= _JUST_COMPLETED:
            for goal_id in editor.targets(done.id, LinkType.ENABLES) | editor.waiters(done.id):
                if (goal := editor.goals[goal_id]).is_open and not editor.blockers(goal_id):
                    key = json.dumps([SuggestionKind.POSSIBLE, goal_id, done.id])
                    text = f"Completing {quoted(done)} has made {quoted(goal)} possible."
                    yield Suggestion(key, SuggestionKind.POSSIBLE, (goal_id, done.id), text)


def _recognized(editor: GoalGraphEditor) -> Iterator[Suggestion]:
    for goal in editor:
        if goal.derived and goal.is_recognized and goal.is_open:
            source = count(len(goal.evidence), "experience") if goal.evidence else "experiences"
            text = f"{quoted(goal)} is implied by {source}."
            yield Suggestion(
                json.dumps([SuggestionKind.RECOGNIZED, goal.id]),
                SuggestionKind.RECOGNIZED,
                (goal.id,),
                text,
            )


def _merges(editor: GoalGraphEditor) -> Iterator[Suggestion]:
    for kept, dropped in merge_candidates(editor):
        text = f"{quoted(kept)} and {quoted(dropped)} look like one sub-goal of two parents."
        yield Suggestion(
            merge_key(kept.id, dropped.id), SuggestionKind.MERGE, (kept.id, dropped.id), text
        )
