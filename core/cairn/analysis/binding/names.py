"""Reads the name of a step or a tool as a verb and what it acts on.

The verbs are English. In another language, names still match by the words that they share.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from cairn.guidance.clauses import word_set

LOOK, ACT, ANY, TALK = "look", "act", "any", "talk"
_KINDS = {
    LOOK: "get find check look lookup read search list fetch verify view review show query see "
    "retrieve inspect examine test retest try can is has identify gather locate validate load "
    "authenticate determine",
    ACT: "apply make process issue submit place",  # the noun says what is done
    ANY: "run rerun do perform execute use call",
    TALK: "ask tell inform explain confirm offer greet thank apologise apologize advise",
    "switch": "turn toggle switch enable disable activate deactivate connect disconnect",
    "change": "change set update modify edit adjust amend",
    "restart": "restart reboot",
    "create": "create add open register book",
    "delete": "delete remove erase",
    "send": "send notify email forward",
    "transfer": "transfer escalate hand handoff handover",
    "calculate": "calculate compute",
    "grant": "grant allow",
    "reject": "reject decline deny refuse",
}
_KIND_OF = {verb: kind for kind, verbs in _KINDS.items() for verb in verbs.split()}
_OTHER_VERBS = word_set(
    "accept approve archive assess assign attach block cancel charge close exchange install lock "
    "pay print refund release renew replace reset resume return save schedule select ship suspend "
    "unlock upgrade upload"
)
_KIND_OF |= {verb: verb for verb in _OTHER_VERBS}
_FILLER = word_set(
    "a again all always an and any are as at be both by first for from if in into it its of off "
    "on or our out over please s that the their them then they this to up was whether with your"
)
_NUMBERING = re.compile(r"^\W*(?:(?:step|stage|task)\s*)?\d[\d.]*[a-z]?\s*[:.)-]?\s+", re.I)
_LEAD = re.compile(
    r"^(?:(?:ask|tell|instruct|guide|get|help) (?:the )?(?!how |wh\w+ )\w+ to|have the \w+|"
    r"try to|(?:the )?(?:user|customer|agent)(?::| must| should)) ",
    re.I,
)
_ASIDE = re.compile(r"\(.*?\)|\s(?:after|before|once|until|using|so that)\s.*", re.I)
_QUALIFYING = re.compile(r" (?:by|for) ", re.I)
_VAGUE = word_set("detail info inform record")  # stems
_FORBIDDING = re.compile(r"(?:^|[:.)] )\W*(?:(?:do|must) not|don['\u2019]t|never|avoid)\b", re.I)
_HYPHEN = re.compile(r"\b([^\W\d_]{1,2})-([^\W\d_])")  # "re-seat", "e-mail"
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})|[\W_]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ies|ied|ing|ed|es|(?<![su])s|e|y)$")
_DOUBLED = re.compile(r"(?<=\w\w)(\w)\1$")
_STEM = 6  # letters
_CHARACTERS_READ = 400


class Name(NamedTuple):
    verb: str  # its stem; empty if it has no verb that is known
    kind: str  # shared by verbs that mean much the same
    nouns: tuple[str, ...]  # the stems of the other words
    is_order: bool  # it opens with the verb
    qualifiers: frozenset[str]  # of the nouns, vague ones and those after "by" or "for"


@lru_cache(maxsize=16_384)
def read_name(text: str) -> Name:
    text = _LEAD.sub("", _NUMBERING.sub("", " ".join(text[:_CHARACTERS_READ].split())))
    found = words_of(_ASIDE.sub("", text) or text)
    verb = next((word for word in found if word in _KIND_OF), "")
    nouns = dict.fromkeys(stem(word) for word in found if word != verb)
    main, *rest = _QUALIFYING.split(" ".join(_WORD_BREAK.split(text)), 1)
    is_whole = not set(words_of(main)) - {verb}  # "search for flights"
    qualifiers = frozenset(() if is_whole else map(stem, words_of("".join(rest))))
    kind = _KIND_OF.get(verb, "")
    return Name(stem(verb), kind, tuple(nouns), found[:1] == [verb], qualifiers | _VAGUE)


def forbids(text: str) -> bool:
    """A step such as "Do not refund" speaks of a call, and makes none."""
    return bool(_FORBIDDING.search(text[:_CHARACTERS_READ]))


def words_of(text: str) -> list[str]:
    """Also of a name in code. Numbers and codes such as "P1" are left out."""
    parts = _WORD_BREAK.split(_HYPHEN.sub(_joined, text[:_CHARACTERS_READ]))
    return [word for word in map(str.casefold, parts) if word.isalpha() and word not in _FILLER]


def stem(word: str) -> str:
    return _DOUBLED.sub(r"\1", _ENDING.sub("", word))[:_STEM]


def _joined(prefix: re.Match[str]) -> str:
    return prefix[1] + prefix[2].lower()
