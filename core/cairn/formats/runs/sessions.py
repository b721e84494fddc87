"""Logs with a line for each message or event, as Claude Code and Codex keep them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from cairn.formats.runs import conversation, frameworks
from cairn.formats.runs.import_context import ImportContext
from cairn.formats.runs.messages import Message
from cairn.formats.runs.report import Skipped, run_or_skip
from cairn.runs.actors import AGENT, USER
from cairn.runs.model import Run, as_text

Fields = dict[str, Any]
# What the program, and not the user, puts in a user's message.
_INSERTED = (
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<turn_aborted>",
    "<system-reminder>",
    "<local-command-",
    "<command-name>",
    "<command-message>",
    "<ide_",
    "<task-notification>",
    "[Request interrupted by",
)
_IDS = ("session_id", "conversation_id", "thread_id", "chat_id", "run_id", "trace_id", "case_id")
_CODEX_TOOLS = {"command_execution": "shell", "file_change": "apply_patch"}
_CODEX_TOOLS |= {"web_search": "web_search", "mcp_tool_call": "mcp"}
_NO_TURNS = ("is_meta", "is_compact_summary", "is_api_error_message")


@dataclass
class _Session:
    where: str
    name: str = "chat messages"  # of its format
    facts: Fields = field(default_factory=dict)
    lines: dict[object, Fields] = field(default_factory=dict)


def fits(line: Fields) -> bool:
    is_codex = "type" in line and isinstance(line.get("payload"), dict)
    is_codex = is_codex or line.get("type") in ("thread.started", "item.completed")
    return is_codex or frameworks.is_message(_item(line))


class Sessions:
    """Those of one file."""

    def __init__(self) -> None:
        self._by_id: dict[str, _Session] = {}
        self._of_line: dict[str, _Session] = {}
        self._latest = ""

    def __bool__(self) -> bool:
        return bool(self._by_id)

    def add(self, where: str, line: Fields) -> None:
        line_id, payload = as_text(line.get("uuid")), line.get("payload")
        if line_id in self._of_line:
            return
        about = payload if isinstance(payload, dict) else _item(line)
        named = frameworks.first(line, *_IDS)
        if line.get("type") == "session_meta":  # a fork's is followed by its parent's
            begun = self._by_id.get(self._latest)
            named = None if begun and not begun.lines else about.get("id")
        self._latest = as_text(named) or self._latest
        # A resumed session begins with the lines of the one before.
        session = self._of_line.get(as_text(line.get("parent_uuid")))
        session = session or self._by_id.setdefault(self._latest, _Session(where))
        if line_id:
            self._of_line[line_id] = session
        if payload or line_id or line.get("type") == "thread.started":
            session.name = "Claude Code" if line_id else "Codex"
        facts = {"id": self._latest, "time": line.get("timestamp"), "model": about.get("model")}
        session.facts = {k: v for k, v in facts.items() if v} | session.facts
        is_turn = line.get("type") == "response_item" if payload else True
        if is_turn and not any(line.get(name) for name in _NO_TURNS):
            kept = {name: line.get(name) for name in ("is_sidechain", "agent_id")}
            is_rewritten = line.get("type") == "gemini"  # whole, each time that it grows
            key = as_text(line.get("id")) if is_rewritten and "id" in line else len(session.lines)
            session.lines[key] = kept | {"item": about}

    def runs(self, context: ImportContext) -> Iterator[Run | Skipped]:
        for session in self._by_id.values():
            context.formats[session.name] = None
            yield run_or_skip(session.where, partial(_run, session, context))


def _item(line: Fields) -> Fields:
    if line.get("type") == "item.completed" and isinstance(item := line.get("item"), dict):
        return _of_codex_exec(item)
    return line["message"] if isinstance(line.get("message"), dict) else line


def _of_codex_exec(item: Fields) -> Fields:
    """`codex exec --json` prints each call together with its result."""
    kind = as_text(item.get("type"))
    if kind not in _CODEX_TOOLS:
        return {"role": AGENT, "content": item.get("text") if kind == "agent_message" else None}
    given = {name: item[name] for name in ("command", "changes", "query") if name in item}
    call = {"tool": _CODEX_TOOLS[kind], "arguments": given, "output": item.get("aggregated_output")}
    return {"role": AGENT, "tool_calls": [call | item | {"is_error": bool(item.get("exit_code"))}]}


def _run(session: _Session, context: ImportContext) -> Run:
    """A subagent's calls are steps of its parent's run, unless it has a file of its own."""
    facts, lines = session.facts, [*session.lines.values()]
    is_subagent = all(line["is_sidechain"] for line in lines)
    if lines and is_subagent:
        facts = facts | {"id": f"{facts.get('id', '')}/{lines[0]['agent_id'] or 'subagent'}"}
    messages = [
        _spoken(line["item"], is_aside=bool(line["is_sidechain"]) and not is_subagent)
        for line in lines
    ]
    if not any(message.parts for message in messages):
        raise ValueError("the session has no messages")
    return conversation.run_of(facts, messages, context)


def _spoken(item: Fields, *, is_aside: bool) -> Message:
    if item.get("role") == USER:
        blocks = content if isinstance(content := item.get("content"), list) else [content]
        item = item | {"content": [block for block in blocks if not _is_inserted(block)]}
    role, parts = frameworks.message(item)
    return Message(role, [part for part in parts if not (is_aside and isinstance(part, str))])


def _is_inserted(block: Any) -> bool:
    text = block.get("text") if isinstance(block, dict) else block
    return isinstance(text, str) and text.lstrip().startswith(_INSERTED)
