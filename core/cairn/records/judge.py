"""A project's model judge, and what it has done."""

from dataclasses import dataclass

from pydantic import Field

from cairn.runs.agreement import Agreement
from cairn.text import count
from cairn.values import Value


class JudgeSettings(Value, str_strip_whitespace=True):
    rubric: str = Field(default="", max_length=10_000)
    calls_a_day: int = Field(default=200, ge=0, le=1_000_000)
    wait_minutes: int = Field(default=60, ge=0, le=100_000)  # for a run to end, or get an outcome


@dataclass(frozen=True, kw_only=True)
class JudgeState:
    settings: JudgeSettings
    model: str | None
    agreement: Agreement
    counts: bool
    calls_today: int
    labelled: int  # runs whose score is the judge's
    problem: str  # of the last call

    @property
    def trouble(self) -> str:
        """Why a judge that counts scores no more runs."""
        if not self.counts:
            return ""
        if not self.model:
            return "It has no model."
        if not self.settings.calls_a_day:
            return "Its budget is 0."
        return self.agreement.objection or self.problem


@dataclass
class JudgeReport:
    judged: int = 0
    unclear: int = 0
    failed_calls: int = 0
    stopped_because: str = ""

    def __str__(self) -> str:
        parts = [
            f"Judged {count(self.judged, 'run')}.",
            f"It was unclear about {self.unclear:,}." * bool(self.unclear),
            f"{count(self.failed_calls, 'call')} gave no verdict." * bool(self.failed_calls),
            self.stopped_because,
        ]
        return " ".join(filter(None, parts))
