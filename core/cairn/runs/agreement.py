"""How well a judge's verdicts agree with given outcomes."""

from dataclasses import dataclass
from enum import StrEnum

from cairn.runs.rates import Rate

FEWEST = 20  # runs that succeeded, and as many that failed
LEAST = 0.7


class Verdict(StrEnum):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    UNCLEAR = "unclear"


@dataclass(frozen=True)
class Agreement:
    """Each kind by itself, or a judge that always says “succeeded” would pass for a good agent.

    An unclear verdict does not agree, since leaving out one kind of run would bias the rest.
    """

    on_successes: Rate
    on_failures: Rate

    @property
    def sides(self) -> dict[str, Rate]:
        return {"succeeded": self.on_successes, "failed": self.on_failures}

    @property
    def objection(self) -> str:
        """Why the judge's scores must not count. Empty if they may."""
        for ending, rate in self.sides.items():
            if rate.of < FEWEST:
                return (
                    f"Agreement must be measured on {FEWEST} runs that {ending}, and has been on "
                    f"{rate.of}. Measure it, once the project has that many."
                )
        for ending, rate in self.sides.items():
            if (low := rate.interval()[0]) < LEAST:
                fix = "Measure on more runs" if rate.share > LEAST else "Change the rubric or model"
                return (
                    f"On runs that {ending}, agreement may be as low as {int(low * 100)}%, and "
                    f"must be at least {LEAST:.0%}. {fix}."
                )
        return ""

    def __str__(self) -> str:
        return " ".join(
            f"Of the runs that {ending}, the judge said so for {rate}, 95% interval "
            f"{rate.interval()[0]:.0%} to {rate.interval()[1]:.0%}."
            for ending, rate in self.sides.items()
            if rate.of
        )
