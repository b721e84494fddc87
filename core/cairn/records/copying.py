"""Makes a record of a row."""

from dataclasses import fields
from typing import Any, TypeVar

Record = TypeVar("Record")


def record_of(kind: type[Record], row: object, **given: Any) -> Record:
    """The fields that are not given are the row's of the same name."""
    shape: Any = kind
    copied = {f.name: getattr(row, f.name) for f in fields(shape) if f.name not in given}
    return kind(**copied, **given)
