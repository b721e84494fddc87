"""One run in progress under an advisor."""

from collections import deque
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import takewhile
from typing import Any

from cairn.graph.model import Node
from cairn.guidance import prompts, template
from cairn.guidance.advice import FINISHING, Advice, NextStep, Permission
from cairn.guidance.advisor import Advisor
from cairn.guidance.boundary import check_boundary
from cairn.guidance.local_advice import LocalAdvice
from cairn.guidance.preplay import search_path, similar_paths
from cairn.guidance.ranking import RankedOption, Ranker
from cairn.guidance.routes import Option
from cairn.guidance.rule_advice import tested_options, with_rules_applied, word_rules
from cairn.guidance.rule_checker import RuleChecker
from cairn.guidance.run_state import RunState
from cairn.guidance.settings import Preplay, Scope
from cairn.models.chat import BadReplyError, ModelError
from cairn.models.embedder import HashedEmbedder, Vector
from cairn.runs.actors import USER
from cairn.runs.model import Step
from cairn.runs.recall import RunBrief
from cairn.text import slug

_RUNS_RECALLED = 10
_MOST_NODES_LISTED = 30
_PLANNER_READS = 8_000  # characters of the graph
_WEIGHT_OF_WORDS = 4.0  # of a node's likeness to the task, where no run says more


class AdviceSession:
    def __init__(self, advisor: Advisor, task: str, steps: Iterable[Step] = ()) -> None:
        self._advisor = advisor
        self._settings = advisor.settings
        self._task = task
        self._model = advisor.model
        self._model_error = ""
        self._recent: deque[Step] = deque(maxlen=prompts.STEPS_SHOWN)
        self._planned_steps_done = 0
        self._advice: Advice | None = None
        self.run_state = RunState(advisor.localizer, task)
        self.rules = RuleChecker(advisor.rules, task)
        self._ranker = Ranker(advisor.ranking, task, self._embed_task())
        self._fresh_ranker = self._ranker.fork()
        self._local = LocalAdvice(advisor, self.run_state, self._ranker, task)
        for step in steps:
            self.follow(step)

    def follow(self, step: Step) -> None:
        for call, node in self._local.users_part.follow(step, self.run_state):
            self._take(call, node, self.run_state.follow_report)
        self._take(step, self.run_state.locate(step), self.run_state.follow_to)
        if step.actor == USER:
            self._local.hear(step.text)
        self._recent.append(step)
        self._advice = None

    def _take(self, step: Step, node: Node | None, move: Callable[[Step, Any], object]) -> None:
        done_before = len(self.run_state.done)
        move(step, node)
        self.rules.follow(step)
        self._ranker.conversation.follow(step, node.id if node else None)
        if len(self.run_state.done) > done_before:
            self._ranker.note_done(self.run_state.position)
        if node and step.ok and self._settings.preplay is not Preplay.OFF:
            ahead = [planned.node for planned in self._rest_of_plan]
            self._planned_steps_done += ahead.index(node.id) + 1 if node.id in ahead else 0

    def ranked(self) -> list[RankedOption]:
        """With no reasons where there is nothing to choose."""
        if len(options := self.run_state.offered()) < 2:
            return [RankedOption(option, {}) for option in options.values()]
        ranked = self._ranker.rank(self.run_state, tested_options(self.run_state, self.rules))
        return with_rules_applied(ranked, self.rules, self._advisor.tool_of)

    def advise(self) -> Advice:
        """Asking again before the next step costs nothing."""
        if self._advice is None:
            self._advice = self._compose()
        return self._advice

    def check(self, tool: str, arguments: Any = None) -> Permission:
        """Always yes, unless the settings enforce the plan or the approved-only boundary."""
        warnings = self.rules.warnings(tool, arguments)
        if self._settings.preplay is Preplay.ENFORCED and self.plan:
            done = self._planned_steps_done
            open_nodes = {planned.node for planned in self.plan[max(0, done - 1) : done + 1]}
            if not any(node.id in open_nodes for node in self.run_state.localizer.nodes_of(tool)):
                due = (self._rest_of_plan or (FINISHING,))[0].tool or "to finish"
                return Permission(
                    False, f"{tool} is off the plan. The next step is {due}.", warnings
                )
        if self._settings.approved_only:
            return check_boundary(self.run_state, Step(tool=tool, arguments=arguments), warnings)
        return Permission(True, warnings=warnings)

    @cached_property
    def plan(self) -> tuple[NextStep, ...]:
        """One path for this task, as it looked before the first step."""
        path = self._path_by_model() or search_path(
            RunState(self._advisor.localizer, self._task),
            self._fresh_ranker,
            similar_paths(self._advisor.learned.paths, self._task),
            lambda node: 0 if self._advisor.learned.weights else self._likeness(node),
        )
        if self._local.is_unfamiliar and self._settings.preplay is not Preplay.ENFORCED:
            path = tuple(
                takewhile(lambda o: self._local.holds_anyway(RankedOption(o, {}), True), path)
            )
        return tuple(map(self._advisor.describe, path))

    @property
    def _rest_of_plan(self) -> tuple[NextStep, ...]:
        return self.plan[self._planned_steps_done :]

    def _compose(self) -> Advice:
        settings, run_state = self._settings, self.run_state
        plan = self.plan if settings.preplay is not Preplay.OFF else ()
        recalled = tuple(e for e, _ in self._similar[: settings.recall]) if settings.recall else ()
        shares = 2 * (settings.scope is not Scope.NOTHING) + bool(plan) + bool(recalled)
        goals = template.word_goals(self._advisor.goals, settings.budget // 2)
        share = (settings.budget - len(goals) - bool(goals)) // max(1, shares) - 1
        enforced = settings.preplay is Preplay.ENFORCED
        extras = [
            template.word_plan(self._rest_of_plan, enforced, share) if plan else "",
            template.word_briefs(recalled, share) if recalled else "",
            goals,
        ]
        room = settings.budget - sum(len(extra) + 1 for extra in extras if extra)
        steps, text = self._step_advice(room)
        if settings.scope is Scope.NOTHING:
            steps = self._rest_of_plan[:1] if plan else self._steps_recalled(recalled)
        text = "\n".join(filter(None, [text, *extras]))
        position = run_state.position or None
        return Advice(
            text,
            position,
            steps,
            run_state.confidence,
            plan,
            recalled,
            self._model_error,
            self._local.is_unfamiliar,
        )

    def _step_advice(self, budget: int) -> tuple[tuple[NextStep, ...], str]:
        advisor, run_state, rules = self._advisor, self.run_state, ""
        match self._settings.scope:
            case Scope.NOTHING:
                return (), ""
            case Scope.NODES:
                steps = tuple(
                    step for step in self._nodes_like_task if step.node not in run_state.done
                )
                text = template.word_nodes(steps, budget)
            case Scope.WHOLE:
                options = run_state.offered().values()
                steps = tuple(advisor.describe(o, unmet=run_state.unmet(o.key)) for o in options)
                text = advisor.whole_text(budget)
            case Scope.LOCAL:
                steps = tuple(self._local.steps(self.rules))
                is_users = self._local.users_part.has_tool
                rules = word_rules(
                    self.rules, steps, run_state.offered, is_users, self._task, budget // 2
                )
                budget -= len(rules) + bool(rules)
                text = self._local.text(steps, budget)
        return steps, template.with_rules(self._reworded(text, budget), rules)

    def _reworded(self, text: str, budget: int) -> str:
        if not self._model or not text:
            return text
        warning = template.warning(self.run_state)
        room = budget - len(warning) - 1
        try:
            said = prompts.word_by_model(self._model, self._task, self._recent, text, room)
        except ModelError as error:
            self._do_without_model(error)
            return text
        return f"{warning}\n{said}".strip()

    def _path_by_model(self) -> tuple[Option, ...]:
        advisor = self._advisor
        if not self._model or not (procedure := advisor.whole_text(_PLANNER_READS)):
            return ()
        similar = self._similar[:4] if self._settings.recall else []
        past = template.word_briefs([brief for brief, _ in similar], 2_000)
        try:
            names = prompts.plan_by_model(self._model, self._task, procedure, past)
        except ModelError as error:
            self._do_without_model(error)
            return ()
        by_name = {
            slug(name): node
            for node in advisor.graph.nodes
            if node.is_step
            for name in (advisor.tool_of(node), node.id, node.name, advisor.title_of(node))
        }
        nodes = [
            by_name[slug(name)] for name in names[:_MOST_NODES_LISTED] if slug(name) in by_name
        ]
        if not nodes:
            self._model_error = f"The plan of {self._model.name} named no step of the graph."
        return (*map(Option, nodes), Option(None)) if nodes else ()

    def _do_without_model(self, error: ModelError) -> None:
        self._model_error = str(error)
        if not isinstance(error, BadReplyError):
            self._model = None  # a server that hangs holds up one step of a run, not all of them

    def _embed_task(self) -> Vector | None:
        try:
            return self._advisor.embedder.embed([self._task])[0] if self._advisor.records else None
        except ModelError as error:
            self._model_error = str(error)
            return None

    @cached_property
    def _similar(self) -> list[tuple[RunBrief, float]]:
        try:
            return self._advisor.recall.similar(self._task, _RUNS_RECALLED)
        except ModelError as error:
            self._model_error = str(error)
            return []

    def _steps_recalled(self, recalled: tuple[RunBrief, ...]) -> tuple[NextStep, ...]:
        """What the recalled runs that did not fail did after the last call that worked here."""
        last = next((s.tool for s in reversed(self._recent) if s.tool and s.ok), None)
        following: list[str | None] = []
        for brief in recalled:
            tools = [None, *(call.split(" ")[0] for call in brief.calls), None]
            if brief.succeeded is not False and last in tools:
                following.append(tools[tools.index(last) + 1])
        return tuple(NextStep(t, None, t) if t else FINISHING for t in dict.fromkeys(following))

    @cached_property
    def _nodes_like_task(self) -> list[NextStep]:
        nodes = [node for node in self._advisor.graph.nodes if node.is_step]
        likest = sorted(nodes, key=self._likeness, reverse=True)[:_MOST_NODES_LISTED]
        return [self._advisor.describe(Option(n), {"task": self._likeness(n)}) for n in likest]

    @cached_property
    def _task_words(self) -> Vector:
        return HashedEmbedder().embed([self._task])

    def _likeness(self, node: Node) -> float:
        return _WEIGHT_OF_WORDS * (self._task_words @ self._advisor.vector_of(node)).item()
