"""What texts are about, and whether two descriptions mean the same. English, with no model."""

import re
from functools import lru_cache

from rapidfuzz.distance import JaroWinkler

from cairn import personal

_NOMINATION = 0.85
_WORD = re.compile(r"\w+(?:['’.]\w+)*")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|(?<!s)s|e)$")
_FILLER = """
a about after again all also am an and any anyone anything are as at back bad be because been
before being best better but by bye can can't cannot could day did didn't do does doing don't done
each evening even ever every fine for from get give go going good got great had has have he hello
help her here hey hi him his how how's i i'd i'll i'm i've idea if in into is isn't it it's its just
know last let let's like long look lot made make many may me might more morning most much must my
need new next nice night no not now of off oh ok okay on one only or other our out over please
question quite really right said say see she should so some something sorry still such sure take
tell than thank thanks that that's the their them then there these they thing things think this
those time to today tomorrow tonight too try up us use user ask asked asks very want was way we
week well were what what's when where which while who why will with without would yeah yes yesterday
yet you you're your
"""
_FILLERS = frozenset(_FILLER.split())
_ARTICLES = frozenset({"a", "an", "the", "some"})
_SYNONYMS = {
    word: group.split()[0]
    for group in (
        "shop store",
        "find locate",
        "buy purchase",
        "get obtain acquire fetch",
        "gather collect",
        "fix repair mend",
        "start begin",
        "finish complete",
        "check verify",
        "choose pick select",
        "talk speak",
        "hire recruit",
        "doc documentation",
        "photo picture",
    )
    for word in group.split()
}
_NEGATIONS = frozenset({"no", "not", "never", "don't", "stop", "without", "off", "avoid", "cancel"})


@lru_cache(maxsize=65_536)
def _stem(word: str) -> str:
    return _ENDING.sub("", word.removesuffix("'s"))


def topic_words(text: str) -> dict[str, str]:
    """The words that carry a text's subject, by stem."""
    found = _WORD.findall(text.casefold().replace("’", "'"))
    return {_stem(word): word for word in found if word not in _FILLERS}


def topics(text: str) -> frozenset[str]:
    return frozenset(topic_words(text))


def names_in(text: str) -> frozenset[str]:
    """The stems of words that may identify someone: proper nouns, addresses, ids and numbers."""
    tokens = personal.marked_tokens(text)
    found = [token for token, is_proper in tokens if is_proper or personal.is_code(token)]
    return topics(" ".join([*found, *personal.in_prose(text).names]))


def is_number(word: str) -> bool:
    return any(map(str.isdigit, word))


def gist(description: str) -> tuple[str, ...]:
    """Its words in order, less case, articles, plurals and a few synonyms."""
    found = [w for word in description.split() if (w := word.strip(",;:!?\"“”'()").rstrip("."))]
    kept = [
        word.casefold()
        for n, word in enumerate(found)
        if word.casefold() not in _ARTICLES or (n and word == "A") or n == len(found) - 1
    ]
    singular = (w if len(w) <= 3 or w.endswith("ss") else w.removesuffix("s") for w in kept)
    return tuple(_SYNONYMS.get(word, word) for word in singular)


def looks_alike(first: str, second: str) -> bool:
    """Only a nomination: flights to Paris and to Prague look alike too."""
    return JaroWinkler.similarity(first.casefold(), second.casefold()) > _NOMINATION


def shorter_gists(description: str) -> list[tuple[str, ...]]:
    """Its gist less any one word that is no number, name or negation."""
    whole = gist(description)
    names = set(gist(" ".join(word for word in description.split()[1:] if word[0].isupper())))
    return [
        whole[:n] + whole[n + 1 :]
        for n, word in enumerate(whole)
        if not is_number(word) and word not in names and word not in _NEGATIONS
    ]
