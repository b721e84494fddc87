"""Reads what a text asserts and what it denies, so that "not paid" never counts as "paid".

It knows English negation only. In other languages it finds words, and the ranking's weights,
which are learned, do the rest.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from cairn.plain_words import PLAIN_WORDS

Clause = Mapping[str, bool]  # by term: False if it is denied
WORKED, SWITCHED_ON = "<worked>", "<on>"  # terms that stand for a word and for its opposite
CHARACTERS_READ = 1_000
_STEM = 6  # letters
_DENIED_TERMS = 2  # after a word such as "not"


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


WISHES = word_set(
    "ask asks asked asking want wants wanted request requests requested wish wishes like"
)
_FILLER = WISHES | word_set(
    """a about all already also am an any are as at been by can currently customer d do does did
    for from get got had has have he her here him his i in is it its just ll m me much my need
    needs now of on only our re really result s say says she so some still that the their them
    there these they this those to turned us user ve very was we were what with yet you your
    longer true yes hi hello thank thanks please how instead rather""",
)
_DENIALS = word_set("no not non never neither nor without cannot unable except")
_DENYING_VALUES = word_set("no false none null 0")  # as in "Data enabled: No"
_HEDGES = word_set("will shall should may might be being awaiting expected")
_OPPOSITES = {
    word: (term, holds)
    for term, holds, listed in (
        (WORKED, True, "succeed succeeds succeeded success successful successfully pass passes"),
        (WORKED, True, "passed work works worked working approved accepted ok"),
        (WORKED, False, "fail fails failed failing failure unsuccessful declined rejected"),
        (WORKED, False, "denied refused error errors"),
        (SWITCHED_ON, True, "enabled"),
        (SWITCHED_ON, False, "off disabled"),
    )
    for word in listed.split()
}
_SYNONYMS = dict.fromkeys(("modify", "update", "edit"), "change")
_SENTENCE = re.compile(r"(?:[^.!?\n]+|(?<=\d)\.(?=\d))+[.!?]?")
_BREAK = re.compile(r"[,;|(){}]| - |\b(?:and|but|so|because|since|which|who|please|then)\b")
_SUPPOSING = re.compile(r"\b(?:if|whether|unless|once|until)\b.*")
_INQUIRY = re.compile(r"\W*(?:is|are|was|were|has|have|did|does)\b.*\?")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_NOT = re.compile(r"n['\u2019]t\b|\b(?:out of|instead of|rather than)\b")
_TOKEN = re.compile(r"[^\W_]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ies|ied|ing|ed|es|(?<!s)s|e|y)$")
_DOUBLED = re.compile(r"(?<=\w\w)(\w)\1$")
_PREFIX = re.compile(r"(un|in|dis)(\w{4,})")


def clauses(text: str, having: re.Pattern[str]) -> list[Clause]:
    """Only those in which the pattern is found, since most of a long result is beside the point."""
    text = text[:CHARACTERS_READ]
    if not having.search(text.casefold()):
        return []
    return [_asserted_in(part) for part in _parts(text) if having.search(part)]


def pattern_of(wanted: Iterable[str]) -> re.Pattern[str]:
    """It finds every word that can give one of these terms, and others too."""
    wanted = set(wanted)
    beginnings = {term[:3] for term in wanted if term not in (WORKED, SWITCHED_ON)}
    beginnings |= {w for w in (*_OPPOSITES, *_SYNONYMS) if not wanted.isdisjoint(_forms(w)[0])}
    beginnings |= {"on"} if SWITCHED_ON in wanted else set()
    beginnings |= {"no", "n't", "n\u2019t", "unable"} if WORKED in wanted else set()
    return re.compile("|".join(map(re.escape, sorted(beginnings))))


@lru_cache(maxsize=512)
def asserted(text: str) -> frozenset[str]:
    found = map(_asserted_in, _parts(text[:CHARACTERS_READ]))
    return frozenset(term for clause in found for term, holds in clause.items() if holds)


@lru_cache(maxsize=512)
def _parts(text: str) -> tuple[str, ...]:
    """Less inquiries, such as "is it paid?"."""
    sentences = (each for each in _SENTENCE.findall(lowered(text)) if not _INQUIRY.match(each))
    return tuple(part for sentence in sentences for part in _BREAK.split(sentence))


@lru_cache(maxsize=4_096)
def _asserted_in(part: str) -> Clause:
    """Less what is only supposed, as in "if it is paid"."""
    return terms(_SUPPOSING.sub("", part), both_forms=True)


def lowered(text: str) -> str:
    return _NOT.sub(" not", _CAMEL.sub(" ", text).casefold().replace("can't", "cannot"))


def terms(clause: str, both_forms: bool = False) -> dict[str, bool]:
    """Of one lowered clause. "Delivered" stays whole, since a delivery may have failed."""
    found: dict[str, bool] = {}
    tokens, denying = _TOKEN.findall(clause), 0
    latest: tuple[str, ...] = ()
    for at, token in enumerate(tokens, 1):
        if at == len(tokens) and token in _DENYING_VALUES and latest:
            found |= {term: not found[term] for term in latest}
        elif token in _DENIALS:
            denying = _DENIED_TERMS
        elif token in _HEDGES and both_forms:
            if "like" not in tokens and "want" not in tokens:
                break
        elif token in ("i", "we"):  # "No I want to cancel"
            denying = 0
        elif token == "on" and at == len(tokens):
            found[SWITCHED_ON] = not denying
        elif token not in _FILLER:
            forms, holds = _forms(token)
            latest = forms if both_forms else forms[:1]
            found |= dict.fromkeys(latest, holds != bool(denying))
            denying = max(0, denying - 1)
    return found


def stems(name: str) -> Iterator[str]:
    """Of the words of a name, whatever it denies."""
    return (_forms(word)[0][-1] for word in _TOKEN.findall(lowered(name)) if word not in _FILLER)


@lru_cache(maxsize=16_384)
def _forms(word: str) -> tuple[tuple[str, ...], bool]:
    """Its terms, the strictest first, and whether it affirms them."""
    if word in _OPPOSITES:
        return _OPPOSITES[word][:1], _OPPOSITES[word][1]
    parts = _PREFIX.fullmatch(word)
    if parts and (parts[2] in PLAIN_WORDS or (parts[1] == "un" and word.endswith(("ed", "ble")))):
        return _forms(parts[2])[0], not _forms(parts[2])[1]
    stem = _DOUBLED.sub(r"\1", _ENDING.sub("", _SYNONYMS.get(word, word)))[:_STEM]
    return ((f"{stem}-ed", stem) if word.endswith("ed") and len(word) > 4 else (stem,)), True
