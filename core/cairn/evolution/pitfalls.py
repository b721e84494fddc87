"""Words a clearly harmful move as a pitfall."""

from collections.abc import Callable, Container, Sequence

from cairn.analysis.paths import Move
from cairn.guidance.effects import Effect

_LEAST_HARM = 0.03  # at the low end of its interval; a pitfall outlasts the runs behind it


def hurts_everywhere(effect: Effect, effects: Sequence[Effect]) -> bool:
    """A pitfall is shown to every run, so the step must not be the right one for any of them."""
    compared = sum(kind.other_runs for kind in effect.kinds)
    helps_elsewhere = any(
        (other.position, other.better) == (effect.position, effect.worse) and other.when
        for other in effects
    )
    return not effect.when and not helps_elsewhere and compared >= 0.9 * effect.worse_runs


def effect_pitfalls(
    effects: Sequence[Effect], offered: Container[Move], name: Callable[[str], str]
) -> dict[Move, str]:
    """Given clear effects. It goes on the harmful move or, if that has no edge, on the better."""
    found = {}
    for effect in sorted(effects, key=lambda effect: effect.gain):
        harmful, better = (effect.position, effect.worse), (effect.position, effect.better)
        if (
            hurts_everywhere(effect, effects)
            and effect.interval[0] >= _LEAST_HARM
            and better in offered
        ):
            found[harmful if harmful in offered else better] = _worded(effect, name)
    return found


def _worded(effect: Effect, name: Callable[[str], str]) -> str:
    """Rates of unlike runs would mislead, and may even favour the harmful step."""
    counts, worse, better = effect.counts, name(effect.worse), name(effect.better)
    if counts.are_unlike:
        return (
            f"Among like runs, going straight to {worse} here, and not to {better}, is estimated "
            f"to lower the score by at least {100 * effect.interval[0]:.0f} points."
        )
    return (
        f"Runs that went straight to {worse} here succeeded "
        f"{counts.other_successes / counts.other_runs:.0%} of the time, and those that "
        f"went to {better} {counts.successes / counts.runs:.0%}."
    )
