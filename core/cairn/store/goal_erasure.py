"""Takes deleted runs and posted texts out of a project's experiences and goals."""

import json
from collections.abc import Collection
from typing import Any

import sqlalchemy as sa
from pydantic_core import to_json
from sqlmodel import Session, col, select

from cairn.runs.text_search import Phrase
from cairn.store import runs
from cairn.store.goals import ExperienceRow, GoalEditsRow, GoalsRow, MoodRow, SleepRow
from cairn.store.mentions import texts_in
from cairn.store.run_search import raw

_CITING = ("evidence", "related")  # lists of experiences
_NAMING = ("id", "goal", "source", "target", "kept")  # a goal


def posted_with(session: Session, project_id: int, phrase: Phrase) -> dict[str, str]:
    """The texts, by id, of the posted experiences that have the phrase in either."""
    query = select(ExperienceRow.key, ExperienceRow.text).filter_by(project_id=project_id)
    posted = session.exec(query.order_by(col(ExperienceRow.id)))
    return {key: text for key, text in posted if text and phrase.is_in(f"{key}\0{text}")}


def posted_about(session: Session, project_id: int, keys: Collection[str]) -> list[str]:
    """The ids of the other posted experiences that are linked to one of these."""
    query = select(ExperienceRow.key, ExperienceRow.text, col(ExperienceRow.related))
    rows = session.exec(query.filter_by(project_id=project_id)).all()
    linked = {other for key, _, related in rows if key in keys for other in related}
    linked |= {key for key, _, related in rows if any(other in keys for other in related)}
    return [key for key, text, _ in rows if text and key in linked and key not in keys]


def recognized_from(session: Session, project_id: int, keys: Collection[str]) -> dict[str, str]:
    """The descriptions, by id, of the goals that sleep took from these experiences alone."""
    graph = session.exec(select(raw(GoalsRow.graph)).filter_by(project_id=project_id)).first()
    return {
        goal["id"]: goal["description"]
        for goal in json.loads(graph or "{}").get("goals", ())
        if goal["derived"] and goal["evidence"] and all(key in keys for key in goal["evidence"])
    }


def erase(session: Session, project_id: int, keys: Collection[str]) -> None:
    """The experiences with these ids, the goals recognized from them, and all links to either."""
    goals = recognized_from(session, project_id, keys)
    for table, column, names in ((ExperienceRow, "key", keys), (MoodRow, "goal", goals)):
        rows = sa.delete(table).filter_by(project_id=project_id)
        for batch in runs.batches([*names]):
            session.exec(rows.where(getattr(table, column).in_(batch)))

    def without(field: str, value: Any) -> Any:
        if isinstance(value, dict):
            kept = (key for key in value if field != "posted" or key not in goals)
            return {key: without(key, value[key]) for key in kept}
        if not isinstance(value, list):
            return value
        if field in ("undo", "redo"):  # an earlier step may rest on the one that names them
            return [] if any(text in keys or text in goals for text in texts_in(value)) else value
        gone = keys if field in _CITING else goals
        return [without("", each) for each in value if not any(n in gone for n in _names(each))]

    for owner, fields in (
        (GoalsRow, ("graph", "posted")),
        (ExperienceRow, ("goals", "related")),
        (SleepRow, ("changes", "before", "after")),
        (GoalEditsRow, ("undo", "redo")),
    ):
        for field in fields:
            query = select(owner.id, raw(getattr(owner, field))).filter_by(project_id=project_id)
            for row_id, text in session.exec(query).all():
                if (new := without(field, old := json.loads(text))) != old:
                    values = {field: sa.literal(to_json(new).decode(), sa.Text)}
                    session.exec(sa.update(owner).filter_by(id=row_id).values(values))
    # A new revision makes a sleep that is under way begin again.
    changed = {"revision": col(GoalsRow.revision) + 1} | ({"briefing": ""} if goals else {})
    session.exec(sa.update(GoalsRow).filter_by(project_id=project_id).values(changed))


def _names(item: Any) -> list[str]:
    if isinstance(item, dict):
        return [item[key] for key in _NAMING if isinstance(item.get(key), str)]
    return [item] if isinstance(item, str) else []
