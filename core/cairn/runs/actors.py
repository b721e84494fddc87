"""Which side of a conversation a name stands for."""

import re
from functools import lru_cache

from cairn.text import slug

AGENT, USER, SYSTEM = "agent", "user", "system"
_WORDS = {
    AGENT: "agent assistant bot chatbot ai model support operator rep representative service "
    "services care helpdesk desk advisor adviser staff team specialist manager success relations "
    "experience",
    USER: "user customer client caller visitor guest patient",
    SYSTEM: "system developer tool function",
}
_SIDES = {word: side for side, words in _WORDS.items() for word in words.split()}
_REMARK = re.compile(r"\(.*?\)")


@lru_cache(maxsize=4096)
def side_of(name: str) -> str | None:
    """The last word that tells decides: "Customer Service" is the agent, "Service user" is not."""
    for text in (_REMARK.sub("", name), name):
        words = [word.rstrip("0123456789") for word in slug(text).split("_")]
        if side := next((_SIDES[word] for word in reversed(words) if word in _SIDES), None):
            return side
    return USER if "human" in words else None


def actor_named(name: str) -> str:
    """The agent and the user in one spelling. Anyone else keeps their name."""
    side = side_of(name) if name.strip() else AGENT
    return side if side in (AGENT, USER) else name
