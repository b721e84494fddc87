"""What Cairn's plain, JSON-ready values have in common."""

import hashlib
import json
from typing import Any

from pydantic import BaseModel, ConfigDict

_SORTED = json.JSONEncoder(sort_keys=True)


class Value(BaseModel):
    """Never changes once made, so it can be cached and shared between threads."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


def digest(content: Any) -> str:
    """A fingerprint of JSON-ready content, the same on every machine and in every release."""
    return _hash(_SORTED.encode(content))


def digest_of_texts(*texts: str) -> str:
    """The same as `digest` of their list, without setting up an encoder for each call."""
    return _hash(f"[{', '.join(map(_SORTED.encode, texts))}]")


def _hash(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
