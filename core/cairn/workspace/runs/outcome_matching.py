"""Finds the runs that the rows of an outcomes file mean."""

from collections import defaultdict
from collections.abc import Sequence

from cairn.errors import CairnError
from cairn.formats.runs.outcome_file import Key, ListedOutcome
from cairn.formats.runs.report import Skipped
from cairn.store import run_search
from cairn.store.database import Session
from cairn.store.outcome_changes import ScoreChange
from cairn.store.run_search import Scored
from cairn.text import listed, shorten


def match_outcomes(
    session: Session, project_id: int, rows: Sequence[ListedOutcome]
) -> tuple[dict[int, ScoreChange], list[Skipped]]:
    """The changes by run number, and the rows that mean no single run or task."""
    index = _Index(session, project_id, rows)
    given: dict[int, tuple[ListedOutcome, Scored]] = {}
    skipped = []
    # A run's own outcome has the last word over that of its task.
    for row in sorted(rows, key=lambda row: row.key is not Key.TASK_ID):
        found = index.runs_of(row)
        if not found or (len(found) > 1 and row.key is not Key.TASK_ID):
            skipped.append(Skipped(where=row.where, why=index.why_not(row, found)))
            continue
        for run in found:
            first, _ = given.get(run.number, (row, run))
            if first.score != row.score and (first.key is Key.TASK_ID) == (row.key is Key.TASK_ID):
                raise CairnError(
                    f"{row.where} gives “{shorten(row.name, 60)}” a second, different outcome. "
                    "Keep one of the two."
                )
            given[run.number] = row, run
    changes = {number: ScoreChange(run.score, row.score) for number, (row, run) in given.items()}
    return {number: each for number, each in changes.items() if each.old != each.new}, skipped


class _Index:
    def __init__(self, session: Session, project_id: int, rows: Sequence[ListedOutcome]) -> None:
        self._by_id: dict[str | None, list[Scored]] = defaultdict(list)
        self._by_task: dict[str | None, list[Scored]] = defaultdict(list)
        ids = {row.name for row in rows if row.key in (Key.ID, Key.ID_OR_NUMBER)}
        tasks = {row.name for row in rows if row.key is Key.TASK_ID}
        for run in run_search.scored(session, project_id, "id", ids):
            self._by_id[run.id].append(run)
        for run in run_search.scored(session, project_id, "task_id", tasks):
            self._by_task[run.task_id].append(run)
        numbered = run_search.scored(session, project_id, "number", {r.number or 0 for r in rows})
        self._by_number: dict[int | None, Scored] = {run.number: run for run in numbered}
        # In a file of ids, one that is unknown must not pass for another run's number.
        self._lists_ids = bool(self._by_id)

    def runs_of(self, row: ListedOutcome) -> list[Scored]:
        if row.key is Key.TASK_ID:
            return self._by_task.get(row.name, [])
        numbered = [run] if (run := self._by_number.get(row.number)) else []
        if row.key is Key.NUMBER:
            return numbered
        if not self._lists_ids:
            return [run for run in numbered if row.key is Key.ID_OR_NUMBER or run.id is None]
        named = self._by_id.get(row.name, [])
        if row.key is Key.ID_OR_NUMBER and row.name.isdecimal() and numbered not in ([], named):
            raise CairnError(
                f"{row.where}: “{row.name}” could be an id from your logs, or the number that "
                "Cairn shows. Call the column “id” or “run number”."
            )
        return named

    def why_not(self, row: ListedOutcome, found: Sequence[Scored]) -> str:
        name = shorten(row.name, 60)
        if found:
            numbers = listed(str(run.number) for run in found[:5])
            return f"runs {numbers} share the id “{name}”; give the one you mean by “run number”"
        if row.key is Key.ID and row.number in self._by_number and not self._lists_ids:
            return f"no run has the id “{name}”; if it is a number, call the column “run number”"
        kinds = {Key.ID: "id", Key.TASK_ID: "task id", Key.NUMBER: "number"}
        either = "id" if self._lists_ids else "id or number"
        return f"no run has the {kinds.get(row.key, either)} “{name}”"
