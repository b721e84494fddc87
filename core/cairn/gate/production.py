"""Evidence from real runs, of which a random share got the candidate."""

import numpy as np

from cairn.gate.evidence import Evidence
from cairn.gate.randomized import Flags, RandomizedRuns
from cairn.gate.statistics import Comparison, Estimate, estimate_of_runs
from cairn.gate.validation import Validation


def validation_of(
    runs: RandomizedRuns, comparison: Comparison, evidence: Evidence, model_labelled: int
) -> Validation:
    """Of the runs that the comparison has read."""
    scores, treated = runs.scores[: comparison.n], runs.treated[: comparison.n]
    is_scored = ~np.isnan(scores)

    def mean(arm: Flags) -> Estimate:
        return estimate_of_runs(scores[arm & is_scored].tolist())

    base, candidate = mean(~treated), mean(treated)
    return Validation(
        evidence=evidence,
        comparison=comparison,
        measurable=bool(base.n and candidate.n),
        base=base,
        candidate=candidate,
        tasks=(),
        model_labelled=model_labelled,
        missing=(int((~treated).sum()) - base.n, int(treated.sum()) - candidate.n),
    )
