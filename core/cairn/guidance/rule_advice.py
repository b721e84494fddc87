"""What rules add to advice: open duties, the rules of the steps on offer, and policies."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache

from cairn.graph.model import Node
from cairn.graph.rules import State
from cairn.guidance.advice import NextStep
from cairn.guidance.observations import Observations
from cairn.guidance.ranking import RankedOption
from cairn.guidance.routes import FINISH, Option
from cairn.guidance.rule_checker import RuleChecker
from cairn.guidance.rule_tests import UNKNOWN, Finding, all_of, shown
from cairn.guidance.run_state import RunState
from cairn.guidance.template import MOST_STEPS
from cairn.text import slug, words

Offered = Callable[[], Mapping[str, Option]]
_HEADING, _BULLET = "Rules:", "\n- "
_SHORTEST_LINE = 30
_MOST_WARNINGS = 3  # in one request
_BELOW = 1.0  # how far a step that a rule speaks against is put under the others


def tested_options(run_state: RunState, checker: RuleChecker) -> list[str]:
    """The options, not yet done, whose edges have a test that holds."""
    if not checker.index.has_edge_tests:
        return []
    options = run_state.routes.options(run_state.position).items()
    return [k for k, o in options if k not in run_state.done and _of_option(o, checker).holds]


def with_rules_applied(
    ranked: list[RankedOption], checker: RuleChecker, tool_of: Callable[[Node], str]
) -> list[RankedOption]:
    """A step goes last if its condition or a state rule fails, or it leaves a duty open."""
    owes, index = bool(checker.open_duties), checker.index
    if not owes and not index.has_edge_tests and not index.states:
        return ranked
    free: list[RankedOption] = []
    held: list[RankedOption] = []
    for each in ranked:
        node = each.option.node
        is_closed = index.has_edge_tests and _of_option(each.option, checker).holds is False
        is_against = owes if node is None else checker.speaks_against(tool_of(node))
        (held if is_closed or is_against else free).append(each)
    if not held:
        return ranked
    highest = max([sum(each.reasons.values()) for each in held])
    lowest = min([sum(each.reasons.values()) for each in free], default=highest)
    drop = min(0.0, lowest - _BELOW - highest)
    return free + [RankedOption(o, why | {"rule": drop}, effects) for o, why, effects in held]


def _of_option(option: Option, checker: RuleChecker) -> Finding:
    """It fails only if every way to it does."""
    ways = [all_of(checker.of_edge(edge) for edge in path if edge.test) for path in option.paths]
    return max(ways, key=lambda way: (way.holds is not False, bool(way.holds)), default=UNKNOWN)


def with_warnings(warnings: Sequence[str], advice: str) -> str:
    """For an agent that did not check its last calls itself."""
    shown_once = [*dict.fromkeys(warnings)][:_MOST_WARNINGS]
    lines = [f"Warning about your last call: {warning}" for warning in shown_once]
    return "\n".join(filter(None, [*lines, advice]))


def word_rules(
    checker: RuleChecker,
    steps: Sequence[NextStep],
    offered: Offered,
    is_users: Callable[[str], bool],
    task: str,
    budget: int,
) -> str:
    """At most `budget` characters, in whole lines."""
    if checker.index.is_empty:
        return ""
    lines: dict[str, None] = {}
    room = budget - len(_HEADING)
    for line in _lines(checker, _explained(steps), offered, is_users, task):
        if (size := len(line) + len(_BULLET)) <= room and line not in lines:
            lines[line] = None
            if (room := room - size) < _SHORTEST_LINE:
                break
    return _BULLET.join([_HEADING, *lines]) if lines else ""


def _explained(steps: Sequence[NextStep]) -> Sequence[NextStep]:
    """Those shown, and one that would have led but for a rule: the user may have asked for it."""
    shown_steps, leader = steps[:MOST_STEPS], None
    best = max([step.score - step.reasons.get("rule", 0) for step in shown_steps], default=0)
    for step in steps[MOST_STEPS:]:
        if "rule" in step.reasons and (score := step.score - step.reasons["rule"]) > best:
            best, leader = score, step
    return [*shown_steps, leader] if leader else shown_steps


def _lines(
    checker: RuleChecker,
    steps: Sequence[NextStep],
    offered: Offered,
    is_users: Callable[[str], bool],
    task: str,
) -> Iterator[str]:
    index = checker.index
    for rule, _, _ in checker.open_duties:
        then = rule.check.then if rule.check.kind == "duty" else ()
        asking = " Ask the user to do that." if then and all(map(is_users, then)) else ""
        yield f"Applies now: {index.texts[rule.id]}{asking}"
    for step in steps if index.has_edge_tests else ():
        option = offered().get(step.node or FINISH)
        if option and (finding := _of_option(option, checker)).holds is not None:
            verdict = "holds" if finding.holds else f"does not hold: {finding.detail}"
            yield f"The condition for {step.tool or 'finishing'} {verdict}."
    said = {""}
    for text, state in index.texts_for(tuple([step.tool for step in steps if step.tool])):
        if state and (values := _last_seen(state, checker.seen)) not in said:
            said.add(values)
            yield text + values
        else:
            yield text
    if index.policies:
        about = f"{slug(steps[0].label).replace('_', ' ')} " if steps else ""
        yield from _likest_first(index.policies, about + task[:500])


def _last_seen(state: State, seen: Observations) -> str:
    if state.argument:
        pairs = seen.at_hand(state.argument, state.field)
        listed = pairs and ", ".join([f"{shown(name)} is {shown(value)}" for name, value in pairs])
        return f" Last seen: {listed}." if listed else ""
    value = seen.latest(state.tool, state.field) if state.field else None
    return "" if value is None else f" Last seen: {shown(value)}."


@lru_cache(maxsize=1_024)
def _likest_first(policies: tuple[str, ...], about: str) -> list[str]:
    """Where not all fit, those that share words with the task and the likeliest step are shown."""
    wanted = {word[:5] for word in words(about) if len(word) > 3}
    return sorted(policies, key=lambda text: -len(wanted & _beginnings(text)))


@lru_cache(maxsize=4_096)
def _beginnings(policy: str) -> frozenset[str]:
    return frozenset(word[:5] for word in words(policy))
