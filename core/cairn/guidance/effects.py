"""How comparable runs ended that took one step or another, and what that does to a ranking."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from cairn.guidance.facts import Fact, Situation
from cairn.text import listed
from cairn.values import Value

_SCORE_OF_A_GAIN = 5.0  # so that 40 points make a step about seven times as likely in a plan
UNLIKE = "The two groups differed before the choice, so that gap is not the step's effect."


class Counts(Value):
    """The runs of one kind that took the better step, and those that took the other."""

    when: tuple[Fact, ...] = ()
    runs: int
    successes: int
    other_runs: int
    other_successes: int
    are_unlike: bool = False  # so much that the gap between them misstates the effect

    def swapped(self) -> "Counts":
        return Counts(
            when=self.when,
            runs=self.other_runs,
            successes=self.other_successes,
            other_runs=self.runs,
            other_successes=self.successes,
            are_unlike=self.are_unlike,
        )

    def __str__(self) -> str:
        return (
            f"succeeded {self.successes / self.runs:.0%} with it ({self.runs:,}) and "
            f"{self.other_successes / self.other_runs:.0%} without ({self.other_runs:,})"
        )


class Effect(Value):
    """Of taking `better` in place of `worse` at a node, among runs that were alike before."""

    position: str
    better: str  # the key of an option
    worse: str
    when: tuple[Fact, ...] = ()
    gain: float  # in mean score
    interval: tuple[float, float]  # wide enough for all the effects that were tried together
    counts: Counts
    kinds: tuple[Counts, ...] = ()  # the kinds of run that went both ways; only if it is clear
    worse_runs: int = 0  # that took the worse step, with those that have none to compare with
    last_visit: int = 1  # to the node, up to which runs took the better step

    @property
    def is_clear(self) -> bool:
        return self.interval[0] > 0

    def counts_in(self, situation: Situation) -> Counts | None:
        """None where it does not apply, as when no run of this kind took one of the steps."""
        if int(situation["visit"]) > self.last_visit or not _hold(self.when, situation):
            return None
        return next((kind for kind in self.kinds if _hold(kind.when, situation)), None)

    def sentence(
        self, of: str, name: Callable[[str], str], counts: Counts | None = None, runs: str = "Runs"
    ) -> str:
        """About one of its two steps. `name` gives a node's name, in quotes."""
        counts, sign = counts or self.counts, 1 if of == self.better else -1
        other = self.worse if of == self.better else self.better
        low, high = sorted(round(100 * sign * end) for end in self.interval)
        when = f" where {listed(in_words(fact, name) for fact in self.when)}" if self.when else ""
        return (
            f"{runs} {counts if sign > 0 else counts.swapped()}, going to {name(other)} instead. "
            f"{UNLIKE + ' ' if counts.are_unlike else ''}"
            f"Among like runs{when}, {'the effect is' if self.is_clear else 'no effect is clear:'} "
            f"{round(100 * sign * self.gain):+} points ({low:+} to {high:+})."
        )


def _hold(facts: Iterable[Fact], situation: Situation) -> bool:
    return all(fact.is_true_in(situation) for fact in facts)


def in_words(fact: Fact, name: Callable[[str], str]) -> str:
    kind, _, subject = fact.source.partition(":")
    negation = "" if fact.holds else "not "
    match kind:
        case "done":
            return f"{name(subject)} is {negation}done"
        case "failed":
            return f"the last call {'failed' if fact.holds else 'did not fail'}"
        case "visit":
            return f"the run has {negation}been here {fact.least or 1:.0f} times or more"
    source = {
        "task": "the task",
        "result": f"the result of {subject}",
        "earlier result": f"an earlier result of {subject}",
        "error": f"an error of {subject}",
    }.get(kind, "a message of the user")
    if not fact.phrase:
        return f"there is {negation}{source.replace('the ', 'a ', 1)}"
    said = f"“{fact.phrase}”"
    if fact.is_hashed:
        said = "a certain phrase" if fact.least is None else f"a number of {fact.least:g} or more"
    elif fact.least is not None:
        said = f"“{fact.phrase.removesuffix('#').strip() or 'a number'}” of {fact.least:g} or more"
    return f"{source} {'has' if fact.holds else 'lacks'} {said}"


@dataclass(frozen=True)
class Applied:
    """A clear effect that holds for a run as it stands."""

    effect: Effect
    counts: Counts


def lifts(scores: Mapping[str, float], applied: Iterable[Applied]) -> dict[str, float]:
    """What to add to each score, so that every step stands above those that it clearly beats.

    A step passes only those: it stays below any higher one that it was not shown to beat.
    """
    effects = sorted((each.effect for each in applied), key=lambda effect: effect.gain)
    now = dict(scores)
    for _ in scores:  # a lift can undo an earlier one
        for effect in effects:
            if (passed := now[effect.worse]) >= now[effect.better]:
                ceiling = min((score for score in now.values() if score > passed), default=None)
                room = _SCORE_OF_A_GAIN * effect.gain
                room = room if ceiling is None else min(room, (ceiling - passed) / 2)
                now[effect.better] = passed + room
    return {key: now[key] - score for key, score in scores.items() if now[key] != score}
