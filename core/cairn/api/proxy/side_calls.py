"""Tells a call beside an agent's work, as for a title or a summary, from a step of that work."""

import re
from collections.abc import Callable, Iterable, Sequence

from cairn.api.proxy.model_request import ModelRequest
from cairn.records.conversations import Turn

_ABOUT = r"(title|summar\w+|name|topics?|tags|follow-up questions)"
_TALK = r"(conversation|chat|thread|dialog(ue)?|transcript|session)"
_WORDING = re.compile(
    rf"\b{_ABOUT}\b[^.\n]{{0,60}}\b(this|the|our|a|these) (\w+ ){{0,2}}{_TALK}"
    rf"|\b{_TALK}('s)? (an? )?(\w+ )?(title|summary|name)\b"
    r"|\b(short|brief|concise|word|(generate|write|suggest|create) a) title\b|\btitle generat",
    re.IGNORECASE,
)
_READ = 300  # characters of a text, in which it says what it is for


def is_beside(request: ModelRequest, turn: Turn) -> bool:
    """For a request that goes on from this turn of a known conversation."""
    if request.offers_tools:
        return False
    has_own_instructions = request.instructions_key != turn.instructions
    if _says_so(request, has_own_instructions):
        return True
    # An agent that is out of steps takes its tools away, and asks for the answer.
    brings_results = any(each.results for each in request.last.inputs)
    is_work = brings_results and not request.last.has_reply
    return turn.offers_tools and not (is_work and not (has_own_instructions and _asked(request)))


def stands_alone(
    request: ModelRequest, recent: Callable[[], Sequence[Turn]], tasks: Iterable[str]
) -> bool:
    """For a request that would begin a run, given the project's latest turns and open tasks."""
    if request.offers_tools:
        return False
    if _says_so(request, True):
        return True
    if request.run_id or not (asked := _asked(request)):
        return False
    turns = recent()
    if not any(turn.offers_tools for turn in turns):
        return False
    if request.instructions:
        return request.instructions_key not in {turn.instructions for turn in turns}
    return "\n" in asked or any(task and task != asked and task in asked for task in tasks)


def _asked(request: ModelRequest) -> str:
    """Empty if the request ends in a result."""
    return request.last.inputs[-1].text.strip() if request.last.inputs else ""


def _says_so(request: ModelRequest, by_instructions: bool) -> bool:
    asked = _asked(request)
    texts = [asked[:_READ], asked[-_READ:], request.instructions[:_READ] * by_instructions]
    return any(map(_WORDING.search, texts))
