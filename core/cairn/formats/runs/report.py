"""What run readers give besides runs."""

from collections.abc import Callable
from typing import TypeVar

from pydantic import ValidationError

from cairn.errors import explain_invalid
from cairn.runs.model import MAX_STEPS
from cairn.values import Value

Read = TypeVar("Read")
MAX_NESTING = 200  # of JSON and XML; the JSON parser's own limit
TOO_MANY_STEPS = f"it has more than the limit of {MAX_STEPS:,} steps a run; split it"


class Skipped(Value):
    where: str
    why: str


def run_or_skip(where: str, read: Callable[[], Read]) -> Read | Skipped:
    """One bad record costs only itself. Readers raise `ValueError` with the reason."""
    try:
        return read()
    except ValidationError as error:
        is_long = error.errors()[0]["type"] == "too_long"
        return Skipped(where=where, why=TOO_MANY_STEPS if is_long else explain_invalid(error))
    except ValueError as error:
        return Skipped(where=where, why=str(error))
