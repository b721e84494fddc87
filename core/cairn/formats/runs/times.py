"""Times as tables spell them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from dateutil import parser

from cairn.formats.runs.import_context import DateOrder

# dateutil reads only the day: it takes GMT+1 as west of Greenwich, and refuses 24:00 and 14.30.
_CLOCK = re.compile(
    r"(?:^|[ T,:]+|\s+at\s+)(\d{1,2})[:.](\d\d)(?:[:.](\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?"
    r"\s*(?:Z|UTC|GMT)?\s*(?:([+-])(\d\d):?(\d\d)?)?$",
    re.IGNORECASE,
)
_YEAR_LAST = re.compile(r"(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?!\d)")
_NUMBER = re.compile(r"\d+([.,]\d+)?(e\+?\d+)?", re.IGNORECASE)
_COMPACT = re.compile(r"(19|20)\d\d[01]\d[0-3]\d")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EXCEL_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_EXCEL_DAYS = (30_000, 60_000)  # 1982 to 2064
_LONGEST = 60


def possible_orders(texts: Iterable[str]) -> list[DateOrder]:
    """The ways to read a column's dates. There are two only if they disagree on some date."""
    dates = [match for text in texts if (match := _YEAR_LAST.match(text))]
    if any(int(date[1]) > 12 for date in dates):
        return [DateOrder.DAY_FIRST]
    if any(int(date[3]) > 12 for date in dates):
        return [DateOrder.MONTH_FIRST]
    # No country puts the month first with full stops.
    differ = any(date[2] != "." and int(date[1]) != int(date[3]) for date in dates)
    return list(DateOrder) if differ else [DateOrder.DAY_FIRST]


def read_time(text: str, order: DateOrder = DateOrder.DAY_FIRST) -> datetime:
    """With no zone it is UTC. A clock time or a small count falls in 1970: see `is_dated`."""
    try:
        if _NUMBER.fullmatch(text) and not _COMPACT.fullmatch(text):
            return _counted(float(text.replace(",", ".")))
        try:
            time = datetime.fromisoformat(text)
        except ValueError:
            time = _spelled(text[:_LONGEST], order)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"“{text[:_LONGEST]}” is no time; write it as 2025-03-04 14:30") from error


def is_dated(time: datetime) -> bool:
    return time.year > _EXCEL_EPOCH.year and time.year != _EPOCH.year


def _counted(number: float) -> datetime:
    if _EXCEL_DAYS[0] < number < _EXCEL_DAYS[1]:
        return _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400, 3))
    while 1e11 < number < 1e20:  # milliseconds, microseconds or nanoseconds
        number /= 1000
    return _EPOCH + timedelta(seconds=number)


def _spelled(text: str, order: DateOrder) -> datetime:
    clock = _CLOCK.search(text) if not _YEAR_LAST.fullmatch(text) else None
    if clock is None:
        return _day(text, order)
    hour, minute, second, half, sign, zone_hours, zone_minutes = clock.groups("")
    if int(hour) > 24 or int(minute) > 59:
        raise ValueError(text)
    hours = int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour)
    zone = timedelta(hours=int(zone_hours or 0), minutes=int(zone_minutes or 0))
    since = timedelta(
        hours=hours, minutes=int(minute), seconds=float(second.replace(",", ".") or 0)
    )
    day = _day(text[: clock.start()], order) if clock.start() else _EPOCH
    return day + since + (zone if sign == "-" else -zone)


class _Calendar(parser.parserinfo):  # type: ignore[misc]
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """The same century in whichever year the log is read."""
        return year if year > 99 else year + (2000 if year < 70 else 1900)


_CALENDAR = _Calendar()
_DAYS = parser.parser(_CALENDAR)


@lru_cache(maxsize=4_096)  # a log has many events a day
def _day(text: str, order: DateOrder) -> datetime:
    numbers = re.findall(r"\d+", text)
    names = [word[:3] for word in re.findall(r"[a-z]+", text.lower()) if _CALENDAR.month(word[:3])]
    parts = [*names[:1], *numbers]
    if len(parts) != 3:  # dateutil would make up the rest
        raise ValueError(text)
    is_year_first = len(parts[0]) == 4
    is_day_first = order is DateOrder.DAY_FIRST and not (names or is_year_first)
    day: datetime = _DAYS.parse("/".join(parts), default=_EPOCH, dayfirst=is_day_first)
    # Where a number does not fit its place, dateutil swaps it with another.
    year = sorted(numbers, key=lambda number: len(number) > 2)[-1]
    month = _CALENDAR.month(names[0]) if names else int(parts[is_day_first or is_year_first])
    if (day.year, day.month) != (_CALENDAR.convertyear(int(year)), month):
        raise ValueError(text)
    return day
