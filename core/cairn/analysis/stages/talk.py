"""Stages for an agent that only talks: what its messages do, bound by example phrases."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cairn.graph.model import Node
from cairn.models.embedder import HashedEmbedder
from cairn.plain_words import PLAIN_WORDS
from cairn.runs.customers import Customers
from cairn.runs.model import Run
from cairn.text import shorten, slug, words

_SENTENCE_END = re.compile(r"(?<=[.!?:。])\s+|\n+|\\n|\":")
_WORDS_A_PHRASE = range(2, 31)
_ALIKE = 0.6  # a little above what the localizer needs
_MOST_MESSAGES = 1_500
_MOST_SENTENCES = 12
_MOST_PHRASES = 12
_MOST_STAGES = 12
_LEAST_SHARE = 0.05  # of the tasks
_ASKED_FOR = re.compile(
    r"\b(?:(?:please|you|to) (?:also )?(?:provide|share|give|send|specify|tell)|may i have|what is)"
    r"(?: me| us)?(?: with)?(?: either)? (?:your|the|an?) (?:(?:first|and|last|full|new|exact) )*"
    r"(?P<what>\w+(?: (?:id|number|code|method|date|details)\b)?)"
)
_FOUND = re.compile(r"\b(found|located|verified|identified)\b")
_DONE = re.compile(r"\b(has|have|i[’']ve)( been| now| successfully)* (\w+ed|sent)\b|\ball set\b")
# In English. A message is named by the first of these that one of its sentences fits.
_ACTS = (
    (re.compile(r"\btransferr?(ed|ing)\b.*\b(human|agent|colleague)"), "Hand over to a person"),
    (
        re.compile(r"\b(please|you|to) confirm\b|\b(like|want)( me)? to proceed|shall i proceed"),
        "Ask to confirm",
    ),
    (_ASKED_FOR, "Ask for {what}"),
    (re.compile(r"\b(unfortunately|unable to|cannot|can[’']t|not possible)\b"), "Explain a limit"),
    (
        re.compile(r"\b(which|what)\b.*\b(you like|you prefer|you want)|let me know which"),
        "Ask for a choice",
    ),
    (_FOUND, "Report what was found"),
    (_DONE, "Report what was done"),
    (re.compile(r"\bhere (is|are)\b|\bhere[’']s\b"), "Show details"),
    (re.compile(r"\bhow (can|may) i (help|assist)"), "Greet"),
    (re.compile(r"you([’']re| are) (very )?welcome|have a \w+ day|goodbye"), "Say goodbye"),
    (re.compile(r"\banything else\b|\bfurther (assistance|help|questions)"), "Offer more help"),
)


@dataclass(frozen=True)
class _Utterance:
    task: str
    act: str  # empty if no rule names it
    phrase: str


def talk_stages(runs: Sequence[Run], fewest_runs: int) -> list[Node]:
    """Commonest first. A phrase keeps only words that several tasks share, and no customer's."""
    said = [(run.task_key, s.text) for run in runs for s in run.steps if s.actor == "agent"]
    said = [(task, text) for task, text in said if text][:_MOST_MESSAGES]
    tasks = len({task for task, _ in said})
    fewest = min(tasks, max(2, fewest_runs, round(_LEAST_SHARE * tasks)))
    shared = Counter(word for _, word in {(task, w) for task, text in said for w in words(text)})
    common = {word for word, number in shared.items() if number >= fewest}
    common &= _agents_words(runs)
    by_act: dict[str, list[_Utterance]] = defaultdict(list)
    for task, text in said:
        if message := _read(task, text, common):
            by_act[message.act].append(message)
    stages: list[tuple[int, str, tuple[str, ...]]] = []
    for act, messages in by_act.items():
        clusters = list(_clusters(messages, min(fewest, 2) if act else fewest))
        if not act:
            stages += [(len(who), f"Say “{shorten(p, 40)}”", (p,)) for p, who in clusters]
        elif len(users := set().union(*(who for _, who in clusters))) >= fewest:
            stages.append((len(users), act, tuple(phrase for phrase, _ in clusters)))
    stages.sort(key=lambda stage: -stage[0])
    nodes = {
        _id(name): Node(id=_id(name), label=name, phrases=phrases, metadata={"actor": "agent"})
        for _, name, phrases in stages[:_MOST_STAGES]
    }
    return list(nodes.values())


def _agents_words(runs: Sequence[Run]) -> set[str]:
    """The general ones, and those that it says unlike a name to customers who did not say them."""
    customers = Customers(runs)
    told: dict[str, set[object]] = defaultdict(set)
    said: set[str] = set()
    for run in runs:
        own = " ".join(step.text for step in run.steps if step.actor == "agent")
        heard = (s.result if s.actor == "agent" else s.text for s in run.steps)
        said.update(words(own))
        nameless = " ".join(t for s in _SENTENCE_END.split(own) for t in _nameless(s))
        for word in {*words(nameless)}.difference(words(" ".join([run.task, *heard]))):
            told[word].add(customers.of(run))
    unprompted = {word for word, who in told.items() if len(who) >= customers.fewest_sharing}
    return {word for word in said if customers.is_general(word)} | (unprompted - customers.names)


def _nameless(sentence: str) -> list[str]:
    """In English, a first word that is not plain may be a name. Elsewhere, one before a comma."""
    first, *rest = sentence.split() or [""]
    later = words(" ".join(rest))
    is_english = 2 * len(PLAIN_WORDS.intersection(later)) >= len(later)
    opening = [first] if first == first.lower() or (first.isalpha() and not is_english) else []
    return [*opening, *(token for token in rest if token == token.lower())]


def _id(name: str) -> str:
    return "_".join(slug(name).split("_")[:7])


def _read(task: str, text: str, common: set[str]) -> _Utterance | None:
    sentences = _SENTENCE_END.split(text, _MOST_SENTENCES)[:_MOST_SENTENCES]
    phrases = [p for s in sentences if len((p := _general(s, common)).split()) in _WORDS_A_PHRASE]
    for rule, name in _ACTS:
        for phrase in phrases:
            if match := rule.search(phrase.lower()):
                return _Utterance(task, re.sub(r"\bid\b", "ID", name.format_map(match)), phrase)
    # One that has lost its opening words would be no name.
    openings = {word for s in sentences for word in s.lstrip('*-"{ ').split()[:1]}
    whole = [phrase for phrase in phrases if phrase.split()[0] in openings]
    return _Utterance(task, "", max(whole, key=len)) if whole else None


def _general(sentence: str, common: set[str]) -> str:
    """Without ids, amounts and rare words, or capitalized ones after the first."""
    first, *rest = sentence.split() or [""]
    tokens = [
        first,
        *(t for t in rest if not t[0].isupper() or t.isupper() or t[:2] in ("I'", "I’")),
    ]
    kept = (t for t in tokens if not re.search(r"[\d@_]", t) and common.issuperset(words(t)))
    return " ".join(filter(None, (token.strip('*-"{}') for token in kept)))


def _clusters(messages: list[_Utterance], fewest: int) -> Iterator[tuple[str, set[str]]]:
    """The phrases that stand for most messages, greedily, each with the tasks that it covers."""
    vectors = HashedEmbedder().embed([message.phrase for message in messages])
    likeness = vectors @ vectors.T
    likeness[likeness < _ALIKE] = 0
    for _ in range(_MOST_PHRASES):
        centre = int(likeness.sum(axis=1).argmax())
        members = np.flatnonzero(likeness[centre])
        if len(tasks := {messages[at].task for at in members}) >= max(1, fewest):
            yield messages[centre].phrase, tasks
        likeness[:, members] = likeness[members] = 0
