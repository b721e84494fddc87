"""The errors that every front door shows to people as they are."""

from pydantic import ValidationError


class CairnError(Exception):
    """A refusal. Its message names the cause and, where there is one, the next step."""


class OutageError(CairnError):
    """The database is down, busy or full. The same request can work later."""


def explain_invalid(error: ValidationError) -> str:
    """The first thing wrong with a value, with its place counted from one."""
    first = error.errors()[0]
    place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
    if first["type"] == "missing":
        return f"“{place}” is missing"
    problem = first["msg"].removeprefix("Value error, ").replace("Input should", "should")
    if isinstance(first["input"], str | int | float):
        problem += f", not {str(first['input'])[:60]!r}"
    return f"{place}: {problem}" if place else problem
