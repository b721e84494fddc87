"""Where rows cite others with no foreign key. An import that moves ids must fix these too."""

from collections.abc import Callable
from typing import Any

from pydantic_core import from_json, to_json

from cairn.store import goals


def id_fixers(shifts: dict[str, int], salt: str) -> dict[str, dict[str, Callable[[Any], Any]]]:
    """By table and column. `shifts` is what was added to the ids of each table."""

    def listed(table: str) -> Callable[[str], str]:
        return lambda text: to_json([n + shifts[table] for n in from_json(text)]).decode()

    def salted(name: str) -> str:
        """A name for a piece of work must be its own, even beside the project that was copied."""
        return f"{name}-{salt}"

    def run_key(key: str) -> str:
        return goals.run_key(number + shifts["run"]) if (number := goals.run_number(key)) else key

    def run_keys(text: str) -> str:
        return to_json([*map(run_key, from_json(text))]).decode()

    def evidence(text: str) -> str:
        return to_json(_with_evidence(from_json(text), run_key)).decode()

    def scope(text: str) -> str:
        """Such as "comparison-3", or "proposal-5-2" with the validation before it."""
        kind, *ids = text.split("-")
        if kind not in ("comparison", "proposal"):
            return salted(text)
        tables = zip(map(int, ids), (kind, "validation"), strict=False)
        return "-".join([kind, *(str(n and n + shifts[table]) for n, table in tables)])

    def briefs(text: str) -> str:
        snapshot = from_json(text)
        for brief in snapshot.get("briefs", ()):
            brief["number"] = brief.get("number") and brief["number"] + shifts["run"]
        return to_json(snapshot).decode()

    return {
        "proposal": {
            "runs": listed("run"),
            "combines": listed("proposal"),
            "replaced_by_id": lambda number: number + shifts["proposal"],
        },
        "evolution": {"job_id": salted},
        "judge": {"after_run": lambda number: number + shifts["run"]},
        "attempt": {"scope": scope},
        "snapshot": {"content": briefs},
        "goals": {"graph": evidence},
        "goal_edits": {"undo": evidence, "redo": evidence},
        "experience": {
            "key": run_key,
            "related": run_keys,
            "run_number": lambda number: number + shifts["run"],
        },
    }


def _with_evidence(value: Any, fix: Callable[[str], str]) -> Any:
    """Fixes evidence and related experiences, however deep. A goal's id may look like a run's."""
    if isinstance(value, list):
        return [_with_evidence(each, fix) for each in value]
    if not isinstance(value, dict):
        return value
    for name in ("evidence", "related"):
        if isinstance(value.get(name), list):
            return value | {name: [*map(fix, value[name])]}
    return {name: _with_evidence(each, fix) for name, each in value.items()}
