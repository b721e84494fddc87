"""Reads a completion: the answer, apart from the model's reasoning, or why there is none."""

import re
from dataclasses import dataclass
from typing import Any

from cairn.models.messages import Reply, ToolCall, Usage

_TAGS = "think|thinking|thought|reasoning|seed:think"
_OPENING = re.compile(rf"<(?:{_TAGS})>|\[THINK]|<\|channel\|?>(?:analysis|thought)")
_CLOSING = re.compile(rf"</(?:{_TAGS})>|\[/THINK]|<channel\|>|<\|channel\|>final<\|message\|>")
# Gemini, DeepSeek and OpenRouter refuse a tool's result unless these come back with the call.
_SENT_BACK = ("extra_content", "reasoning_content", "reasoning_details")
_CUT_OFF = re.compile("length|max_tokens|context_window")
_FILTERED = re.compile("content_filter|safety|recitation|prohibited|refusal|guardrail|sensitive")
_BROKEN_OFF = re.compile("error|abort|insufficient|malformed")


@dataclass(frozen=True)
class Completion:
    reply: Reply
    ending: str  # the server's `finish_reason`
    has_reasoned: bool
    is_from_ollama: bool

    @property
    def is_cut_off(self) -> bool:
        return bool(_CUT_OFF.search(self.ending))

    @property
    def is_empty(self) -> bool:
        return not self.reply.text and not self.reply.calls

    @property
    def fault(self) -> str:
        """Ends the sentence "The reply ...". It never quotes the model, which may quote a run."""
        if _FILTERED.search(self.ending):
            return "was withheld by a content filter, or refused by the model"
        if _BROKEN_OFF.search(self.ending):
            return "was broken off by its server"
        if self.is_cut_off:
            during = " while it was reasoning" * (self.has_reasoned and self.is_empty)
            return f"was cut off{during}, after {self.reply.usage.output_tokens:,} tokens"
        return "holds reasoning, but no answer" if self.has_reasoned and self.is_empty else ""


def read(body: dict[str, Any]) -> Completion:
    first, counts = body["choices"][0], body.get("usage") or {}
    message = first.get("message") or {}
    content = message.get("content") or ""
    parts = content if isinstance(content, list) else [{"type": "text", "text": content}]
    text, thoughts = _split("".join(p["text"] for p in parts if p.get("type") == "text"))
    calls = tuple(
        ToolCall(c.get("id", ""), c["function"]["name"], c["function"]["arguments"], _kept(c))
        for c in message.get("tool_calls") or ()
    )
    given, shown = counts.get("prompt_tokens") or 0, counts.get("completion_tokens") or 0
    hidden = max(0, (counts.get("total_tokens") or 0) - given - shown)  # Gemini's reasoning
    signs = (
        thoughts,
        hidden,
        (counts.get("completion_tokens_details") or {}).get("reasoning_tokens"),
        message.get("reasoning_content") or message.get("reasoning"),
        any(part.get("type") == "thinking" for part in parts),
    )
    usage = Usage(calls=1, input_tokens=given, output_tokens=shown + hidden)
    ending = "refusal" if message.get("refusal") else first.get("finish_reason") or ""
    reply = Reply(text, calls, usage, _kept(message))
    is_from_ollama = body.get("system_fingerprint") == "fp_ollama"
    return Completion(reply, ending.lower(), any(signs), is_from_ollama)


def is_json(text: str) -> bool:
    """By its beginning."""
    return text.startswith(("{", "```"))


def _split(content: str) -> tuple[str, str]:
    """The answer and the reasoning. Some templates put the opening tag in the prompt."""
    answer, thoughts = content.strip(), ""
    while not is_json(answer) and (closing := _CLOSING.search(answer)):  # JSON only quotes a tag
        thoughts += _OPENING.sub("", answer[: closing.start()]).strip()
        answer = answer[closing.end() :].strip()
    return (answer, thoughts) if is_json(answer) or not _OPENING.search(answer) else ("", content)


def _kept(part: dict[str, Any]) -> dict[str, Any]:
    return {name: part[name] for name in _SENT_BACK if part.get(name) is not None}
