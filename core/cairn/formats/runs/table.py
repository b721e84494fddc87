"""Event tables and chat transcripts, as CSV or Excel: one row an event or a message."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Any

from cairn.formats.files import File
from cairn.formats.runs import cairn_jsonl
from cairn.formats.runs.columns import Places, end_time_place, find_places, tables_with
from cairn.formats.runs.dropping import with_unstored
from cairn.formats.runs.events import Event, is_lifecycle, steps_of
from cairn.formats.runs.failures import is_failure
from cairn.formats.runs.import_context import Column, DateOrder, ImportContext, QuestionError
from cairn.formats.runs.report import Skipped, run_or_skip
from cairn.formats.runs.scores import plain_score, read_score
from cairn.formats.runs.speakers import find_sides
from cairn.formats.runs.times import is_dated, possible_orders, read_time
from cairn.formats.runs.transcript import parsed_arguments
from cairn.formats.tables import TableRow
from cairn.runs.model import Run
from cairn.text import shorten, slug

MAX_MEGABYTES = 200  # a case's rows can be anywhere, so the table is held in memory
_NEEDED = (
    "Say which one names the case (--case) and which the activity (--activity) or, "
    "in a chat transcript, the speaker (--speaker) and the text (--text)."
)
_UNSEEN = re.compile(r"\x1b\[[\d;]*m|\x00")  # a terminal's colours, and padding
_FACTS = (Column.TASK, Column.TASK_ID, Column.TASK_TYPE, Column.MODEL, Column.SPLIT)


def read(file: File, context: ImportContext) -> Iterator[Run | Skipped]:
    file.require_size(MAX_MEGABYTES)

    def is_header(cells: list[str]) -> bool:
        return _is_enough(find_places(cells, context.choices.columns))

    for table, header, places in tables_with(file, context, is_header, _NEEDED):
        name = f"{file.name}, sheet {table.sheet}" if table.sheet else file.name
        rows = [row for row in table.rows if row.cells != header]
        yield from _Sheet(name, header, places, rows, context).runs()


def _is_enough(places: Places) -> bool:
    return {Column.CASE, Column.ACTIVITY} <= {*places} or {Column.SPEAKER, Column.TEXT} <= {*places}


class _Sheet:
    def __init__(
        self,
        name: str,
        header: list[str],
        places: Places,
        rows: list[TableRow],
        context: ImportContext,
    ) -> None:
        self._name, self._places, self._rows, self._context = name, places, rows, context
        self._header = header
        self._cases: dict[str, list[TableRow]] = defaultdict(list)
        self._skipped: list[Skipped] = []
        self._tell_numbers_from_names(header)
        for row in rows:
            self._sort_in(row)
        self._tell_by_values(header)
        context.columns = {column: header[at] for column, at in places.items()}
        context.formats["event table" if Column.ACTIVITY in places else "chat transcript"] = None
        self._note_doubtful_activity(header)
        self._others = {at: n for at, n in enumerate(header) if n and at not in places.values()}
        self._end = end_time_place(header) if Column.TIME in places else None
        self._orders = possible_orders(map(self._when, rows))
        context.has_unclear_dates |= len(self._orders) > 1
        if context.choices.dates:
            self._orders = [context.choices.dates]
        chats = [
            {self._cell(row, Column.SPEAKER) for row in each if self._cell(row, Column.TEXT)} - {""}
            for each in self._cases.values()
        ]
        self._sides = find_sides(name, chats, context)

    def runs(self) -> Iterator[Run | Skipped]:
        yield from self._skipped
        for case, rows in self._cases.items():
            where = f"{self._name}, case {shorten(case, 40)}" if case else self._name
            yield run_or_skip(where, partial(self._run, case, rows))

    def _cell(self, row: TableRow, column: Column) -> str:
        return row[self._places[column]] if column in self._places else ""

    def _tell_numbers_from_names(self, header: list[str]) -> None:
        """A column called "step" may count the steps rather than name them."""
        places = self._places
        if Column.ACTIVITY in places and Column.ACTIVITY not in self._context.choices.columns:
            is_step = slug(header[places[Column.ACTIVITY]]) == "step"
            if is_step and all(self._cell(row, Column.ACTIVITY).isdecimal() for row in self._rows):
                places[Column.ORDER] = places.pop(Column.ACTIVITY)
                if not _is_enough(places):
                    raise QuestionError(f"{self._name} only numbers its steps. {_NEEDED}")

    def _note_doubtful_activity(self, header: list[str]) -> None:
        """Process logs call a step a task, and agents' logs call the whole request one."""
        at = self._places.get(Column.ACTIVITY)
        is_guess = Column.ACTIVITY not in self._context.choices.columns
        if at is not None and is_guess and slug(header[at]) == "task":
            self._context.note(
                f"{self._name}: the column “{header[at]}” was taken to name the steps. "
                "If another does, say which (--activity)."
            )

    def _sort_in(self, row: TableRow) -> None:
        case, where = self._cell(row, Column.CASE), f"{self._name}, row {row.number}"
        if not case and Column.CASE in self._places:
            self._skipped.append(Skipped(where=where, why="it names no case"))
        elif any(self._cell(row, c) for c in (Column.ACTIVITY, Column.TEXT, Column.OUTCOME)):
            self._cases[case].append(row)
        else:
            self._skipped.append(Skipped(where=where, why="it has no activity or text"))

    def _tell_by_values(self, header: list[str]) -> None:
        """Finds the lifecycle under any name, and a result or status that is the whole case's."""
        places, chosen = self._places, self._context.choices.columns
        for at in range(len(header)) if Column.LIFECYCLE not in places | chosen else ():
            is_free = at not in places.values() or at == places.get(Column.STATUS)
            if is_free and is_lifecycle(row[at] for row in self._rows):
                places[Column.LIFECYCLE] = at
        for column in (Column.RESULT, Column.STATUS):
            if Column.OUTCOME not in places | chosen and column not in chosen:
                said = [
                    {self._cell(r, column) for r in rows} - {""} for rows in self._cases.values()
                ]
                scores = {plain_score(value) for values in said for value in values}
                if scores == {0, 1} and all(len(values) < 2 for values in said):
                    places[Column.OUTCOME] = places.pop(column)

    def _when(self, row: TableRow) -> str:
        date, time = self._cell(row, Column.DATE), self._cell(row, Column.TIME)
        time = time or ("" if self._end is None else row[self._end])
        is_clock = ":" in time[:3]
        return f"{date.removesuffix(' 00:00:00')} {time}".strip() if is_clock else time or date

    def _has_only_end(self, row: TableRow) -> bool:
        """Then it began before a row that starts at that time."""
        return self._end is not None and bool(row[self._end]) and not self._cell(row, Column.TIME)

    def _in_order(
        self, rows: list[TableRow], order: DateOrder
    ) -> tuple[list[TableRow], datetime | None]:
        """By time, then by number, then as listed. A row with no time follows the one above."""
        with suppress(ValueError):
            rows = sorted(rows, key=lambda row: float(self._cell(row, Column.ORDER)))
        times: list[datetime | None] = []
        for row in rows:
            try:
                above = times[-1] if times else None
                times.append(read_time(text, order) if (text := self._when(row)) else above)
            except ValueError as error:
                raise ValueError(f"in row {row.number}, {error}") from error
        if (first := next(filter(None, times), None)) is None:
            return rows, None
        timed = sorted(
            zip((time or first for time in times), rows, strict=True),
            key=lambda pair: (pair[0], not self._has_only_end(pair[1])),
        )
        return [row for _, row in timed], timed[0][0] if is_dated(timed[0][0]) else None

    def _run(self, case: str, unordered: list[TableRow]) -> Run:
        (rows, time), *others = (self._in_order(unordered, order) for order in self._orders)
        for other_rows, other_time in others:
            if other_rows != rows:
                row = next(a for a, b in zip(rows, other_rows, strict=True) if a is not b)
                raise QuestionError(
                    f"{self._name}, row {row.number}: “{self._when(row)}” can be read day first "
                    "or month first, and that decides the order of the steps. "
                    "Say which (--dates day-first or --dates month-first)."
                )
            if other_time != time:
                time = None
                self._context.note(
                    f"{self._name}: the dates can be read day first or month first. The order of "
                    "the steps is the same, but runs have no time unless you say which (--dates)."
                )
        facts = {str(c): next(filter(None, (self._cell(r, c) for r in rows)), "") for c in _FACTS}
        steps = list(steps_of(filter(None, map(self._event, rows))))
        if not steps:  # such as a row of totals
            raise ValueError("it has no activity or text")
        asked = next((step for step in steps if step.actor == "user" and not step.tool), None)
        if asked and not facts["task"]:
            facts["task"] = asked.text
            steps.remove(asked)
        whole = {"id": case, "steps": steps, "time": time, "score": self._score(rows)}
        run = cairn_jsonl.read(facts | whole)
        if not self._context.choices.drop:
            return run
        return with_unstored(run, (dict(zip(self._header, r.cells, strict=False)) for r in rows))

    def _event(self, row: TableRow) -> Event | None:
        cell = partial(self._cell, row)
        side = self._sides.get(cell(Column.SPEAKER), "agent")
        step: dict[str, Any] = {"actor": side, "text": cell(Column.TEXT)}
        if not cell(Column.ACTIVITY):
            return Event(step) if step["text"] and side != "system" else None
        others = {name: row[at] for at, name in self._others.items() if row[at]}
        return Event(
            step
            | {
                "tool": " ".join(_UNSEEN.sub("", cell(Column.ACTIVITY)).split()),
                "arguments": parsed_arguments(cell(Column.ARGUMENTS)) or others or None,
                "result": cell(Column.RESULT),
                "ok": plain_score(cell(Column.STATUS)) != 0 and not is_failure(cell(Column.RESULT)),
            },
            cell(Column.LIFECYCLE),
        )

    def _score(self, rows: list[TableRow]) -> float | None:
        said = dict.fromkeys(self._cell(row, Column.OUTCOME) for row in rows)
        scores = {read_score(value, self._context) for value in said} - {None}
        if len(scores) > 1:
            self._context.note(
                f"{self._name}: where the rows of a case disagree on its outcome, it is unknown."
            )
        return scores.pop() if len(scores) == 1 else None
