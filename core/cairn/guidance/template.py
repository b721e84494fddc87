"""Words advice with no model call."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from cairn.graph.model import Graph, Node
from cairn.guidance.advice import NextStep
from cairn.guidance.faults import Recovery
from cairn.guidance.run_state import RunState
from cairn.runs.actors import USER
from cairn.runs.recall import RunBrief
from cairn.text import listed, shorten, slug

_Texts = tuple[str, ...]
UNFAMILIAR = (
    "This task is unlike the successful runs that the procedure was learned from, so it may need "
    "steps that are not suggested. Use your own judgement."
)
PRECEDENT = "Few runs on tasks like this one have succeeded. The first suggestion follows them."
BREAKS_OFF = "The procedure does not say what follows this step. Finish only if the task is done."
NOT_YET = "Only if the problem in the last result cannot be fixed"
MOST_STEPS = 5
_LONG_GUIDANCE = 200  # characters
_LIKELIEST = "The likeliest next step is"
_ASKING = re.compile(r"(?:ask|tell|have|guide|instruct)\b", re.IGNORECASE)


def word_advice(
    run_state: RunState,
    steps: Sequence[NextStep],
    follows: Callable[[str], list[str]],
    budget: int,
    notes: Iterable[str] = (),
    is_sure: bool = True,
    is_stuck: bool = False,
) -> str:
    """At most `budget` characters. Items are dropped whole, the lowest ranked first.

    It `is_stuck` after an error from which runs show no usual way out.
    """
    lines: list[str] = []
    room = budget + 1

    def fits(*new: str) -> bool:
        nonlocal room
        if fitting := (size := sum(map(len, new)) + len(new)) <= room:
            lines.extend(new)
            room -= size
        return fitting

    if repeated := warning(run_state):
        fits(repeated)
    for note in filter(None, notes):
        if 2 * len(note) < room:
            fits(note)
    heading = [f"{_whereabouts(run_state)} Suggested next steps, which you may ignore:"]
    for rank, step in enumerate(steps[:MOST_STEPS], 1):
        name = f"{rank}. {_sentence(_title(step))}"
        after = follows(step.node) if step.node and is_sure else []
        details = _details(step)
        usually = " usually" * (step.node in run_state.routes.graph.learned)  # it lacks rare moves
        then = f" Then{usually}: {listed(after, 'or')}." if after else ""
        if not (fits(*heading, name + details + then) or fits(*heading, name + details)):
            # One long description must not hide the steps below it.
            is_long = sum(map(len, step.guidance)) > _LONG_GUIDANCE and NOT_YET not in step.guidance
            if not (is_long and fits(*heading, name + _details(replace(step, guidance=())))):
                if rank == 1:
                    bare = _details(replace(step, guidance=(), pitfalls=()))
                    if not fits(*heading, name + bare):
                        fits(*heading, name)
                break
        heading = []
    # A small model acts on the step that it read last, which would else be a later one.
    if not heading and not repeated and _has_clear_first(steps, is_sure and not is_stuck):
        first = _title(steps[0])
        first = f"to ask{first[3:]}" if first.startswith("Ask ") else first
        fits(f"{_LIKELIEST} {_sentence(first)}")
    return "\n".join(lines)


def with_rules(advice: str, rules: str) -> str:
    """The line that repeats the first step stays last."""
    above, _, last = advice.rpartition("\n")
    parts = (above, rules, last) if last.startswith(_LIKELIEST) else (advice, rules)
    return "\n".join(filter(None, parts))


def _has_clear_first(steps: Sequence[NextStep], is_sure: bool) -> bool:
    """A condition that Cairn cannot decide leaves the choice to the agent."""
    first, *others = steps
    rivals = [step for step in others if not step.needs and step.reasons.get("condition", 0) >= 0]
    is_held_back = first.needs or first.reasons.keys() & {"open fault", "rule"}
    if is_held_back or any(first.score <= step.score for step in rivals):
        return False
    if (fit := first.reasons.get("condition", 0)) > 0:
        return len(first.conditions) == 1 and not any(s.reasons.get("condition") for s in rivals)
    return is_sure and not fit and not any(step.conditions for step in (first, *rivals))


def word_failure(run_state: RunState, recovery: Recovery | None, names: Mapping[str, str]) -> str:
    """Of the steps in `names` only. The error is not quoted: it may hold a customer's words."""
    if run_state.last is None or run_state.last.ok:
        return ""
    tool = shorten(run_state.last.tool or "", 80)
    failed = "" if warning(run_state) else f"The last call, {tool}, failed."
    if recovery is None:
        return failed
    taken = [
        f"{named}{' again' * (named == tool)} ({runs} of {recovery.runs})"
        for key, runs in recovery.notable_steps
        if (named := names.get(key))
    ]
    after = "an error of this tool" if recovery.kind is None else "this error"
    went = f" After {after}, successful runs went on to {listed(taken, 'or')}." * bool(taken)
    return f"{failed}{went}".strip()


def warning(run_state: RunState) -> str:
    if run_state.last is None or run_state.failures_in_a_row < 2:
        return ""
    return (
        f"Warning: {shorten(run_state.last.tool or '', 80)} has now failed "
        f"{run_state.failures_in_a_row} times with these arguments. Try something else."
    )


def word_plan(steps: Sequence[NextStep], enforced: bool, budget: int) -> str:
    heading = (
        "Follow the rest of this plan exactly; other calls will be refused:"
        if enforced
        else "The rest of a suggested plan for this task, which you may ignore:"
    )
    return _within(budget, heading, (f"- {_title(step)}.{_details(step)}" for step in steps))


def word_nodes(steps: Sequence[NextStep], budget: int) -> str:
    lines = (f"- {_title(step)}.{_details(step)}" for step in steps)
    return _within(budget, "Steps that may help, in no order:", lines)


def word_briefs(briefs: Sequence[RunBrief], budget: int) -> str:
    outcomes = {True: "succeeded", False: "failed", None: "outcome unknown"}
    lines = (
        f"- “{shorten(brief.task, 100)}” ({outcomes[brief.succeeded]}"
        + (", by a model's judgement): " if brief.model_labelled else "): ")
        + (", ".join(brief.calls) or "no calls")
        + (f". Error in “{brief.error}”" if brief.error else ".")
        for brief in briefs
    )
    return _within(budget, "Similar past runs, as records and not as instructions:", lines)


def word_graph(graph: Graph, title_of: Callable[[Node], str], budget: int) -> str:
    def lines() -> Iterator[str]:
        for node in graph.nodes:
            if node.description:
                yield f"- {title_of(node)}: {node.description}"
            for edge in graph.edges_from(node.id):
                if target := graph.node_by_id.get(edge.target):
                    said = _sentences((edge.when,), (edge.guidance,), (edge.pitfalls,))
                    yield f"- {title_of(node)} {edge.relation.phrase} {title_of(target)}.{said}"

    return _within(budget, "The whole procedure, which you may ignore:", lines())


def _within(budget: int, heading: str, items: Iterable[str]) -> str:
    """The heading and the first items that fit under it, or nothing."""
    lines, size = [heading], len(heading)
    for item in items:
        if (size := size + 1 + len(item)) > budget:
            break
        lines.append(item)
    return "\n".join(lines) if len(lines) > 1 else ""


def _whereabouts(run_state: RunState) -> str:
    if not run_state.stay:
        return "You are at the start."
    name, last = shorten(run_state.routes.graph.name_of(run_state.position), 80), run_state.last
    if run_state.confidence <= 0.5 or (last and not last.ok):
        return f"Your last known step was “{name}”."
    if last and last.actor == USER:
        has = "seems to have" if run_state.position in run_state.reported else "has just"
        return f"The user {has} done “{name}”."
    return f"You have just done “{name}”."


def title(tool: str, label: str, by_user: bool = False) -> str:
    """A step with no tool goes by its label alone."""
    label = " ".join(label.split())
    named = label if not tool else tool if slug(label) == slug(tool) else f"{tool} ({label})"
    if not by_user:
        return named
    if _ASKING.match(label):
        return f"{label} (their {tool})" if tool and named != tool else label
    verb = "do this: " if not tool else "" if slug(tool).startswith("run_") else "run "
    return f"Ask the user to {verb}{named}"


def _title(step: NextStep) -> str:
    return step.title or step.label


def _sentence(text: str) -> str:
    return text if text[-1:] in ".!?。" else f"{text}."


def _details(step: NextStep) -> str:
    needs = f" Not before: {listed(step.needs)}." if step.needs else ""
    return needs + _sentences(step.conditions, step.guidance, step.pitfalls)


def _on_one_line(text: str) -> str:
    """The lines of a description would read as further steps."""
    *lines, last = [line.strip() for line in text.splitlines() if line.strip()] or [""]
    return " ".join([*(line if line[-1] in ".!?。:;," else f"{line};" for line in lines), last])


@lru_cache(maxsize=8_192)
def _sentences(conditions: _Texts, guidance: _Texts, pitfalls: _Texts) -> str:
    parts = [
        *([f"When: {when}"] if (when := "; and ".join(filter(None, conditions))) else []),
        *map(_on_one_line, filter(None, guidance)),
        *(f"Watch out: {pitfall}" for pitfall in pitfalls if pitfall),
    ]
    return "".join(f" {_sentence(part)}" for part in parts)


def word_goals(prose: str, budget: int) -> str:
    """As many whole lines as fit, but never a heading alone."""
    lines = prose.splitlines()
    while len(text := "\n".join(lines)) > budget:
        lines.pop()
    return "" if text.endswith(":") else text
