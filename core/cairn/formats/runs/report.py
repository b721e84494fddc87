"""What run readers give besides runs."""

from collections.abc import Callable

from pydantic import ValidationError

from cairn.errors import explain_invalid
from cairn.runs.model import Run
from cairn.values import Value


class Skipped(Value):
    where: str
    why: str


def run_or_skip(where: str, read: Callable[[], Run]) -> Run | Skipped:
    """One bad record costs only itself. Readers raise `ValueError` with the reason."""
    try:
        return read()
    except ValidationError as error:
        return Skipped(where=where, why=explain_invalid(error))
    except ValueError as error:
        return Skipped(where=where, why=str(error))
