"""Finds and rewrites text in whatever tables a project has, besides its runs and snapshots.

The tables are read as the database has them, so this serves a backup of an older schema too.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic_core import to_json
from sqlmodel import Session

from cairn.store import schema
from cairn.store.run_search import might_hold

_OTHER_TABLES = (
    "project",
    "run",
    "snapshot",
    "task",
    "task_text",
    "deleted_run",
    "trace",
    "tool",
    "tally",
    "assignment",
    "member",
    "token",
    "turn",
    "request_count",
)
_PEOPLE = ("author", "person", "writers")  # the team's names, not customers'
_PLACES = {
    "version": "version {number}",
    "proposal": "proposal {id}",
    "validation": "proposal {proposal_id}",
    "rejection": "proposal {proposal_id}",
    "history": "the history",
    "draft": "the draft of {person}",
    "evolution": "evolution {id}",
    "experiment": "experiment {id}",
    "attempt": "the record of the agent's attempts",
    "agent_task": "the agent's tasks",
    "agent_setup": "the agent's settings",
    "judge": "the judge's rubric",
    "goals": "the goals",
    "goal_edits": "the goal edits that {person} can undo",
    "sleep": "the record of the goals' sleeps",
    "mood": "the record of the goals' moods",
    "experience": "the experience “{key}”",
}


class Text(NamedTuple):
    table: str
    field: str  # its column or, within JSON, its key
    text: str


def _changed(table: str, field: str, value: Any, change: Callable[[Text], str]) -> Any:
    if isinstance(value, dict):
        return {key: _changed(table, key, each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [_changed(table, field, each, change) for each in value]
    return change(Text(table, field, value)) if isinstance(value, str) else value


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from texts_in(each)
    elif isinstance(value, str):
        yield value


class MentionSearch:
    """Reads only the rows that may hold `about` or, if that is None, a quotation."""

    def __init__(self, session: Session, project_id: int) -> None:
        self._connection, self._project_id = session.connection(), project_id
        self._tables = [
            table
            for table in schema.tables(self._connection)
            if table.name not in _OTHER_TABLES and "project_id" in table.c
        ]

    def find(self, about: str | None, is_meant: Callable[[str], bool]) -> list[str]:
        """The places, in a reader's words, with a string that is meant."""
        places = (
            _PLACES.get(table.name, f"the table “{table.name}”").format_map(row)
            for table, row, contents in self._rows(about)
            if any(map(is_meant, texts_in(contents)))
        )
        return list(dict.fromkeys(places))

    def rewrite(self, about: str | None, change: Callable[[Text], str]) -> None:
        for table, row, contents in self._rows(about):
            new = _changed(table.name, "", contents, change)
            if values := {
                name: value if isinstance(value, str) else to_json(value).decode()
                for name, value in new.items()
                if value != contents[name]
            }:
                same = [column == row[column.name] for column in table.primary_key]
                self._connection.execute(table.update().where(*same).values(values))

    def _rows(self, about: str | None) -> Iterator[tuple[sa.Table, Any, dict[str, Any]]]:
        for table in self._tables:
            columns = [
                c for c in table.c if isinstance(c.type, sa.String) and c.name not in _PEOPLE
            ]
            if not columns:
                continue
            own = table.c.project_id == self._project_id
            quoting = sa.or_(*(column.contains("“") for column in columns))
            likely = [quoting] if about is None else might_hold(columns, about)
            keys = sa.select(*table.primary_key).where(own, *likely)
            for key in self._connection.execute(keys.order_by(*table.primary_key)).all():
                same = [column == part for column, part in zip(table.primary_key, key, strict=True)]
                row = self._connection.execute(table.select().where(*same)).mappings().one()
                yield table, row, {c.name: _content(c, row[c.name]) for c in columns}


def _content(column: sa.Column[Any], text: str | None) -> Any:
    """Columns of the type Text hold JSON."""
    if text and isinstance(column.type, sa.Text) and text[0] in "[{":
        with suppress(ValueError):
            return json.loads(text)
    return text
