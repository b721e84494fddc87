"""One server that speaks the OpenAI protocol, with its failures put in plain words."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from cairn.errors import CairnError
from cairn.models import keys
from cairn.models.choice import ModelChoice
from cairn.text import shorten

if TYPE_CHECKING:
    from openai import OpenAI


class ModelError(CairnError):
    """The model gave no usable answer. That is missing data, never a zero or a rejection."""

    def __init__(self, message: str, tokens: int = 0) -> None:
        super().__init__(message)
        self.tokens = tokens  # that were paid for all the same


class BadReplyError(ModelError):
    """The server works, but refused this request or answered it in the wrong form."""


class NoAnswerError(BadReplyError):
    """The prompt or reply was cut, or the reply filtered or empty. It quotes neither."""


class RefusedError(BadReplyError):
    """The server found fault with the request itself."""

    @property
    def reason(self) -> str:
        """In the server's words."""
        return str(self).partition(" answered with error ")[2]


def require_openai() -> None:
    if problem := _openai_problem():
        raise ModelError(problem)


@cache
def _openai_problem() -> str:
    """Logged too, since advice goes on without its model, and nobody might notice."""
    if find_spec("openai"):
        return ""
    problem = "This project's advice uses a model server, which needs: pip install openai"
    logging.getLogger("cairn").warning(problem)
    return problem


class Connection:
    def __init__(self, choice: ModelChoice, key: str = "") -> None:
        self.choice = choice
        self._key = key

    @cached_property
    def _client(self) -> "OpenAI":
        from openai import OpenAI, omit  # slow to load, and most agents never need it

        key = self._key or "none"
        withheld: dict[str, Any] = dict.fromkeys(keys.headers_to_withhold(self.choice.url), omit)
        return OpenAI(
            base_url=self.choice.url,
            api_key=key,
            default_headers=withheld and withheld | {"Authorization": f"Bearer {key}"},
            timeout=self.choice.timeout,
            max_retries=self.choice.retries,
        )

    def asks_for_key(self) -> bool:
        """Reaches the server at no cost in tokens. If a key is given and refused, it raises."""
        from openai import AuthenticationError

        with self.calling() as client:
            try:
                client.models.list()
            except AuthenticationError:
                if self._key:
                    raise
                return True
        return False

    @contextmanager
    def calling(self) -> Iterator["OpenAI"]:
        """Raises only ModelError. The cause is left off, since servers repeat keys in errors."""
        require_openai()
        import openai

        choice = self.choice
        try:
            yield self._client
        except openai.APITimeoutError:
            raise ModelError(
                f"{choice} did not answer in {choice.timeout:g} seconds. Raise its time-out."
            ) from None
        except openai.APIConnectionError:
            raise ModelError(
                f"{choice.url} cannot be reached. Check the address, and that the server is up."
            ) from None
        except (openai.AuthenticationError, openai.PermissionDeniedError):
            raise ModelError(
                f"{choice.url} refused the key. Set CAIRN_MODEL_KEY, or type one in Settings."
            ) from None
        except openai.RateLimitError:
            raise ModelError(f"{choice} is over its rate limit or quota. Try later.") from None
        except openai.APIStatusError as error:
            said = str(error.body.get("message", "") if isinstance(error.body, dict) else "")
            said = said or error.response.text
            said = shorten(said.replace(self._key, "…") if self._key else said, 300)
            message = f"{choice} answered with error {error.status_code}: {said}"
            if error.code == "content_filter":
                raise NoAnswerError(f"A content filter kept the prompt from {choice}.") from None
            if error.status_code in (400, 413, 422):
                raise RefusedError(message) from None
            raise (ModelError if error.status_code == 404 else BadReplyError)(message) from None
        except (openai.OpenAIError, ValueError, TypeError, AttributeError, LookupError):
            # The client does not check a reply's shape, so a stranger's fails in any of these ways.
            raise BadReplyError(
                f"{choice.url} sent a broken reply. Check the address; it often ends in /v1."
            ) from None
