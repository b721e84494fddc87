"""What rules add to advice: open duties, the rules of the steps on offer, and policies."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain

from cairn.graph.model import Node
from cairn.graph.rules import Duty, Repeat, Rule, Shape, Source, State
from cairn.guidance.advice import NextStep
from cairn.guidance.ranking import RankedOption
from cairn.guidance.routes import FINISH, Option
from cairn.guidance.rule_checker import RuleChecker
from cairn.guidance.rule_tests import UNKNOWN, Finding, all_of, shown
from cairn.guidance.template import MOST_STEPS
from cairn.text import slug, words

Offered = Callable[[], Mapping[str, Option]]
_HEADING = "Rules:"
_SHORTEST_LINE = 30
_MOST_WARNINGS = 3  # in one request
_BELOW = 1.0  # how far a step that a rule speaks against is put under the others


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
    if not free or not held:
        return ranked
    lowest = min(sum(each.reasons.values()) for each in free)
    drop = min(0.0, lowest - _BELOW - max(sum(each.reasons.values()) for each in held))
    return free + [each._replace(reasons=each.reasons | {"rule": drop}) for each in held]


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
    lines, room = [_HEADING], budget - len(_HEADING)
    for line in chain(
        _duties(checker, is_users), _lines(checker, _explained(steps), offered, task)
    ):
        if len(line) + 3 <= room and f"- {line}" not in lines:
            lines.append(f"- {line}")
            room -= len(line) + 3
        if room < _SHORTEST_LINE:
            break
    return "\n".join(lines) if lines[1:] else ""


def _explained(steps: Sequence[NextStep]) -> list[NextStep]:
    """Those shown, and one that would have led but for a rule: the user may have asked for it."""
    leader = max(steps, key=lambda step: step.score - step.reasons.get("rule", 0), default=None)
    return [
        step
        for at, step in enumerate(steps)
        if at < MOST_STEPS or (step is leader and "rule" in step.reasons)
    ]


def _duties(checker: RuleChecker, is_users: Callable[[str], bool]) -> Iterator[str]:
    for rule, *_ in checker.open_duties:
        then = rule.check.then if isinstance(rule.check, Duty) else ()
        asking = " Ask the user to do that." if then and all(map(is_users, then)) else ""
        yield f"Applies now: {checker.index.texts[rule.id]}{asking}"


def _lines(
    checker: RuleChecker, steps: Sequence[NextStep], offered: Offered, task: str
) -> Iterator[str]:
    index = checker.index
    on_offer: dict[str, tuple[Rule, list[str]]] = {}
    for step in steps:
        option = offered().get(step.node or FINISH) if index.has_edge_tests else None
        if option and (finding := _of_option(option, checker)).holds is not None:
            verdict = "holds" if finding.holds else f"does not hold: {finding.detail}"
            yield f"The condition for {step.tool or 'finishing'} {verdict}."
        for rule in index.of_call.get(slug(step.tool), ()) if step.tool else ():
            if not isinstance(rule.check, Repeat):  # the advice warns of that when it happens
                on_offer.setdefault(rule.id, (rule, []))[1].append(str(step.tool))
    # What bears on the choice of a step comes before what bears only on its arguments.
    said = {""}
    for rule, tools in sorted(
        on_offer.values(), key=lambda e: isinstance(e[0].check, Source | Shape)
    ):
        values = _at_hand(rule, checker)
        yield index.text_for(rule, tuple(dict.fromkeys(tools))) + ("" if values in said else values)
        said.add(values)
    if index.policies:
        about = f"{slug(steps[0].label).replace('_', ' ')} " if steps else ""
        yield from _likest_first(index.policies, about + task[:500])


def _at_hand(rule: Rule, checker: RuleChecker) -> str:
    if not isinstance(check := rule.check, State) or not check.field:
        return ""
    if not check.argument:
        value = checker.seen.latest(check.tool, check.field)
        return "" if value is None else f" Last seen: {shown(value)}."
    known = checker.seen.at_hand(check.argument, check.field)
    pairs = ", ".join(f"{shown(name)} is {shown(value)}" for name, value in known)
    return f" Last seen: {pairs}." if pairs else ""


@lru_cache(maxsize=1_024)
def _likest_first(policies: tuple[str, ...], about: str) -> list[str]:
    """Where not all fit, those that share words with the task and the likeliest step are shown."""
    wanted = {word[:5] for word in words(about) if len(word) > 3}
    return sorted(policies, key=lambda text: -len(wanted & {word[:5] for word in words(text)}))
