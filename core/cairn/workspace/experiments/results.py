"""The runs of an experiment or a control group, as the test and as people read them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from statistics import fmean

import numpy as np

from cairn.gate.randomized import RandomizedRuns
from cairn.runs.model import succeeded
from cairn.runs.rates import Rate
from cairn.store.assignments import Assigned
from cairn.store.columns import now
from cairn.store.experiments import Randomization


@dataclass(frozen=True)
class ArmResult:
    runs: int  # that began
    success: Rate
    score: float | None  # this and the next two are means
    steps: float | None
    failed_calls: float | None
    unfinished: int  # began, and was never stored
    model_labelled: int  # of the outcomes

    @property
    def missing(self) -> int:
        return self.runs - self.success.of

    @classmethod
    def of(cls, runs: Sequence[Assigned], success_mark: float) -> "ArmResult":
        def mean(values: Sequence[float | None]) -> float | None:
            known = [value for value in values if value is not None]
            return fmean(known) if known else None

        return cls(
            runs=len(runs),
            success=Rate.among(succeeded(run.score, success_mark) for run in runs),
            score=mean([run.score for run in runs]),
            steps=mean([run.calls for run in runs]),
            failed_calls=mean([run.errors for run in runs]),
            unfinished=sum(run.calls is None for run in runs),
            model_labelled=model_labelled(runs),
        )


def model_labelled(runs: Sequence[Assigned]) -> int:
    return sum(bool(run.model_labelled) for run in runs)


def randomized(runs: Sequence[Assigned], picked: str, made: Randomization) -> RandomizedRuns:
    """Treated are the runs of the arm that the draw picks."""
    too_old = now() - timedelta(hours=made.wait_hours)
    return RandomizedRuns(
        treated=np.array([run.arm == picked for run in runs], bool),
        chances=np.array([run.chance for run in runs], float),
        scores=np.array([run.score for run in runs], float),
        awaited=np.array([run.score is None and run.began > too_old for run in runs], bool),
        usual_score=made.usual_score,
    )
