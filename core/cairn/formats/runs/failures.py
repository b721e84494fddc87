"""The one rule by which a tool's result is a failure, for files, the proxy and the endpoint.

Many logs flag nothing, and only say so in the result. A result that is about errors is no failure.
"""

import ast
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

_EXCEPTION = r"(?-i:(?:[\w.]{1,80}\.)?[A-Z]\w{0,60}(?:Error|Exception))(?:[:(]|\s*$)"
_NOTHING_WRONG = r"(?:none\b\W*$|null|false|0\b(?!\ [a-z])|\d+(?:%|\.\d+%?)(?:\s|$))"
_OPENING = re.compile(
    rf"""\W{{0,4}}(?:
        (?:(?:tool|mcp|api|http|internal|server|unexpected|validation|execution|fatal)[ ]){{0,2}}
        (?:error|exception)(?:
            [*\]>]*\s*(?:$|[:=](?![\s*]*{_NOTHING_WRONG}))
          | [!,;\]>\n] | \.(?!\w) | \s*\((?!%) | \s+[-\u2013\u2014]
          | \s+(?:code:?\s*)?[1-9]\d{{0,4}}(?![\d%/-]|\.\d|\s+(?:means|is|was)\b)
          | \s+(?:in|on|at|from|when|while|during|with|occurred|encountered|raised)\b
          | \s+(?!handling|logging|reporting|tracking|monitoring|rating)[a-z]+ing\b
          | \s+(?:[a-z]+\s+){{0,2}}(?:not\ found|invalid|failed|cannot|unable|denied|timed\ out)\b
        )
      | {_EXCEPTION}
      | traceback\ \(most\ recent\ call\ last\)
      | an\ (?:unexpected\ )?(?:error|exception)\ (?:has\ )?occurred
      | (?:tool|function|command)(?:\ call|\ execution)?\ failed\b
      | failed\ to\ (?!\w+:\ 0\s*$) | unknown\ tool\b | tool\ \S+\ not\ found\b
      | fatal: | tool_use_error>
      | \d+\ validation\ errors?\b
    )""",
    re.IGNORECASE | re.VERBOSE,
)
# As mini-swe-agent, Claude Code and Codex begin the output of a command.
_EXIT_CODE = re.compile(
    r"(?:<returncode>|Exit code:? |(?:Chunk ID.*\n)?Wall time.*\nProcess exited with code )(-?\d+)"
)
_LAST_LINE = re.compile(_EXCEPTION)
_TRACEBACK = "\nTraceback (most recent call last):\n"
_EXIT_CODES = ("exit_code", "exitCode", "returncode", "return_code")
_WRAPPERS = {"result", "output", "response", "content", "text"}
_OF_A_REFUSAL = {"status", "message", "reason", "detail", "code", "error_message"}
_ERROR_TEXTS = ("errors", "errorMessage", "error_message")  # as in GraphQL and AWS Lambda
_OF_AN_ERROR = {*_ERROR_TEXTS, "data", "error_code", "errorType", "stackTrace", "requestId"}
_NO_ERROR = ("", "none", "null", "false", "no", "ok", "0", "n/a")
_FLAGS = {"is_error", "isError", "tool_call_error", "success", "error", "status", "state"}
_FAILED = ("error", "failed", "failure", "cancelled", "declined", "output-error", "output-denied")
_TELLING = {*_FLAGS, *_EXIT_CODES, *_WRAPPERS, *_ERROR_TEXTS, "ok", "Error", "metadata", "outcome"}
_LONGEST_REPR = 5_000


def is_flagged(fields: Mapping[str, Any]) -> bool:
    """Whether the message or block that holds a result marks it as a failure."""
    if _FLAGS.isdisjoint(fields):
        return False
    get = fields.get
    return (
        True in (get("is_error"), get("isError"), get("tool_call_error"))
        or get("success") is False
        or bool(get("error"))
        or any(str(get(name)).lower() in _FAILED for name in ("status", "state"))
    )


def is_failure(result: str) -> bool:
    """Whether the result itself says that its call failed."""
    text = result.lstrip()
    if text.startswith(("{", "[{")):
        return _reports_failure(_value(text))
    if exited := _EXIT_CODE.match(text):
        return exited[1] != "0"
    if _OPENING.match(text, endpos=300) or text.endswith((" isError=True", " isError=True)")):
        return True
    return _TRACEBACK in text and bool(_LAST_LINE.match(text.rstrip().rpartition("\n")[2]))


def _value(text: str) -> Any:
    """Of JSON, which a log may have cut short, or of a Python repr."""
    with suppress(ValueError):
        return from_json(text, allow_partial="trailing-strings")
    return python_value(text)


def python_value(text: str) -> Any:
    """None unless it is a short literal."""
    if len(text) <= _LONGEST_REPR:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(text)
    return None


def _reports_failure(value: Any) -> bool:
    if isinstance(value, list):  # MCP's content
        return len(value) == 1 and _is_text_part(value[0]) and _reports_failure(value[0])
    if not isinstance(value, dict):
        return isinstance(value, str) and is_failure(value)
    if _TELLING.isdisjoint(value):  # as most results are
        return False
    status = value.get("status")
    status = status.lower() if isinstance(status, str) else ""
    verdict = value.get("success", value.get("ok"))
    if value.get("isError") is True or value.get("is_error") is True:
        return True
    if status == "error" or verdict is False:
        return True
    if status in ("failed", "failure") and value.keys() <= _OF_A_REFUSAL:  # and not of a payment
        return True
    for fields in (value, value.get("metadata"), value.get("outcome")):
        for name in _EXIT_CODES:
            if isinstance(fields, dict) and type(code := fields.get(name)) is int:
                return code != 0
    if value.keys() <= _OF_AN_ERROR and value.get("data") is None:
        return any(isinstance(said := value.get(n), str | list) and said for n in _ERROR_TEXTS)
    if error := value.get("error", value.get("Error")):
        is_denied = verdict is True or status in ("ok", "success")
        is_measure = isinstance(error, float) or str(error).strip().lower() in _NO_ERROR
        return not is_denied and not is_measure
    inner = [name for name in value if name != "type"]
    return len(inner) == 1 and inner[0] in _WRAPPERS and _reports_failure(value[inner[0]])


def _is_text_part(part: Any) -> bool:
    return isinstance(part, dict) and (part.get("type") == "text" or "outcome" in part)
