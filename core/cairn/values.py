"""What Cairn's plain, JSON-ready values have in common."""

import hashlib
import json
from typing import Any

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    """Never changes once made, so it can be cached and shared between threads."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


def digest(content: Any) -> str:
    """A fingerprint of JSON-ready content, the same on every machine and in every release."""
    return hashlib.blake2b(json.dumps(content, sort_keys=True).encode(), digest_size=16).hexdigest()
