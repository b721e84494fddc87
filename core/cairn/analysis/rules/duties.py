"""Finds what runs fail to do after a step, or after a result that showed something."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cairn.analysis.rules.significance import chance_of
from cairn.analysis.rules.vocabulary import Vocabulary
from cairn.graph.rules import Duty, Rule
from cairn.runs.model import Run, as_text, succeeded

_FEWEST_TASKS = 3
_MOSTLY = 0.7  # of the runs that leave it undone fail
_MOST_ALTERNATIVES = 3
_MOST_BOTHERED = 0.2  # of the good runs in which it begins
_LEAST_USE = 0.3  # of those runs use its first tool


class _Occasion(NamedTuple):
    tool: str
    field: str = ""
    shows: str = ""


@dataclass(frozen=True)
class DutyFinding:
    rule: Rule
    caught: list[Run]  # left it undone, and failed
    bothered: list[Run]  # left it undone, and succeeded
    kept: int  # runs in which it began and was met, or lapsed
    kept_and_failed: int
    chance: float  # of so strong a link by luck, for this duty alone
    tried: int  # how many different duties were looked at


@dataclass
class _Runs:
    """Sets of runs, each as the bits of a number."""

    begun: int = 0
    open: int = 0  # it had not lapsed by the end
    steps_left: int = 0  # after it arose, in all
    done: dict[str, int] = field(
        default_factory=lambda: defaultdict(int)
    )  # by the tool that met it
    tried: dict[str, int] = field(default_factory=lambda: defaultdict(int))  # at any time since


def find_duties(
    runs: Sequence[Run],
    vocabulary: Vocabulary,
    success_mark: float = 1.0,
    *,
    mostly: float = _MOSTLY,
    most_bothered: float = _MOST_BOTHERED,
) -> list[DutyFinding]:
    """The widest and plainest first, uncontrolled for chance. `vocabulary` is of these runs."""
    outcomes = [succeeded(run.score, success_mark) for run in runs]
    failed, good = (
        sum(1 << n for n, each in enumerate(outcomes) if each is wanted) for wanted in (False, True)
    )
    if not failed or not good:
        return []
    occasions: dict[_Occasion, _Runs] = defaultdict(_Runs)
    for number, (run, showings) in enumerate(zip(runs, vocabulary.showings, strict=True)):
        if outcomes[number] is None:
            continue
        bit, last = 1 << number, {str(run.steps[at].tool): at for at, _ in showings}
        last_tried = {step.tool: at for at, step in enumerate(run.steps) if step.tool}
        stuck_at = max((at for at in last_tried.values() if not run.steps[at].ok), default=-1)
        for occasion, (first, since) in _occasions(run, showings).items():
            if first < stuck_at:  # a run that could not go on did not forget to
                continue
            each = occasions[occasion]
            each.begun |= bit
            each.open |= bit * (since is not None)
            each.steps_left += len(run.steps) - first
            for tool, at in last_tried.items():
                if at > first and tool != occasion.tool:
                    each.tried[tool] |= bit
                    if last.get(tool, -1) > (first if since is None else since):
                        each.done[tool] |= bit

    def among(bits: int) -> list[Run]:
        return [runs[n] for n, bit in enumerate(reversed(f"{bits:b}")) if bit == "1"]

    tried, found = set[tuple[int, int]](), []
    latest_first = sorted(occasions.items(), key=lambda o: o[1].steps_left / o[1].begun.bit_count())
    for occasion, each in latest_first:
        for then, undone in _duties(each, bool(occasion.shows), failed, good):
            tried.add((each.begun, undone))
            # A run that tried the tool, in vain, did not forget it.
            caught = undone & failed & ~(each.tried[then[0]] if then else 0)
            bothered, met = undone & good, each.done[then[0]] if then else each.begun & ~undone
            kept = each.begun & ~undone
            if (
                caught.bit_count() >= max(_FEWEST_TASKS, mostly * (caught | bothered).bit_count())
                and bothered.bit_count() <= most_bothered * (each.begun & good).bit_count()
                and _tasks(among(caught)) >= _FEWEST_TASKS
                and _tasks(among(met & good)) >= _FEWEST_TASKS
                and _may_be_written(occasion, vocabulary)
            ):
                found.append((occasion, then, caught, bothered, kept))
    findings = [
        DutyFinding(
            Rule.of(Duty(then=then, field=occasion.field, shows=occasion.shows), occasion.tool),
            among(caught),
            among(bothered),
            kept.bit_count(),
            (kept & failed).bit_count(),
            chance_of(
                (run.task_key, is_warned, succeeded(run.score, success_mark) is False)
                for bits, is_warned in ((caught | bothered, True), (kept, False))
                for run in among(bits)
            ),
            len(tried),
        )
        for occasion, then, caught, bothered, kept in found
    ]
    return sorted(findings, key=_order)


def _order(finding: DutyFinding) -> tuple[int, int, bool]:
    duty = finding.rule.check
    assert isinstance(duty, Duty)
    return 2 * len(finding.bothered) - len(finding.caught), len(duty.then), bool(duty.shows)


def _occasions(
    run: Run, showings: list[tuple[int, frozenset[tuple[str, str]]]]
) -> dict[_Occasion, tuple[int, int | None]]:
    """Each with the step at which it first arose, and at which it last did, unless it lapsed."""
    first: dict[_Occasion, int] = {}
    standing: dict[tuple[str, str], tuple[int, list[_Occasion]]] = {}
    for at, shown in showings:
        tool = str(run.steps[at].tool)
        arisen = [_Occasion(tool), *(_Occasion(tool, *pair) for pair in sorted(shown))]
        standing[tool, as_text(run.steps[at].arguments)] = at, arisen
        for occasion in arisen:
            first.setdefault(occasion, at)
    last = {each: at for at, arisen in sorted(standing.values()) for each in arisen}
    return {occasion: (at, last.get(occasion)) for occasion, at in first.items()}


def _duties(
    runs: _Runs, can_lapse: bool, failed: int, good: int
) -> Iterator[tuple[tuple[str, ...], int]]:
    """The tools that would meet it, and the runs that leave it undone."""
    done = runs.done
    if can_lapse and runs.open.bit_count() >= _FEWEST_TASKS and runs.open != runs.begun:
        yield (), runs.open
    fewest = max(_FEWEST_TASKS, _LEAST_USE * (runs.begun & good).bit_count())
    for tool, users in sorted(done.items(), key=lambda d: (-(d[1] & good).bit_count(), d[0])):
        undone = runs.open & ~users
        if (users & good).bit_count() < fewest or undone.bit_count() < _FEWEST_TASKS:
            continue
        yield (tool,), undone
        then = [tool]
        # Good runs may get to the same place by another tool, which failed runs leave out too.
        for other in sorted(
            done, key=lambda other: (-(done[other] & undone & good).bit_count(), other)
        ):
            spared = done[other] & undone
            if (
                len(then) < _MOST_ALTERNATIVES
                and (spared & good).bit_count() >= _FEWEST_TASKS
                and not spared & failed
            ):
                then.append(other)
                undone &= ~spared
                yield tuple(then), undone


def _tasks(runs: list[Run]) -> int:
    return len({run.task_key for run in runs})


def _may_be_written(occasion: _Occasion, vocabulary: Vocabulary) -> bool:
    if not occasion.shows:
        return True
    uses = vocabulary.tools[occasion.tool].shows[occasion.field]
    is_named = not occasion.field or vocabulary.may_name(occasion.field, uses)
    return is_named and vocabulary.may_write(occasion.field, occasion.shows, uses[occasion.shows])
