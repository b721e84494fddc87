"""Which model to call, and how. It is stored, so it holds no key."""

from enum import StrEnum
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from cairn.errors import CairnError
from cairn.values import Value

OPENAI_URL = "https://api.openai.com/v1"


class Role(StrEnum):
    GUIDANCE = "guidance"
    REFINER = "refiner"
    SOLVER = "solver"
    JUDGE = "judge"
    EMBEDDER = "embedder"
    UPSTREAM = "upstream"  # where the proxy forwards to


class Embedding(StrEnum):
    HASHED = "hashed"
    LOCAL = "local"
    SERVER = "server"  # the model chosen for the embedder's role


class Structure(StrEnum):
    """The ways of asking for JSON, strictest first. No server takes them all."""

    JSON_SCHEMA = "json_schema"
    TOOL = "tool"
    OBJECT_WITH_SCHEMA = "object_with_schema"
    JSON_OBJECT = "json_object"
    PROMPT = "prompt"


class ModelChoice(Value):
    name: str = Field(default="", max_length=200)
    url: str = OPENAI_URL
    timeout: float = Field(default=60.0, gt=0, le=3_600)  # seconds, for each try
    retries: int = Field(default=2, ge=0, le=10)
    temperature: float | None = Field(default=None, ge=0, le=2)  # some models refuse any
    structure: Structure = Structure.JSON_SCHEMA

    @field_validator("url")
    @classmethod
    def _is_plain_address(cls, url: str) -> str:
        url = url.strip().rstrip("/").removesuffix("/chat/completions")
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("should be an address such as http://localhost:11434/v1")
        if "@" in parts.netloc or parts.query or parts.fragment:
            # Not a ValueError, whose report would repeat the address.
            raise CairnError("An address is stored, so leave any key, password or query out of it.")
        return url

    def __str__(self) -> str:
        return f"{self.name} at {self.url}" if self.name else self.url
