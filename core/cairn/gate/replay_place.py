"""A place where two graphs advise differently, and what could be lost there unmeasured."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from cairn.analysis.adjustment import ScoredChoice
from cairn.gate.statistics import mean_interval

NEW, OLD = "new", "old"
Move = tuple[str, str | None]  # a position in the base, and an option's key
_STRAY_SHARE = 0.1  # of tasks, at the top of its interval


@dataclass
class Place:
    names: tuple[str, str, str]  # of the position, the candidate's step and the base's
    runs: set[int] = field(default_factory=set)  # whose course the change would alter
    decisions: list[ScoredChoice] = field(default_factory=list)
    worked_in_training: set[Move] = field(default_factory=set)  # of the base's moves here

    @property
    def has_both(self) -> bool:
        """If not, one graph's step is compared with whatever else runs did."""
        return all(self.names[1:])

    def old_step_worked(self, kept: set[Move]) -> bool:
        """If the candidate keeps a move for other runs, its successes in training may be theirs."""
        in_training = bool(self.worked_in_training - kept)
        return in_training or any(each.succeeded for each in self.took(OLD))

    def old_step_is_stray(self, error_rate: float) -> bool:
        """It takes many tasks to show. A few failures say little, as those tasks may be hard."""
        unforced = (each for each in self.took(OLD) if "failed" not in each.situation)
        chose = {each.task for each in unforced}  # not just after an error
        by_task = [task in chose for task in dict.fromkeys(each.task for each in self.decisions)]
        return mean_interval(by_task, 0, 1, error_rate)[1] <= _STRAY_SHARE

    def took(self, step: str) -> Iterator[ScoredChoice]:
        return (each for each in self.decisions if each.taken == step)


def most_lost(unmeasured: Sequence[Place], kept: set[Move], error_rate: float) -> float:
    """In runs: all where the old step has worked, else what the new one lacks of a full score."""
    lost = set().union(*(p.runs for p in unmeasured if p.old_step_worked(kept)))
    in_doubt = [place for place in unmeasured if not place.old_step_is_stray(error_rate)]
    followed = {d.run: d for place in in_doubt for d in place.took(NEW) if d.run not in lost}
    by_task: dict[str, list[float]] = defaultdict(list)
    for each in followed.values():
        by_task[each.task].append(each.score)
    least = mean_interval(list(map(fmean, by_task.values())), 0, 1, error_rate)[0]
    at_stake = lost.union(*(place.runs for place in in_doubt))
    return len(at_stake) - least * len(followed)
