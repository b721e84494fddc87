"""Checks a graph's rules against one run, a step at a time."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from cairn.graph.model import END_NAMES, Edge, Graph
from cairn.graph.rules import Duty, Policy, Repeat, Rule, State
from cairn.guidance.observations import Observations
from cairn.guidance.rule_tests import Call, Finding, begins, evaluate, fails_whatever_is_named
from cairn.runs.model import Step, as_text
from cairn.text import slug

_NO_CALL = Call()


class Breach(NamedTuple):
    rule: Rule
    at: int  # the index of the call; for a duty, of the call with which it began
    detail: str = ""

    @property
    def is_duty(self) -> bool:
        return isinstance(self.rule.check, Duty)

    @property
    def sentence(self) -> str:
        """With this run's values, so it is for the run's agent and the run's page alone."""
        here = f"Here {self.detail}." if self.detail else ""
        return " ".join(filter(None, [self.rule.sentence, here, self.rule.guidance.strip()]))


class RuleIndex:
    """A graph's rules by tool. Shared by all runs."""

    def __init__(self, rules: Iterable[Rule], edges: Iterable[Edge] = ()) -> None:
        self.rules = tuple(rules)
        self.of_call: dict[str, list[Rule]] = defaultdict(list)  # policies of a tool too
        self.begun_by: dict[str, list[tuple[Rule, Duty]]] = defaultdict(list)
        self.states: dict[str, list[State]] = defaultdict(list)
        self.shown_with: dict[str, list[Rule]] = defaultdict(list)
        self.met_by: dict[str, list[str]] = defaultdict(list)
        self.texts = {rule.id: f"{rule.sentence} {rule.guidance}".strip() for rule in self.rules}
        self._short_texts: dict[tuple[str, tuple[str, ...]], str] = {}
        self.texts_for = lru_cache(maxsize=1_024)(self._texts_for)
        self.policies = tuple(self.texts[rule.id] for rule in self.rules if not rule.tools)
        for rule in self.rules:
            for tool in dict.fromkeys(map(slug, rule.tools)):
                if isinstance(rule.check, Duty):
                    self.begun_by[tool].append((rule, rule.check))
                else:
                    self.of_call[tool].append(rule)
                    if not isinstance(rule.check, Repeat):  # advice warns of that as it happens
                        self.shown_with[tool].append(rule)
                if isinstance(rule.check, State):
                    self.states[tool].append(rule.check)
            for tool in rule.check.then if isinstance(rule.check, Duty) else ():
                self.met_by[slug(tool)].append(rule.id)
        tests = [edge.test for edge in edges if edge.test]
        self.has_edge_tests = bool(tests)
        self.is_empty = not self.rules and not tests
        checks = [*(rule.check for rule in self.rules), *tests]
        self.reads_fields = any(isinstance(c, State | Duty) and c.field for c in checks)

    def _texts_for(self, tools: tuple[str, ...]) -> list[tuple[str, State | None]]:
        """What bears on the choice of a step comes before what bears only on its arguments."""
        on_offer: dict[str, tuple[Rule, dict[str, None]]] = {}
        for tool in tools:
            for rule in self.shown_with.get(slug(tool), ()):
                on_offer.setdefault(rule.id, (rule, {}))[1][tool] = None
        ordered = sorted(on_offer.values(), key=lambda e: e[0].check.kind in ("source", "shape"))
        return [
            (self._text_for(rule, tuple(own)), rule.check if rule.check.kind == "state" else None)
            for rule, own in ordered
        ]

    def _text_for(self, rule: Rule, tools: tuple[str, ...]) -> str:
        """Naming only those of its tools that are on offer."""
        if (text := self._short_texts.get((rule.id, tools))) is None:
            sentence = rule.model_copy(update={"tools": tools}).sentence
            text = self._short_texts[rule.id, tools] = f"{sentence} {rule.guidance}".strip()
        return text

    @classmethod
    def of(cls, graph: Graph) -> "RuleIndex":
        return cls(graph.rules, graph.edges)


class RuleChecker:
    def __init__(self, index: RuleIndex, task: str = "") -> None:
        self.index = index
        self.seen = Observations(task, index.reads_fields)
        self._steps = 0
        self._against: dict[str, bool] = {}  # by tool, kept until the next result
        self._open: dict[str, dict[str, Breach]] = {}  # duties, by rule and by what they are about
        self.begun: set[str] = set()  # the ids of the duties that ever began

    def follow(self, step: Step) -> None:
        if self.index.is_empty:
            return
        self.seen.follow(step)
        if step.tool and step.ok:
            self._against.clear()
            tool = slug(step.tool)
            for rule_id in self.index.met_by.get(tool, ()):
                self._open.pop(rule_id, None)
            for rule, duty in self.index.begun_by.get(tool, ()):
                about = as_text(step.arguments) if duty.shows else ""
                if begins(duty, step.result, self.seen.result):
                    self._open.setdefault(rule.id, {}).setdefault(about, Breach(rule, self._steps))
                    self.begun.add(rule.id)
                elif (cases := self._open.get(rule.id)) and cases.pop(about, None) and not cases:
                    del self._open[rule.id]
        self._steps += 1

    def findings(self, tool: str, arguments: Any = None) -> list[tuple[Rule, Finding]]:
        """Of each rule that checks this call."""
        if not (rules := self.index.of_call.get(slug(tool))):
            return []
        call = Call(tool, arguments)
        return [
            (rule, evaluate(rule.check, call, self.seen))
            for rule in rules
            if not isinstance(rule.check, Duty | Policy)
        ]

    def breaches(self, tool: str, arguments: Any = None) -> list[Breach]:
        """Of a call that is about to be made."""
        found = self.findings(tool, arguments)
        return [Breach(rule, self._steps, f.detail) for rule, f in found if f.holds is False]

    @property
    def open_duties(self) -> list[Breach]:
        """What finishing now would break."""
        return [next(iter(cases.values())) for cases in self._open.values()]

    def warnings(self, tool: str, arguments: Any = None) -> list[str]:
        """One sentence for each broken rule. Asked about finishing, it gives the open duties."""
        duties = self.open_duties if slug(tool) in END_NAMES else []
        return [breach.sentence for breach in (*self.breaches(tool, arguments), *duties)]

    def speaks_against(self, tool: str) -> bool:
        """Whether a call would be warned of, whichever of the things at hand it named."""
        if not (checks := self.index.states.get(slug(tool))):
            return False
        if tool not in self._against:
            self._against[tool] = any(fails_whatever_is_named(each, self.seen) for each in checks)
        return self._against[tool]

    def of_edge(self, edge: Edge) -> Finding:
        return evaluate(edge.test, _NO_CALL, self.seen) if edge.test else Finding(None)
