"""The default advice: the ranked steps from where a run stands, and what to say with them."""

from collections.abc import Iterator
from dataclasses import replace

from cairn.guidance import template
from cairn.guidance.advice import NextStep
from cairn.guidance.advisor import Advisor
from cairn.guidance.ranking import RankedOption, Ranker
from cairn.guidance.routes import FINISH
from cairn.guidance.rule_advice import tested_options, with_rules_applied
from cairn.guidance.rule_checker import RuleChecker
from cairn.guidance.run_state import RunState
from cairn.guidance.users_steps import UsersPart


class LocalAdvice:
    def __init__(self, advisor: Advisor, run_state: RunState, ranker: Ranker, task: str) -> None:
        self._advisor, self._run_state, self._ranker = advisor, run_state, ranker
        self.users_part = UsersPart(advisor.reports)
        known = advisor.learned.familiarity
        self._is_untaught = bool(known and known.is_untaught(task))
        self._is_new = bool(known and known.is_new(task))

    @property
    def is_unfamiliar(self) -> bool:
        return self._is_untaught or self._is_new

    def hear(self, message: str) -> None:
        """A user who opened vaguely may go on to ask for something known."""
        if self._is_new and (known := self._advisor.learned.familiarity):
            self._is_new = not known.recognizes(message)

    def steps(self, rules: RuleChecker) -> Iterator[NextStep]:
        advisor, run_state = self._advisor, self._run_state
        ranked = self._ranker.rank(run_state, tested_options(run_state, rules), detours=True)
        ranked = with_rules_applied(ranked, rules, advisor.tool_of)
        if self.is_unfamiliar and not self._is_on_a_branch(ranked):
            ranked = [each for each in ranked if self.holds_anyway(each, each is ranked[0])]
        other_endings = []
        for option, why, effects in ranked:
            first, *others = option.by_ending() if option.other_paths else [option]
            unmet = run_state.unmet(option.key)
            step = advisor.describe(first, why, unmet, effects, self.users_part.takes)
            if "open fault" in why and not step.conditions:
                step = replace(step, guidance=(template.NOT_YET, *step.guidance))
            yield step
            other_endings += others
        if other_endings:
            lowest = min(sum(each.reasons.values()) for each in ranked)
            yield from (advisor.describe(each, {"position": lowest - 1}) for each in other_endings)

    def _is_on_a_branch(self, ranked: list[RankedOption]) -> bool:
        """With one way on, from a step that the agent itself chose, or to the finish."""
        known, run_state = self._advisor.learned.familiarity, self._run_state
        is_chosen = known and run_state.stay and run_state.position not in known.common_steps
        return len(ranked) == 1 and bool(is_chosen or not ranked[0].option.node)

    def holds_anyway(self, ranked: RankedOption, is_first: bool) -> bool:
        """Whether more than the habit of other kinds of task speaks for a step."""
        option, known = ranked.option, self._advisor.learned.familiarity
        return (
            self._run_state.routes.is_drawn(option)
            or (is_first and known is not None and option.key in known.common_steps)
            or self._has_precedent(option.key)
            or self._ranker.conversation.is_requested(option.key)
            or any(each.effect.better == option.key for each in ranked.effects)
        )

    def _has_precedent(self, key: str) -> bool:
        return (self._run_state.position, key) in self._ranker.precedents

    def text(self, steps: tuple[NextStep, ...], budget: int) -> str:
        advisor, run_state, last = self._advisor, self._run_state, self._run_state.last
        notes, is_stuck, breaks_off = [], False, False
        if last and not last.ok:
            recovery = advisor.ranking.recovery(last)
            # What runs did is no reason to go round a prerequisite or a person's step.
            free = {
                s.node or FINISH for s in steps if not s.needs and "drawn path" not in s.reasons
            }
            names = {key: advisor.mention(key) for key in free}
            notes.append(template.word_failure(run_state, recovery, names))
            usual = recovery and recovery.usual_step
            is_stuck = not steps or usual != (steps[0].node or FINISH)
        has_precedent = bool(steps) and self._has_precedent(steps[0].node or FINISH)
        if has_precedent:
            notes.append(template.PRECEDENT)
        elif self.is_unfamiliar and advisor.graph.learned:
            notes.append(template.UNFAMILIAR)
        elif breaks_off := advisor.breaks_off_at(run_state.position):
            notes.append(template.BREAKS_OFF)
        is_sure = has_precedent or not (self.is_unfamiliar or breaks_off)
        return template.word_advice(
            run_state, steps, advisor.followers, budget, notes, is_sure, is_stuck
        )
