"""What Cairn puts to a person, each to accept or dismiss."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from cairn.goals import editing
from cairn.goals.board import Board, quoted
from cairn.goals.detail import add_part
from cairn.goals.merging import merge, merge_candidates, merge_key
from cairn.goals.model import LinkType, Status
from cairn.text import count, shorten

_JUST_COMPLETED = timedelta(days=14)


class Kind(StrEnum):
    AVOIDED = "avoided"
    POSSIBLE = "possible"
    RECOGNIZED = "recognized"
    MERGE = "merge"


@dataclass(frozen=True)
class Suggestion:
    key: str
    kind: Kind
    goals: tuple[str, ...]  # the one that it is about comes first
    text: str


def suggestions(board: Board) -> list[Suggestion]:
    found = (*_avoided(board), *_possible(board), *_recognized(board), *_merges(board))
    return [each for each in found if each.key not in board.dismissed]


def answer(board: Board, key: str, accept: bool) -> None:
    """One that no longer holds is ignored."""
    if (suggestion := next((each for each in suggestions(board) if each.key == key), None)) is None:
        return
    goal = board.goals[suggestion.goals[0]]
    match suggestion.kind, accept:
        case Kind.MERGE, True:
            merge(board, *suggestion.goals)
        case Kind.RECOGNIZED, True:
            editing.write(board, goal.id, derived=False)
        case Kind.RECOGNIZED, False:
            editing.delete(board, goal.id)
        case Kind.POSSIBLE, True:
            editing.write(board, goal.id, status=Status.ACTIVE)
        case Kind.AVOIDED, True:
            step = add_part(board, goal, f"Take one small step: {shorten(goal.description, 200)}")
            board.set(step.id, feasibility=0.9)
    if suggestion.kind is not Kind.RECOGNIZED:
        board.dismissed[key] = None


def _avoided(board: Board) -> Iterator[Suggestion]:
    for goal in board:
        if goal.avoided and goal.worked_on:
            key = json.dumps([Kind.AVOIDED, goal.id, goal.worked_on.isoformat()])
            text = (
                f"{quoted(goal)} is important, hard and pressing, but work on it stopped "
                f"{count((board.now - goal.worked_on).days, 'day')} ago, after setbacks."
            )
            yield Suggestion(key, Kind.AVOIDED, (goal.id,), text)


def _possible(board: Board) -> Iterator[Suggestion]:
    """Emergent goals: what a completion has just enabled or set free."""
    for done in board:
        age = board.now - (done.status_since or board.now)
        if done.status is Status.COMPLETED and age <= _JUST_COMPLETED:
            for goal_id in board.targets(done.id, LinkType.ENABLES) | board.waiters(done.id):
                if (goal := board.goals[goal_id]).is_open and not board.blockers(goal_id):
                    key = json.dumps([Kind.POSSIBLE, goal_id, done.id])
                    text = f"Completing {quoted(done)} has made {quoted(goal)} possible."
                    yield Suggestion(key, Kind.POSSIBLE, (goal_id, done.id), text)


def _recognized(board: Board) -> Iterator[Suggestion]:
    for goal in board:
        if goal.derived and goal.is_recognized and goal.is_open:
            source = count(len(goal.evidence), "experience") if goal.evidence else "experiences"
            text = f"{quoted(goal)} is implied by {source}."
            yield Suggestion(
                json.dumps([Kind.RECOGNIZED, goal.id]), Kind.RECOGNIZED, (goal.id,), text
            )


def _merges(board: Board) -> Iterator[Suggestion]:
    for kept, dropped in merge_candidates(board):
        text = f"{quoted(kept)} and {quoted(dropped)} look like one sub-goal of two parents."
        yield Suggestion(merge_key(kept.id, dropped.id), Kind.MERGE, (kept.id, dropped.id), text)
