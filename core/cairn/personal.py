"""What one text shows of a person: names, codes, and the values of personal fields.

`runs/customers.py` adds what only many runs can show: which words different customers share.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from cairn.plain_words import PLAIN_WORDS
from cairn.text import slug, words

CHARACTERS_READ = 2_000
_CODE = re.compile(r"[@\d/]|\w[._]\w")
_TITLES = ("mr.", "mrs.", "ms.", "dr.")
_PERSON = "customer|user|client|member|patient|guest|passenger|owner|holder|caller|buyer|employee"
_IDENTIFYING = re.compile(
    rf"(?:{_PERSON})(?:_?(?:id|name|number|email))?|e_?mail(?:_address)?|phone(?:_number)?"
    r"|full_?name"
)
_NAMING = re.compile(rf"(?:{_PERSON})(?:_?name)?|(?:full|last|family|sur|first|given)_?name")
_PERSONAL = re.compile(rf"name|mail|address|street|phone|city|country|birth|{_PERSON}", re.I)
_FIELD = re.compile(
    r"""\b([a-z]\w{1,30}+(?: (?:name|id|number))?)\\?["']?\s?[:=]\s*+\\?["']?"""
    r"""(?=([^"\\\n,;{}\[\]]{1,80}))""",
    re.I,
)
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]++@[\w-]+(?:\.[\w-]+)+")
_INTRODUCED = re.compile(
    r"\b(?:name is|name's|hi|hello|dear|thanks|thank you|mrs?|ms|dr)[,.]? "
    r"([^\W\d_]+)(?: ([^\W\d_]+))?",
    re.I,
)
_MOST_WORDS_OF_A_VALUE = 6


class Mentions(NamedTuple):
    identities: tuple[tuple[str, str], ...]  # a field that says who the customer is, and its value
    names: frozenset[str]  # words in lower case


def is_code(token: str) -> bool:
    """An id, a number, an address or a path."""
    return bool(_CODE.search(token))


def is_personal_field(name: str) -> bool:
    return bool(_PERSONAL.search(name))


def marked_tokens(text: str) -> Iterator[tuple[str, bool]]:
    """Each token, and whether it is written as a proper noun is: with a capital in mid-sentence."""
    starts_sentence = True
    for token in text.split():
        yield token, not starts_sentence and next(filter(str.isalpha, token), "").isupper()
        starts_sentence = token.endswith((".", "!", "?")) and token.casefold() not in _TITLES


def proper_nouns(text: str) -> frozenset[str]:
    """In lower case, less the plain words."""
    found = " ".join(token for token, is_proper in marked_tokens(text) if is_proper)
    return frozenset(words(found)) - PLAIN_WORDS


@lru_cache(maxsize=4_096)
def in_fields(text: str) -> Mentions:
    """From JSON, a Python repr or "key: value" lines."""
    identities, names = [], set[str]()
    values: dict[str, str] = {}
    for key, rest in _FIELD.findall(text) if ":" in text or "=" in text else ():
        if not (field := _personal_field(key)):
            continue
        value = rest if "(" in rest else rest.partition(")")[0]
        value = value.partition(". ")[0].strip(" .'")
        if len(value.split()) > _MOST_WORDS_OF_A_VALUE:
            continue
        rare = {*words(value)} - PLAIN_WORDS
        names |= rare
        values[field] = value.casefold()
        is_a_name = _NAMING.fullmatch(field) and ("name" in field or " " in value)
        if is_a_name and value.istitle() and not is_code(value):
            names.update(words(value))  # plain ones too, as in "Will Price"
        if _IDENTIFYING.fullmatch(field) and (rare or is_code(value)):
            identities.append(("email" if "@" in value else field, value.casefold()))
    if "last_name" in values:  # alone, it would join unrelated people
        identities.append(("full_name", f"{values.get('first_name', '')} {values['last_name']}"))
    return Mentions(tuple(identities), frozenset(names))


def in_prose(text: str) -> Mentions:
    """From a task or a message: also e-mail addresses, and whoever is introduced or greeted."""
    identities, names = in_fields(text)
    for address in _EMAIL.findall(text.casefold()) if "@" in text else ():
        identities += (("email", address),)
        names |= {*words(address.partition("@")[0])} - PLAIN_WORDS
    for first, second in _INTRODUCED.findall(text):
        if first.casefold() not in PLAIN_WORDS:
            names |= {*words(f"{first} {second}")} - PLAIN_WORDS
    return Mentions(identities, names)


@lru_cache(maxsize=4_096)
def _personal_field(key: str) -> str:
    return slug(key) if is_personal_field(key) else ""
