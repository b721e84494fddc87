"""Ollama drops what does not fit its context, and its OpenAI route neither says so nor sets it."""

import json
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from cairn.models.replies import Completion

if TYPE_CHECKING:
    from openai import OpenAI

_SMALLEST = 2_048  # of its default contexts, in any release
_BYTES_A_TOKEN = 2.5  # fewer than in prose, as JSON and ids take more tokens
_ANSWER_TOKENS = 1_000
_REASONING_TOKENS = 6_000  # a context costs memory whether or not it is used
_PIECE = re.compile(r"[^\W\d_]+|\d{1,3}|[^\w\s]{2,}")  # each takes a token or more


def context_for(request: dict[str, Any], reasons: bool) -> int:
    """A power of two, since every change of size reloads the model."""
    prompt = json.dumps([request["messages"], request.get("tools")], ensure_ascii=False)
    tokens = int(len(prompt.encode(errors="replace")) / _BYTES_A_TOKEN)
    return 1 << (tokens + _ANSWER_TOKENS + _REASONING_TOKENS * reasons).bit_length()


def has_less(client: "OpenAI", name: str, context: int) -> bool:
    """Of a model that has just answered. A gateway may hide this route; `was_cut` then tells."""
    from openai import APIError

    with suppress(APIError, LookupError, TypeError, AttributeError):
        if context > _SMALLEST:
            running: Any = client.get(_route(client, "ps"), cast_to=object)
            return any(
                each.get("context_length", _SMALLEST) < context
                for each in running["models"]
                if each["name"].lower().removesuffix(":latest")
                == name.lower().removesuffix(":latest")
            )
    return False


def chat(client: "OpenAI", request: dict[str, Any], context: int) -> dict[str, Any]:
    """Takes and gives OpenAI's shapes, but goes by Ollama's own route."""
    options = {"num_ctx": context, "num_predict": request.get("max_tokens", context)}
    options |= {name: request[name] for name in ("seed", "temperature") if name in request}
    body = {"model": request["model"], "messages": list(map(_native, request["messages"]))}
    body |= {"tools": request.get("tools"), "options": options}
    body |= {"stream": False, "truncate": False, "shift": False}
    if form := request.get("response_format"):
        body["format"] = form.get("json_schema", form).get("schema", "json")
    got: Any = client.post(_route(client, "chat"), cast_to=object, body=body)
    message = got["message"] | {"reasoning": got["message"].get("thinking")}
    for call in message.get("tool_calls") or ():
        call["function"]["arguments"] = json.dumps(call["function"]["arguments"])
    return {
        "system_fingerprint": "fp_ollama",
        "choices": [{"message": message, "finish_reason": got.get("done_reason")}],
        "usage": {
            "prompt_tokens": got.get("prompt_eval_count"),
            "completion_tokens": got.get("eval_count"),
        },
    }


def was_cut(request: dict[str, Any], got: Completion) -> bool:
    """Whether the server read fewer tokens than the prompt can have.

    Some servers count only what they had not cached, so another is doubted only if its count is
    the size of a context.
    """
    read = got.reply.usage.input_tokens
    is_round = any(abs(read - (_SMALLEST << doublings)) <= 4 for doublings in range(8))
    if not (is_round or (got.is_from_ollama and read > _SMALLEST // 2)):
        return False
    return read < sum(len(_PIECE.findall(each["content"])) for each in request["messages"])


def cut_message(name: str, got: Completion) -> str:
    return (
        f"{name} read only {got.reply.usage.input_tokens:,} tokens of a longer prompt. Give it a "
        "larger context; for Ollama, set OLLAMA_CONTEXT_LENGTH=32768 and restart it."
    )


def _route(client: "OpenAI", name: str) -> str:
    return f"{str(client.base_url).rstrip('/').removesuffix('/v1')}/api/{name}"


def _native(message: dict[str, Any]) -> dict[str, Any]:
    calls = [
        call | {"function": function | {"arguments": json.loads(function["arguments"])}}
        for call in message.get("tool_calls", ())
        for function in [call["function"]]
    ]
    return message | {"tool_calls": calls} if calls else message
