"""Words the conditions of a way through the graph, and tells where one clearly holds or fails."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain

from cairn.graph.model import Edge, Graph, NodeType
from cairn.guidance.clauses import (
    SWITCHED_ON,
    WISHES,
    WORKED,
    Clause,
    clauses,
    lowered,
    pattern_of,
    stems,
    terms,
    word_set,
)
from cairn.guidance.cues import Conversation
from cairn.guidance.faults import shows_fault
from cairn.guidance.routes import Routes
from cairn.guidance.run_state import RunState
from cairn.runs.model import Step
from cairn.text import slug, words

FIT_OF_THE_LATEST = 2.0
_YES, _NO = word_set("yes y true"), word_set("no n false")
_VERBS = word_set("is are was were has have")
_LOOKING = word_set(
    "get find check look lookup read search list fetch verify identify authenticate view review"
)
_ANSWER = re.compile(r"(\w+)\W*(?:[(,:].*)?", re.DOTALL)  # "No", or "No (3G or better)"
_OR, _AND = re.compile(r"\bor\b"), re.compile(r"\b(?:and|but)\b|[,;]")
_UNLESS = re.compile(r"\bunless\b")
_LEAD = re.compile(r"^(?:only )?(?:if|when|once)\b")
_SHORT_ANSWER = 2  # words


def worded(edge: Edge, graph: Graph) -> str:
    """An answer keeps its question: "Is it paid? Yes"."""
    condition = " ".join(edge.when.split())
    question = _question(edge, graph)
    if not condition or not question or question.casefold() in condition.casefold():
        return condition
    return f"{question}{'' if question[-1] in '?？:' else ':'} {condition}"


def _question(edge: Edge, graph: Graph) -> str:
    source = graph.node_by_id.get(edge.source)
    if source is None or source.is_start:
        return ""
    name = " ".join(source.name.split())
    if "?" in name or "？" in name:
        return name
    is_short = len(edge.condition.split()) <= _SHORT_ANSWER
    is_decision = source.type is NodeType.REASONING and source.id not in graph.learned
    return (
        name if source.label and (_answer(edge) is not None or (is_decision and is_short)) else ""
    )


def _answer(edge: Edge) -> bool | None:
    found = _ANSWER.fullmatch(edge.condition.strip().casefold())
    return found[1] in _YES if found and found[1] in _YES | _NO else None


@dataclass(frozen=True)
class Statement:
    """That some terms come together in one clause, affirmed or denied."""

    terms: frozenset[str]
    holds: bool

    @property
    def is_about_a_state(self) -> bool:
        return any(t in (WORKED, SWITCHED_ON) or not t.isalpha() for t in self.terms)


@dataclass(frozen=True)
class Claim:
    """A condition as it was read: any of several lists of statements."""

    ways: tuple[tuple[Statement, ...], ...]
    answer: bool  # False for the "No" branch of a question
    is_wish: bool  # only the user's words can say
    is_label: bool  # such as "Refund", which a result may mention in passing

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset().union(*(each.terms for way in self.ways for each in way))

    @cached_property
    def can_be_fixed(self) -> bool:
        """A complaint that something fails, or is off, holds only until something is done."""
        return not self.terms.isdisjoint((WORKED, SWITCHED_ON))

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return pattern_of(self.terms)

    def less(self, common: frozenset[str]) -> "Claim":
        """Among "cancel an order" and "return an order", the verb alone tells."""
        ways = tuple(
            tuple(
                s if s.is_about_a_state else Statement(s.terms - common or s.terms, s.holds)
                for s in way
            )
            for way in self.ways
        )
        return replace(self, ways=ways)


def claim_of(edge: Edge, graph: Graph) -> Claim:
    question, answer = _question(edge, graph), _answer(edge)
    text = edge.condition if answer is None else question
    ways = _statements(text)
    is_wish = not WISHES.isdisjoint(words(f"{question} {edge.condition}"))
    is_state = any(each.is_about_a_state for way in ways for each in way)
    is_label = answer is None and not is_state and _VERBS.isdisjoint(words(text))
    return Claim(ways, answer is not False, is_wish, is_label)


@lru_cache(maxsize=4_096)
def _statements(text: str) -> tuple[tuple[Statement, ...], ...]:
    text = _UNLESS.sub("not", _LEAD.sub("", lowered(text).strip()))
    ways = [[terms(part) for part in _AND.split(way) if part.strip()] for way in _OR.split(text)]
    # In "not paid or shipped" it is unclear how far the denial reaches.
    if len(ways) > 1 and not all(all(part.values()) for part in ways[0]):
        return ()
    return tuple(
        tuple(Statement(frozenset(part), all(part.values())) for part in way) for way in ways if way
    )


def fit_of(claim: Claim, heard: Sequence[Step]) -> float:
    """Above 0 if it holds and below if it fails; the further, the later that was heard.

    `heard` has results and the user's messages, the latest first.
    """
    for place, step in enumerate(heard):
        if claim.is_wish and step.tool:
            continue
        said = clauses(step.result if step.tool else step.text, claim.pattern)
        is_mentioned = any(not claim.terms.isdisjoint(clause) for clause in said)
        if is_mentioned or (step.tool and WORKED in claim.terms):
            ways = {_all(_says(step, said, each, claim) for each in way) for way in claim.ways}
            if True in ways or ways == {False}:
                weight = FIT_OF_THE_LATEST - place / (1 + place)
                return weight if (True in ways) == claim.answer else -weight
            if is_mentioned and not (claim.is_wish or claim.is_label):
                break  # what was said of it earlier may no longer hold
    return 0


def _all(verdicts: Iterable[bool | None]) -> bool | None:
    found = set(verdicts)
    return False if False in found else None if None in found else True


@lru_cache(maxsize=1_024)
def _subject(tool: str) -> frozenset[str]:
    """A result of `check_payment` is about a payment, though it says only "failed"."""
    return frozenset(stems(tool))


def _says(step: Step, said: Sequence[Clause], statement: Statement, claim: Claim) -> bool | None:
    wanted = statement.terms - _subject(step.tool or "") or statement.terms
    found = set()
    for clause in said if wanted else ():
        if step.tool and claim.is_label and len(clause) > 2 * len(wanted):
            continue
        if wanted <= clause.keys():
            # "Refund failed" says nothing for "refund", unless that is what the user wants.
            if clause.get(WORKED, True) or WORKED in wanted or claim.is_wish:
                found.add(all(clause.get(term, True) for term in statement.terms))
        elif wanted - clause.keys() == {WORKED} and not all(clause.values()) and shows_fault(step):
            found.add(False)  # "cannot send MMS", for "MMS works"
    if wanted == {WORKED} and not step.ok:
        found = {False}
    return found.pop() == statement.holds if len(found) == 1 else None


# A position's claims and, by option and way, the places of those on it.
_Read = tuple[list[Claim], dict[str, list[list[int]]]]


class Conditions:
    """Those of one graph, each read once."""

    def __init__(self, routes: Routes, *, learned_too: bool) -> None:
        self._routes, self._learned_too = routes, learned_too
        self._claims: dict[str, _Read] = {}

    def fits(self, run_state: RunState, conversation: Conversation) -> dict[str, list[float]]:
        """For each option that has a condition, the fit of each way to it."""
        position = run_state.position
        if position not in self._claims:
            self._claims[position] = self._read(position)
        claims, ways = self._claims[position]
        found = []
        for claim in claims:
            is_stale = claim.can_be_fixed and self._has_acted(run_state)
            found.append(fit_of(claim, conversation.news if is_stale else conversation.heard))
        return {key: [_of_way(way, found) for way in each] for key, each in ways.items()}

    def _has_acted(self, run_state: RunState) -> bool:
        """Whether it has done more than look things up."""
        steps = chain([run_state.position] if run_state.stay else [], run_state.done)
        names = (slug(self._routes.graph.name_of(step)) for step in steps)
        return any(_LOOKING.isdisjoint(name.split("_")) for name in names)

    def _read(self, position: str) -> _Read:
        graph, options = self._routes.graph, self._routes.options(position)
        claims = {
            edge.key: claim_of(edge, graph)
            for option in options.values()
            for path in option.paths
            for edge in path
            if edge.condition.strip() and not edge.test  # a test says more than its words
            if (self._learned_too or edge.key not in graph.learned)
        }
        siblings: dict[str, list[frozenset[str]]] = defaultdict(list)
        for key, claim in claims.items():
            siblings[key.source].append(claim.terms)
        common = {at: frozenset.intersection(*all_) for at, all_ in siblings.items() if all_[1:]}
        places: dict[Claim, int] = {}
        place_of = {
            key: places.setdefault(claim.less(common.get(key.source, frozenset())), len(places))
            for key, claim in claims.items()
        }
        ways = {
            key: [[place_of[e.key] for e in path if e.key in claims] for path in option.paths]
            for key, option in options.items()
        }
        return list(places), {key: each for key, each in ways.items() if any(each)}


def _of_way(places: list[int], found: list[float]) -> float:
    if len(places) < 2:
        return found[places[0]] if places else 0
    fits = [found[place] for place in places]
    return min(fits) if min(fits) < 0 else sum(fits) / len(fits)
