"""What a person says about their logs, and what the readers say back."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from cairn.errors import CairnError
from cairn.text import listed, slug
from cairn.values import Value

_MOST_NOTES = 50


class Column(StrEnum):
    """What a table's column can mean."""

    CASE = "case"
    ACTIVITY = "activity"
    TIME = "time"
    OUTCOME = "outcome"
    SPEAKER = "speaker"
    TEXT = "text"
    DATE = "date"
    ORDER = "order"
    LIFECYCLE = "lifecycle"
    STATUS = "status"
    ARGUMENTS = "arguments"
    RESULT = "result"
    TASK = "task"
    TASK_ID = "task_id"
    TASK_TYPE = "task_type"
    MODEL = "model"
    SPLIT = "split"


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


class ImportOptions(Value):
    """In logs that are no tables, the outcome's "column" is a field, an attribute or a score."""

    columns: dict[Column, str] = {}  # noqa: RUF012 (pydantic copies it); "" means there is none
    dates: DateOrder | None = None
    success: tuple[str, ...] = ()  # outcomes, in the log's own words
    failure: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()  # the speakers of a transcript who are the agent
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()  # fields that the project has dropped so far
    with_deleted: bool = False  # brings back the runs that were deleted by a search


def chosen_columns(
    named: Mapping[Column, str | None], pairs: Iterable[str] = ()
) -> dict[Column, str]:
    """From those that are given by name, and from pairs such as "task_type=Queue"."""
    columns = {column: name for column, name in named.items() if name is not None}
    for pair in pairs:
        meaning, equals, name = pair.partition("=")
        if not equals or slug(meaning) not in list(Column):
            raise CairnError(
                f"“{pair}” does not say what a column means. Write MEANING=COLUMN, "
                f"where the meaning is {listed(Column, 'or')}."
            )
        columns[Column(slug(meaning))] = name.strip()
    return columns


class QuestionError(CairnError):
    """The file can be read in more than one way, and only its owner knows which is right."""


@dataclass
class Scale:
    """The numbers that one file gives as outcomes. Among stars or points, a 1 is no success."""

    is_other: bool = False  # than from 0 to 1, so that no number is read as a score
    is_fixed: bool = False  # by the format, so that a lone number above 1 is a slip
    numbers: int = 0
    taken: int = 0  # as scores, with no word from the file's owner
    above_one: Counter[float] = field(default_factory=Counter)

    def add(self, number: float) -> None:
        self.numbers += 1
        if number > 1:
            self.above_one[number] += 1
        else:
            self.taken += not self.is_other

    @property
    def was_misread(self) -> bool:
        above = self.above_one.total()
        is_usual = len(self.above_one) > 2 or 5 * above >= self.numbers
        return bool(self.taken) and above > self.is_fixed and is_usual


@dataclass
class ImportContext:
    """Filled in as files are read, so that a page can offer the choices that apply."""

    choices: ImportOptions = field(default_factory=ImportOptions)
    formats: dict[str, None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    header: list[str] = field(default_factory=list)  # of the last table
    columns: dict[Column, str] = field(default_factory=dict)
    outcome_names: dict[str, None] = field(default_factory=dict)  # such as a trace's scores
    outcome_words: dict[str, None] = field(default_factory=dict)  # that Cairn does not know
    speakers: list[str] = field(default_factory=list)  # whose side Cairn does not know
    has_unclear_dates: bool = False
    scale: Scale = field(default_factory=Scale)  # of the last file

    def note(self, text: str) -> None:
        if text not in self.notes and len(self.notes) < _MOST_NOTES:
            self.notes.append(text)
