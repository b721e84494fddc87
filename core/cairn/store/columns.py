"""What all tables share."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter
from sqlmodel import Field, SQLModel

# Named constraints can be altered by later migrations, on SQLite too.
SQLModel.metadata.naming_convention = {
    "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    "fk": "fk_%(table_name)s_%(column_0_N_name)s",
    "pk": "pk_%(table_name)s",
}


class JsonValue(sa.TypeDecorator[Any]):
    """Stores a typed value as JSON text. Replace the value to change it; never mutate it."""

    impl = sa.Text
    cache_ok = True

    def __init__(self, annotation: Any) -> None:
        super().__init__()
        self.annotation = annotation
        self._adapter = TypeAdapter(annotation)

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> str | None:
        return None if value is None else self._adapter.dump_json(value).decode()

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Any:
        return None if value is None else self._adapter.validate_json(value)


def json_field(annotation: Any, **options: Any) -> Any:
    column: Any = JsonValue(annotation)
    return Field(sa_type=column, **options)


def enum_field(kind: type[StrEnum], **options: Any) -> Any:
    """Plain text in the database, so that a new member needs no migration."""
    column: Any = sa.Enum(
        kind, native_enum=False, length=32, values_callable=lambda members: list(map(str, members))
    )
    return Field(sa_type=column, **options)


def now() -> datetime:
    return datetime.now(UTC)


def is_id(number: int) -> bool:
    """Whether a row could have it. A query for a larger one is an error, not an empty answer."""
    return 0 < number < 2**31


class Row(SQLModel):
    id: int = Field(default=None, primary_key=True)
    created_at: datetime = Field(default_factory=now)


class ProjectPart(Row):
    project_id: int = Field(foreign_key="project.id", index=True)
