"""Raises what has got worse in real runs. It compares periods, so it never rolls back by itself."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import takewhile
from statistics import median_low
from typing import NamedTuple

import numpy as np

from cairn.guidance.settings import Scope
from cairn.records.alerts import Alert, AlertKind, VersionOutcomes
from cairn.records.history import Action
from cairn.runs.changes import Margin, Series, fall_between, fall_within
from cairn.runs.model import succeeded
from cairn.runs.rates import Rate
from cairn.store import history, projects, real_runs, versions
from cairn.store.columns import now
from cairn.store.database import Session
from cairn.store.real_runs import RealRun
from cairn.text import count
from cairn.workspace.project import Project
from cairn.workspace.team.rights import Right

SUCCESS_MARGIN = Margin(points=0.05)
CALLS_MARGIN = Margin(points=0.05, growth=1.5)
ADVICE_MARGIN = Margin(clearly_below=0.75)  # a control group is a fifth of the runs at most
LATEST, LATEST_OF_OTHERS = 3_000, 1_000
_VERSIONS_SHOWN, _VERSIONS_COMPARED = 4, 3
_OUTCOMES_MAY_TAKE = timedelta(days=1)
_LOGS_ARE_NEWS_FOR = timedelta(days=30)
_TRAFFIC_NOW = 50  # runs
Runs = Sequence[RealRun]


@dataclass(frozen=True)
class Observed:
    outcomes: list[VersionOutcomes]  # no version first, the live one last; empty if none is known
    alerts: list[Alert]


def observe(project: Project) -> Observed:
    with project.read() as session:
        row = projects.get(session, project.id)
        state = row.epoch, row.runs_stamp, history.last_id(session, project.id)
    return _observed(project, (*state, f"{now():%F %H}"))


@lru_cache(maxsize=64)
def _observed(project: Project, _state: object) -> Observed:
    with project.read() as session:
        watch = _Watch(session, project.id)
        return Observed(watch.outcomes(), [*watch.alerts()])


def dismiss(project: Project, kind: AlertKind) -> None:
    """Takes things as they are now for normal: earlier runs no longer count towards this alert."""
    project.require(Right.DECIDE)
    for alert in observe(project).alerts:
        if alert.kind is kind:
            with project.write(Right.DECIDE) as session:
                project.log(session, Action.DISMISSED, kind.heading, alert.sentence)


@dataclass(frozen=True)
class _Measure:
    kind: AlertKind
    verb: str
    is_good: Callable[[RealRun], bool | None]
    margin: Margin

    def rate(self, good: Rate) -> Rate:
        """Of the runs that the verb is true of."""
        return good if self.kind is AlertKind.SUCCESS else Rate(good.of - good.hits, good.of)


class _Baseline(NamedTuple):
    runs: Runs
    words: str
    version: int | None  # the number of the one that was live for them


class _Group(NamedTuple):
    runs: Runs
    words: str
    with_live: Runs  # those of the runs that the live version may have affected
    baselines: Sequence[_Baseline]


class _Watch:
    def __init__(self, session: Session, project_id: int) -> None:
        self._session, self._project_id = session, project_id
        self._settings = projects.get(session, project_id).settings
        self._counts = real_runs.by_version(session, project_id, self._settings.success_mark)
        self._numbers = {each.id: each.number for each in versions.headings(session, project_id)}
        log = versions.live_log(session, project_id)
        self._live, *former = [*dict.fromkeys(entry.version_id for entry in log)] or [0]
        refits = takewhile(lambda entry: entry.version_id == self._live, log)
        self._since = min((entry.created_at for entry in refits), default=None)
        self._previous = self._numbers[former[0]] if former else None
        self._former = [each for each in former if each in self._counts]  # the latest first
        dismissals = history.find(session, project_id, actions=[Action.DISMISSED])
        self._dismissed = {entry.subject: entry.created_at for entry in reversed(dismissals)}

    def outcomes(self) -> list[VersionOutcomes]:
        shown = [None, *reversed(self._former[: _VERSIONS_SHOWN - 1]), self._live]
        return [
            VersionOutcomes(
                self._numbers.get(key or 0),
                key == self._live,
                Rate(each.successes, each.scored),
                each.runs - each.scored,
                each.model_labelled,
            )
            for key in shown
            if (each := self._counts.get(key)) and each.scored
        ]

    def alerts(self) -> Iterator[Alert]:
        groups = [*self._groups()]
        for measure in (_success(self._settings.success_mark), _calls(groups)):
            if alert := next(filter(None, (self._alert(measure, g) for g in groups)), None):
                yield alert
        if alert := self._missing_advice():
            yield alert

    def _groups(self) -> Iterator[_Group]:
        """The live version's runs and, if most runs now name no version, those."""
        guided, number = self._runs(self._live, LATEST), self._numbers.get(self._live)
        others = [run for run in self._runs(None, LATEST) if _is_news(run)]
        before = [run for run in others if self._since and _began(run) < self._since]
        if guided:
            baselines = [
                _Baseline(self._runs(each, LATEST_OF_OTHERS), f"with version {n}", n)
                for each in self._former[:_VERSIONS_COMPARED]
                for n in [self._numbers[each]]
            ]
            first = [_Baseline(before, "before it", self._previous)]
            yield _Group(guided, f"With version {number}", guided, baselines or first)
        latest = sorted([*guided[-_TRAFFIC_NOW:], *others[-_TRAFFIC_NOW:]], key=_began)
        if sum(not run.version_id for run in latest[-_TRAFFIC_NOW:]) > 0.6 * _TRAFFIC_NOW:
            baselines = [_Baseline(before, "before", self._previous)]
            words = f"Since version {number} went live"
            yield _Group(others, words, others[len(before) :], baselines)

    def _runs(self, version_id: int | None, latest: int) -> list[RealRun]:
        if version_id not in self._counts:
            return []
        return real_runs.of_version(self._session, self._project_id, version_id, latest)

    def _undismissed(self, kind: AlertKind, runs: Runs) -> Runs:
        since = self._dismissed.get(kind.heading)
        return [run for run in runs if run.stored_at > since] if since else runs

    def _alert(self, measure: _Measure, group: _Group) -> Alert | None:
        def series(runs: Runs) -> Series:
            return _series(self._undismissed(measure.kind, runs), measure.is_good)

        settled_by = now() - _OUTCOMES_MAY_TAKE
        fresh = sum(run.stored_at > settled_by for run in group.runs)
        fall, opening, closing, better = None, "Lately", "before", None
        with_live = series(group.with_live)
        for each in group.baselines:
            if fall := fall_between(series(each.runs), with_live, measure.margin, fresh):
                opening, closing, better = group.words, each.words, each.version
                break
        # A version that began well and then fell may not be the cause.
        if within := fall_within(with_live, measure.margin, fresh):
            fall, opening, closing = within, "Lately", "before"
        if not fall and len(group.runs) > len(group.with_live):
            fall = fall_within(series(group.runs), measure.margin, fresh)
        if not fall:
            return None
        was, is_now = measure.rate(fall.earlier), measure.rate(fall.recent)
        sentence = _sentence(opening, is_now, measure.verb, was, closing)
        if measure.kind is AlertKind.SUCCESS and any(run.model_labelled for run in group.runs):
            sentence += " Some of these outcomes are model-labelled."
        return Alert(measure.kind, sentence, was, is_now, self._numbers.get(self._live), better)

    def _missing_advice(self) -> Alert | None:
        last = max((each.last_advised or 0 for each in self._counts.values()), default=0)
        if not last or self._settings.guide.scope is Scope.NOTHING:
            return None
        runs = real_runs.from_agents(self._session, self._project_id, LATEST_OF_OTHERS)
        first = min((run.number for run in runs), default=0)
        if first > 1 and 2 * sum(run.is_advised for run in runs) < len(runs):
            # However long ago it stopped, the runs from before then are the measure.
            up_to = min(last, first - 1)
            runs[:0] = real_runs.from_agents(self._session, self._project_id, 200, up_to)
        series = _series(self._undismissed(AlertKind.ADVICE, runs), lambda run: run.is_advised)
        if not (fall := fall_within(series, ADVICE_MARGIN)):
            return None
        sentence = _sentence("Lately", fall.recent, "got advice", fall.earlier, "before")
        return Alert(AlertKind.ADVICE, sentence, fall.earlier, fall.recent)


def _success(mark: float) -> _Measure:
    return _Measure(
        AlertKind.SUCCESS, "succeeded", lambda run: succeeded(run.score, mark), SUCCESS_MARGIN
    )


def _calls(groups: Sequence[_Group]) -> _Measure:
    """Runs are counted, not calls: one run that loops on an error is no surge."""
    candidates = [runs for g in groups for runs in (*(b.runs for b in g.baselines), g.runs)]
    oldest = next(filter(None, candidates), ())[:100]
    usual = median_low([run.errors for run in oldest] or [0])
    verb = f"had more than {count(usual, 'failed call')}" if usual else "had a failed call"
    return _Measure(AlertKind.FAILED_CALLS, verb, lambda run: run.errors <= usual, CALLS_MARGIN)


def _sentence(opening: str, recent: Rate, verb: str, earlier: Rate, closing: str) -> str:
    return (
        f"{opening}, {recent.share:.0%} of {count(recent.of, 'run')} {verb}, "
        f"against {earlier.share:.0%} of {earlier.of:,} {closing}."
    )


def _series(runs: Runs, is_good: Callable[[RealRun], bool | None]) -> Series:
    return np.array([*map(is_good, runs)], dtype=float)


def _began(run: RealRun) -> datetime:
    return run.time or run.stored_at


def _is_news(run: RealRun) -> bool:
    """A file's order says nothing of time, and what happened long ago needs no alert."""
    return not run.is_imported or bool(run.time and run.time > now() - _LOGS_ARE_NEWS_FOR)
