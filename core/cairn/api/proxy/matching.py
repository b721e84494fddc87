"""Finds the recorded turn that a request goes on from. Histories get trimmed and rewritten."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from cairn.api.proxy.model_request import Exchange, ModelRequest
from cairn.records.conversations import FoundTurn, Turn
from cairn.runs.greetings import is_greeting

_RECENT = 3_600  # seconds, for a match that could be chance
_SAME_DAY = 86_400
_DISTINCT_TEXT = 60  # characters


class Fit(IntEnum):
    """Best first."""

    NEXT = 0  # the history is that of a conversation's last turn, and its reply
    TRIMMED = 1  # the reply is the last turn's, but what stands before it has changed
    REPEAT = 2  # the request is the last turn's, sent again
    BRANCH = 3  # the reply is an earlier turn's
    REWRITTEN = 4  # the history is the last turn's, but the reply is spelt another way


class Match(NamedTuple):
    fit: Fit
    found: FoundTurn
    at: int  # the exchange of the request that is this turn


def matches(request: ModelRequest, at: int, candidates: Iterable[FoundTurn]) -> list[Match]:
    """For one exchange's reply, best first. Of equals, the one that came first stays first."""
    exchange, last = request.exchanges[at], len(request.exchanges) - 1
    fitting = [
        Match(fit, each, last if fit is Fit.REPEAT else at)
        for each in candidates
        if (fit := _fit(request, at, each)) is not None
    ]
    if at and not exchange.is_unique and any(_is_exact(exchange, m.found.turn) for m in fitting):
        fitting = [match for match in fitting if match.fit is not Fit.TRIMMED]

    def rank(match: Match) -> tuple[object, ...]:
        turn = match.found.turn
        is_other = (turn.caller != request.caller, turn.instructions != request.instructions_key)
        is_answered = match.fit is Fit.REPEAT and turn.is_answered
        return match.fit, is_answered, turn.asked != request.exchanges[match.at].asked, *is_other

    return sorted(fitting, key=rank)


def _fit(request: ModelRequest, at: int, found: FoundTurn) -> Fit | None:
    turn, exchange, is_named = found.turn, request.exchanges[at], bool(request.run_id)
    age = 0 if is_named else time.time() - turn.time
    has_reply = exchange is not request.last and turn.has_any(exchange.keys)
    if found.is_last and turn.history == request.last.history:
        if turn.is_first and not is_named:  # else it is another agent, with the same task
            has_failed = not (turn.is_answered or found.is_claimed)
            is_again = has_failed or request.is_retry or turn.has_any(request.last.keys)
            if is_again and age < _RECENT and turn.caller == request.caller:
                return Fit.REPEAT
        # An agent that keeps one exchange, and polls, sends the same request for a new step.
        elif request.is_retry or not has_reply or _is_whole(request, turn):
            return Fit.REPEAT
    if exchange is request.last or not turn.is_answered:
        return None
    is_latest = at == len(request.exchanges) - 2
    if has_reply and turn.history == exchange.history:
        return Fit.NEXT if found.is_last else Fit.BRANCH
    if has_reply and (exchange.is_unique or is_named):
        return Fit.TRIMMED if found.is_last else Fit.BRANCH
    if has_reply and found.is_last and is_latest and age < _SAME_DAY:
        return Fit.TRIMMED
    if found.is_last and is_latest and exchange.reply and age < _RECENT:
        is_alike = turn.tools == exchange.tools
        is_own = (turn.caller, turn.instructions) == (request.caller, request.instructions_key)
        if turn.history == exchange.history and (not turn.is_first or (is_alike and is_own)):
            return Fit.REWRITTEN
        if is_named and is_alike:
            return Fit.REWRITTEN
    return None


def _is_exact(exchange: Exchange, turn: Turn) -> bool:
    return turn.history == exchange.history and turn.has_any(exchange.keys)


def _is_whole(request: ModelRequest, turn: Turn) -> bool:
    return turn.number == len(request.exchanges) - 1 and not request.exchanges[0].references


def agrees(request: ModelRequest, match: Match, turns: Sequence[Turn]) -> bool:
    """Many conversations have the reply “Done.”, so the rest of the history must fit too."""
    exchange = request.exchanges[match.at]
    if match.fit is not Fit.TRIMMED or exchange.is_unique or request.run_id:
        return True
    asked = [each for each in request.exchanges[: match.at + 1] if each.inputs]
    known = aligned(asked, turns)
    if any(at not in known for at in range(1, len(asked))):  # the first can be a summary
        return False
    if known or exchange.calls:
        return True
    if asked:
        return len(exchange.text) >= _DISTINCT_TEXT
    return not any(map(is_greeting, exchange.text.split()[:1]))  # it may open every conversation


def aligned(exchanges: Sequence[Exchange], turns: Sequence[Turn]) -> dict[int, Turn]:
    """The turn of each exchange that has one, by its last input. A history loses its beginning."""
    by_input = defaultdict[str, list[Turn]](list)
    for turn in turns:
        by_input[turn.asked].append(turn)
    found, before = {}, len(turns)
    for at in reversed(range(len(exchanges))):
        same = by_input[exchanges[at].asked]
        while same and same[-1].number >= before:
            same.pop()
        if same:
            found[at] = turn = same.pop()
            before = turn.number
    return found
