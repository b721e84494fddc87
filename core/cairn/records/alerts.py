"""What real runs show, and what in them needs attention."""

from dataclasses import dataclass
from enum import StrEnum

from cairn.runs.rates import Rate


class AlertKind(StrEnum):
    SUCCESS = "success_dropped"
    FAILED_CALLS = "failed_calls_surged"
    ADVICE = "advice_missing"

    @property
    def heading(self) -> str:
        return _HEADINGS[self]


_HEADINGS = {
    AlertKind.SUCCESS: "Success has dropped",
    AlertKind.FAILED_CALLS: "Failed calls have surged",
    AlertKind.ADVICE: "Advice no longer reaches the agent",
}


@dataclass(frozen=True)
class Alert:
    """It holds only numbers and fixed words, so it may leave Cairn."""

    kind: AlertKind
    sentence: str
    earlier: Rate
    recent: Rate
    version: int | None = None  # the number of the live one, unless it is about advice
    roll_back_to: int | None = None  # one that was live, and did clearly better


@dataclass(frozen=True)
class VersionOutcomes:
    version: int | None  # its number; None for the runs that no version guided
    is_live: bool
    success: Rate
    unknown: int
    model_labelled: int

    @property
    def name(self) -> str:
        return f"Version {self.version}{' (live)' * self.is_live}" if self.version else "No version"
