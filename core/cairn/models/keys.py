"""Finds a model server's key. Keys are never stored."""

import os

from cairn.models.choice import OPENAI_URL, Role

_typed: dict[str, str] = {}  # by server, so that a changed address does not inherit a key


def hold(url: str, key: str) -> None:
    """Keeps a typed key until this process ends. An empty one forgets it."""
    _typed[url] = key.strip()


def is_openais(url: str) -> bool:
    """Whether the OPENAI_* variables were set for this server."""
    return url in (OPENAI_URL, os.environ.get("OPENAI_BASE_URL", "").rstrip("/"))


def headers_to_withhold(url: str) -> list[str]:
    """The `openai` client would take these from the environment, and send them to any server."""
    lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
    custom = [line.partition(":")[0].strip() for line in lines if ":" in line]
    return [] if is_openais(url) else ["OpenAI-Organization", "OpenAI-Project", *custom]


def find(role: Role, url: str) -> tuple[str, str]:
    """The key and the name of its source, or two empty strings."""
    names = [f"CAIRN_{role.upper()}_KEY", "CAIRN_MODEL_KEY"]
    if role is Role.UPSTREAM:  # agents bring their own keys, unless told otherwise in so many words
        key = os.environ.get(names[0], "").strip()
        return key, names[0] if key else ""
    if is_openais(url):
        names.append("OPENAI_API_KEY")  # other servers have no business with it
    found = [(_typed.get(url, ""), "typed"), *((os.environ.get(n, "").strip(), n) for n in names)]
    return next((pair for pair in found if pair[0]), ("", ""))
