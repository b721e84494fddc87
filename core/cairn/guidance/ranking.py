"""Ranks the steps that the graph offers, for one run."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from typing import NamedTuple

from cairn.graph.model import EdgeKey
from cairn.guidance.conditions import FIT_OF_THE_LATEST, Conditions
from cairn.guidance.cues import Conversation, Cues, done_cue, path_cues, word_cues
from cairn.guidance.effects import Applied, Effect, lifts
from cairn.guidance.faults import Recovery, kind_of_result, shows_fault
from cairn.guidance.mentions import StepNames
from cairn.guidance.routes import FINISH, Option, Routes
from cairn.guidance.run_state import RunState
from cairn.guidance.sections import Sections, best_fitting
from cairn.guidance.snapshot import Snapshot
from cairn.models.embedder import Vector
from cairn.runs.model import Step
from cairn.text import slug

Reasons = dict[str, float]
_REASON_OF_CUE = {
    "usual": "position",
    "position": "position",
    "path": "history",
    "stay": "history",
    "done": "history",
    "leads": "history",
    "task": "task",
    "result": "last result",
    "error": "last result",
    "kind": "last result",
    "fault": "last result",
    "open": "history",
    "talk": "conversation",
    "answered": "conversation",
    "said": "conversation",
}
_IN_PASSING, _OUTRIGHT = 0.1, 0.4  # shares of a message that name a step
_PASSED_OVER = 1.0  # less than a condition that holds
_BELOW = 0.5  # how far a step is put under those that it must not pass


class RankedOption(NamedTuple):
    option: Option
    reasons: Reasons
    effects: Sequence[Applied] = ()  # those in which it is the better or the worse step


class RankingModel:
    """What ranks the steps of one version, for all runs. It holds nothing of any run."""

    def __init__(self, routes: Routes, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.records = {record.edge: record for record in snapshot.records}
        self.effects: dict[str, list[Effect]] = {}  # the clear ones, by position
        for effect in snapshot.effects or ():
            if effect.is_clear:
                self.effects.setdefault(effect.position, []).append(effect)
        self.names = StepNames(routes.graph)
        self.sections = Sections(routes)
        groups = {node.id: node.group for node in routes.graph.nodes}
        self.before_other_sections = {
            first
            for step, firsts in snapshot.forerunners.items()
            for first in firsts
            if groups.get(first) != groups.get(step) and not snapshot.forerunners.get(first)
        }
        # The weights already hold what a learned condition says.
        self.conditions = Conditions(routes, learned_too=not snapshot.weights)
        self._recoveries = {(each.tool, each.kind): each for each in snapshot.recoveries}

    def recovery(self, step: Step) -> Recovery | None:
        """After this very result; failing that, after any error of its tool."""
        tool = slug(step.tool or "")
        exact = self._recoveries.get((tool, kind_of_result(step)))
        return exact or (None if step.ok else self._recoveries.get((tool, None)))

    def is_open_fault(self, step: Step | None) -> bool:
        """A result after which most successful runs finished is an answer, and no fault."""
        if step is None or not shows_fault(step):
            return False
        found = self.recovery(step)
        is_exact = found is not None and found.kind is not None
        return not (found and is_exact and 2 * dict(found.steps).get(FINISH, 0) > found.runs)


class Ranker:
    """A score is a sum of named terms, so that each rank can be explained."""

    def __init__(self, model: RankingModel, task: str, vector: Vector | None) -> None:
        self._model = model
        self._snapshot = model.snapshot
        self._task_vector = vector
        self._reliabilities: dict[EdgeKey, float] = {}
        self._lasting: dict[str, Reasons] = defaultdict(lambda: defaultdict(float))
        self._add(word_cues("task", task), self._lasting)
        self.conversation = Conversation(model.names, task)
        known = model.snapshot.familiarity
        self.precedents = known.precedents_for(task) if known else frozenset()

    def fork(self) -> "Ranker":
        other = copy(self)
        other._lasting = defaultdict(lambda: defaultdict(float))
        other._lasting.update((key, reasons.copy()) for key, reasons in self._lasting.items())
        other.conversation = self.conversation.fork()
        return other

    def note_done(self, node_id: str) -> None:
        """Called once for each node that the run completes."""
        self._add({done_cue(node_id): 1.0}, self._lasting)
        self.conversation.note_done(node_id)

    def rank(
        self, run_state: RunState, tested: Iterable[str] = (), *, detours: bool = False
    ) -> list[RankedOption]:
        """Best first: as is usual, then by conditions, faults, clear effects and what people drew.

        A step whose prerequisites are unmet comes after all that are free. `tested` has the
        options whose edges' tests hold.
        """
        options, last, position = run_state.offered(), run_state.last, run_state.position
        recovery = self._model.recovery(last) if last and not last.ok else None
        if detours:
            options |= self._detours(run_state, options, recovery)
        reasons = self._usual(run_state, options)
        self._by_headings(run_state, options, reasons, detours)
        if shown := [key for here, key in self.precedents if here == position and key in options]:
            _put_first(shown, "precedent", reasons)
        if recovery and (usual := recovery.usual_step) in options:
            _put_first([usual], "recovery", reasons)
        if asked := [key for key in self._asked_for(run_state, _OUTRIGHT) if key in options]:
            _put_first(asked, "conversation", reasons)
        waiting = {key for key in options if run_state.unmet(key)}
        fits = dict.fromkeys(tested, FIT_OF_THE_LATEST) | self._fits(run_state, options)
        defaults = _defaults(run_state, options, fits)
        for key, term in _by_conditions(fits, defaults, reasons).items():
            reasons[key]["condition"] = term
        may_quit = FINISH in options and fits.get(FINISH, 0) <= 0
        if may_quit and self._model.is_open_fault(last):
            scores = _scores(reasons)
            going_on = [
                s for k, s in scores.items() if k and fits.get(k, 0) >= 0 and k not in waiting
            ]
            drop = min(going_on) - _BELOW - scores[FINISH] if going_on else 0
            reasons[FINISH]["open fault"] = min(0, drop)
        if waiting:
            for key, lift in _by_prerequisites(run_state, options, _scores(reasons)).items():
                reasons[key]["prerequisite"] = lift
        if applied := self._applied(run_state, options):
            for key, lift in lifts(_scores(reasons), applied).items():
                reasons[key]["effect"] = lift
        if run_state.routes.has_two_owners:
            for key, drop in _drops(run_state, options, _scores(reasons)).items():
                reasons[key]["drawn path"] = drop
        order = sorted(options, key=lambda key: (key in waiting, -sum(reasons[key].values())))
        return [
            RankedOption(
                options[key],
                dict(reasons[key]),
                [each for each in applied if key in (each.effect.better, each.effect.worse)],
            )
            for key in order
        ]

    def _asked_for(self, run_state: RunState, least_share: float) -> Iterator[str]:
        """By the user, just now. A wish is no reason to skip what comes before a step."""
        for key, share in self.conversation.just_asked_for.items():
            if share >= least_share and key not in run_state.done:
                if (before := self._snapshot.forerunners.get(key)) is None:
                    routes = run_state.routes
                    before = tuple(k for k in run_state.offered() if k and key in routes.options(k))
                if run_state.done.issuperset(before):
                    yield key

    def _detours(
        self, run_state: RunState, options: dict[str, Option], recovery: Recovery | None
    ) -> dict[str, Option]:
        """Steps with no edge from here, that the user asks for or that got runs past this error.

        A learned graph lacks its rare moves. One that a person drew is left as it is.
        """
        wanted = list(self._asked_for(run_state, _IN_PASSING))
        wanted += [key for key, _ in recovery.notable_steps] if recovery else []
        routes, forerunners = run_state.routes, self._snapshot.forerunners
        # Runs may open in several ways, so that none of them is a forerunner; yet one comes first.
        if routes.has_drawn_edges or not run_state.done:
            return {}
        return {
            key: Option(node)
            for key in wanted
            if key not in options and key in routes.graph.learned
            if not (node := routes.graph.node_by_id[key]).high_risk and not run_state.unmet(key)
            if key in forerunners and run_state.done.issuperset(forerunners[key])
        }

    def _usual(self, run_state: RunState, options: dict[str, Option]) -> dict[str, Reasons]:
        reasons: dict[str, Reasons] = {
            key: defaultdict(float, self._lasting.get(key, {})) for key in options
        }
        if self._snapshot.weights:
            at = (run_state.position, run_state.previous, run_state.stay)
            cues = path_cues(*at, run_state.last, run_state.unused_ids) | self.conversation.cues()
            self._add(cues, reasons, only_present=True)
        if weights := self._snapshot.mention_weights:
            for where, named in self.conversation.mentions().items():
                for key in filter(named.__contains__, options if named else ()):
                    reasons[key]["conversation"] += named[key] * weights.get(where, 0)
        for key, option in options.items():
            if option.path:
                reasons[key]["reliability"] = self._reliability(option.path[-1].key)
        return reasons

    def _by_headings(
        self,
        run_state: RunState,
        options: dict[str, Option],
        reasons: dict[str, Reasons],
        detours: bool,
    ) -> None:
        """The request's sections pass the others, but not one that opens runs of other kinds."""
        sections, heard = self._model.sections, self.conversation.heard
        fits = sections.fits(run_state, heard)
        for key, fit in fits.items():
            reasons[key]["heading"] = fit
        if best := best_fitting(fits):
            common = self._model.before_other_sections
            rivals = {
                key: reasons[key]
                for key, option in options.items()
                if key in best or (run_state.routes.section_of(option) and key not in common)
            }
            _put_first(best, "heading", rivals)
        for wanted in sections.passed_over(run_state, heard) if detours else ():
            options.setdefault(wanted.key, wanted)
            reasons.setdefault(wanted.key, defaultdict(float))["heading"] = _PASSED_OVER

    def _fits(self, run_state: RunState, options: dict[str, Option]) -> dict[str, float]:
        """Of the options with a condition. In `options`, it puts each one's best way first."""
        by_way = self._model.conditions.fits(run_state, self.conversation)
        fits = {}
        callers = run_state.routes.callers
        entered = callers.entered(run_state.done) if callers.groups else frozenset()
        for key, ways in by_way.items():
            if callers.groups:
                paths_fits = zip(options[key].paths, ways, strict=True)
                ways = [
                    f if callers.allow(p, entered) else -FIT_OF_THE_LATEST for p, f in paths_fits
                ]
            fits[key] = best = max(ways)
            if at := ways.index(best):
                paths = list(options[key].paths)
                options[key] = Option(options[key].node, paths.pop(at), tuple(paths))
            if key in run_state.done and not self.conversation.is_requested(key):
                fits[key] = best if best == FIT_OF_THE_LATEST else min(0, best)  # it has been met
        return fits

    def _applied(self, run_state: RunState, options: dict[str, Option]) -> list[Applied]:
        effects = self._model.effects.get(run_state.position, ())
        situation = run_state.situation() if effects else {}
        return [
            Applied(effect, counts)
            for effect in effects
            if effect.better in options
            and effect.worse in options
            and (counts := effect.counts_in(situation))
        ]

    def _add(self, cues: Cues, reasons: dict[str, Reasons], only_present: bool = False) -> None:
        by_cue = self._snapshot.weights
        for cue, value in cues.items():
            if weights := by_cue.get(cue):
                reason = _REASON_OF_CUE[cue.partition(":")[0]]
                for key in reasons if only_present else weights:
                    if key in weights:
                        reasons[key][reason] += value * weights[key]

    def _reliability(self, edge: EdgeKey) -> float:
        """Likeness to the tasks that the edge served well, weighed with its success rate."""
        if edge not in self._reliabilities:
            term = 0.0
            if record := self._model.records.get(edge):
                usual = self._snapshot.usual_reward
                likeness, task = 0.0, self._task_vector
                if task is not None and len(task) == len(record.tasks):
                    likeness = max(0.0, float(record.direction @ task))
                term = math.log((1 + likeness) * record.success_rate(usual) / usual)
            self._reliabilities[edge] = term
        return self._reliabilities[edge]


def _scores(reasons: dict[str, Reasons]) -> dict[str, float]:
    return {key: sum(terms.values()) for key, terms in reasons.items()}


def _put_first(keys: list[str], why: str, reasons: dict[str, Reasons]) -> None:
    """They keep their order."""
    scores = _scores(reasons)
    best = max((score for key, score in scores.items() if key not in keys), default=-math.inf)
    if (lift := best + _BELOW - min(scores[key] for key in keys)) > 0:
        for key in keys:
            reasons[key][why] += lift


def _defaults(run_state: RunState, options: dict[str, Option], fits: dict[str, float]) -> list[str]:
    """The steps with no condition that give way to one that holds, even if the user asks for them.

    Not one that a person drew just before it, such as a look-up.
    """
    routes, held = run_state.routes, [key for key, fit in fits.items() if fit > 0]

    def is_before(key: str) -> bool:
        onward = routes.options(key) if key != FINISH else {}
        return any(routes.is_drawn(onward[each]) for each in held if each in onward)

    return [key for key in options if held and key not in fits and not is_before(key)]


def _by_conditions(
    fits: dict[str, float], defaults: list[str], reasons: dict[str, Reasons]
) -> dict[str, float]:
    """A condition that holds passes all that may not, and one that fails goes below every step.

    Of several that hold, the best passes the `defaults`, and the others rise with it.
    """
    terms = {key: fit for key, fit in fits.items() if fit}
    if not terms:
        return terms
    usual = _scores(reasons)
    if doubted := [usual[key] for key, fit in fits.items() if fit == 0]:
        terms |= {k: max(f, max(doubted) + _BELOW - usual[k]) for k, f in terms.items() if f > 0}
    if defaults:
        best = max(usual[key] + term for key, term in terms.items() if term > 0)
        lift = max(0, max(usual[key] for key in defaults) + _BELOW - best)
        terms |= {key: term + lift for key, term in terms.items() if term > 0}
    if others := [usual[key] + terms.get(key, 0) for key in usual if fits.get(key, 0) >= 0]:
        terms |= {k: min(f, min(others) - _BELOW - usual[k]) for k, f in terms.items() if f < 0}
    return terms


def _by_prerequisites(
    run_state: RunState, options: dict[str, Option], scores: dict[str, float]
) -> dict[str, float]:
    """What puts a skipped prerequisite in the place of the best step that waits for it."""
    now = dict(scores)
    skipped = {key for key, option in options.items() if not option.path}
    for waiter, option in options.items():
        needed = [] if run_state.is_way_round(option) else [waiter]
        for key in needed:
            for rule in run_state.unmet(key):
                if rule.target in skipped and rule.target not in needed:
                    now[rule.target] = max(now[rule.target], scores[waiter])
                    needed.append(rule.target)
    return {key: now[key] - score for key, score in scores.items() if now[key] > score}


def _drops(
    run_state: RunState, options: dict[str, Option], scores: dict[str, float]
) -> dict[str, float]:
    """What puts each learned way round a person's step below that person's ways."""
    ways_round = [key for key, option in options.items() if run_state.is_way_round(option)]
    others = {key: scores[key] for key in options if key not in ways_round}
    if not others:
        return {}
    drawn = [score for key, score in others.items() if run_state.routes.is_drawn(options[key])]
    floor = min(drawn) if drawn else max(others.values())
    return {key: floor - _BELOW - scores[key] for key in ways_round if scores[key] >= floor}
