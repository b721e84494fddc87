"""How long an experiment will take, at the project's own rate of runs."""

from dataclasses import dataclass
from datetime import timedelta
from math import ceil
from statistics import fmean
from typing import Any

from pydantic import ValidationError

from cairn.errors import CairnError, explain_invalid
from cairn.gate.randomized import runs_needed
from cairn.gate.statistics import POWER
from cairn.records.experiments import MOST_RUNS, Limits
from cairn.store import assignments, experiments
from cairn.store.columns import now
from cairn.text import count
from cairn.workspace.project import Project

_RECENT, _MOST_READ = timedelta(days=14), 5_000
_DAY = timedelta(days=1)
_FEWEST_SCORED = 0.05  # share of runs


@dataclass(frozen=True)
class Traffic:
    usual_score: float
    scored_share: float
    runs_a_day: float  # that an experiment would get; 0 if none came lately


@dataclass(frozen=True)
class Forecast:
    traffic: Traffic
    share: float

    def runs(self, gain: float, power: float = 0.5) -> int:
        scored = runs_needed(gain, self.share, self.traffic.usual_score, power)
        return int(float(f"{scored / self.traffic.scored_share:.2g}"))

    def days(self, gain: float) -> int | None:
        rate = self.traffic.runs_a_day
        return ceil(self.runs(gain) / rate) if rate else None

    @property
    def max_runs(self) -> int:
        return min(MOST_RUNS, self.runs(0.05, POWER))

    def __str__(self) -> str:
        def time(gain: float) -> str:
            days = self.days(gain)
            return count(self.runs(gain), "run") + (f" ({count(days, 'day')})" if days else "")

        rate = self.traffic.runs_a_day
        pace = (
            f"That is at this project's {rate:,.{1 if rate < 10 else 0}f} runs a day."
            if rate
            else "No run came in the last 14 days, so Cairn cannot say how many days that is."
        )
        return (
            f"A gain of 10 points typically shows after {time(0.1)}, and one of 5 after "
            f"{time(0.05)}. A loss of 20 is stopped after {time(-0.2)}. {pace}"
        )


def traffic(project: Project) -> Traffic:
    with project.read() as session:
        latest = assignments.recent_traffic(session, project.id, _MOST_READ)
        control = experiments.control_group(session, project.id)
    moment = now()
    recent = [(time, score) for time, score in latest if time and moment - _RECENT < time]
    scores = [score for _, score in latest if score is not None]
    # The last day's outcomes may still be on their way.
    settled = [score is not None for time, score in recent if moment - time > _DAY]
    span = max([_DAY, *(moment - time for time, _ in recent)])
    return Traffic(
        usual_score=fmean([*scores[:300], *[0.5] * 10]),
        scored_share=max(_FEWEST_SCORED, fmean(settled)) if any(settled) else 1,
        runs_a_day=len(recent) / (span / _DAY) * (1 - (control.share if control else 0)),
    )


def forecast(project: Project, share: float) -> Forecast:
    return Forecast(traffic(project), checked_share(share))


def checked_share(share: float, most: float = 0.99) -> float:
    if not 0.01 <= share <= most:
        raise CairnError(
            f"Give a share from 0.01 to {most:g}, such as 0.1 for one run in ten, not {share:g}."
        )
    return share


def checked_limits(**given: Any) -> Limits:
    """None stands for the default."""
    try:
        return Limits(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        raise CairnError(f"Check the limits: {explain_invalid(error)}.") from error
