"""Finds the conversation that a request belongs to, among those that this process remembers."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from cairn.guidance.guide import Guide, GuideBackend
from cairn.integrations.conversation import Conversation
from cairn.integrations.growing_run import GrowingRun
from cairn.integrations.history import Exchange, Mark, keys_of
from cairn.values import digest

MOST_REMEMBERED = 1_000


class Labels(NamedTuple):
    """What the agent's author says of a request."""

    conversation: str | None = None
    task_id: str | None = None


class _Entry(NamedTuple):
    conversation: Conversation
    opening: str | None  # names the first request, so that a retry of it is known


_entries: OrderedDict[tuple[GuideBackend, str], _Entry] = OrderedDict()  # last used last
_lock = threading.Lock()


def id_of_name(conversation: str) -> str:
    return digest(["conversation", str(conversation)])


def remembered(run_id: str | None = None) -> list[Conversation]:
    with _lock:
        return [entry.conversation for key, entry in _entries.items() if run_id in (None, key[1])]


def stored_id(run_id: str | None) -> str | None:
    """An outcome can be given only to a run that is stored."""
    for conversation in remembered(run_id) if run_id else ():
        conversation.save()
    return run_id


def claim(
    guide: Guide, exchanges: Sequence[Exchange], labels: Labels, opening: str | None = None
) -> Conversation:
    """For a request, followed up to its last reply. A branch of a conversation is a new one."""
    with _lock:
        found, known = _find(guide.backend, exchanges, labels, opening)
        if found:
            found.claim(exchanges[-1])
            _entries.move_to_end((guide.backend, found.run.id))
    if found:
        found.follow(exchanges, known)
        return found
    return _begin(guide.backend, exchanges, labels, opening)


def of_reply(guide: Guide, mark: Mark) -> Conversation | None:
    """The conversation whose last reply this is."""
    with _lock:
        entry = _entries.get((guide.backend, mark.run_id))
    turns = entry.conversation.turns if entry else []
    return entry.conversation if entry and turns and turns[-1].reply_id == mark.reply_id else None


def resume(guide: Guide, exchanges: Sequence[Exchange], labels: Labels) -> Conversation:
    """For the calls of a reply that another process got, such as after a person's approval."""
    conversation = claim(guide, exchanges, labels)
    conversation.is_asking = False
    return conversation


def _find(
    backend: GuideBackend, exchanges: Sequence[Exchange], labels: Labels, opening: str | None
) -> tuple[Conversation | None, int]:
    """With the number of exchanges that it has already."""
    answered = len(exchanges) - 1
    if labels.conversation is not None:
        if not (entry := _entries.get((backend, id_of_name(labels.conversation)))):
            return None, 0
        named = entry.conversation
        return named, named.position_in(exchanges) or (answered if named.turns else 0)
    if mark := _last_mark(exchanges):
        entry = _entries.get((backend, mark.run_id))
        known = entry.conversation.position_in(exchanges) if entry else None
        if entry and known and entry.conversation.goes_on_with(exchanges[known]):
            return entry.conversation, known
        return None, 0
    own = [entry for (owner, _), entry in _entries.items() if owner is backend]
    for each, name in own:
        if opening and name == opening and len(each.turns) == answered and not each.is_asking:
            return each, answered
    if not any(exchange.user_texts for exchange in exchanges[:-1]):
        return None, 0
    keys = [*keys_of(exchanges[:-1])]
    fitting = [each for each, _ in own if _ends_with(each.keys, keys)]
    fitting = [each for each in fitting if each.goes_on_with(exchanges[-1])]
    # Conversations that are the same so far can stand in for each other. Others cannot.
    if not fitting or any(each.keys != fitting[0].keys for each in fitting):
        return None, 0
    return fitting[-1], answered


def _begin(
    backend: GuideBackend, exchanges: Sequence[Exchange], labels: Labels, opening: str | None
) -> Conversation:
    run_id, started = _identity(backend, exchanges, labels)
    task = next((text for exchange in exchanges for text in exchange.user_texts), "")
    conversation = Conversation(GrowingRun(backend, task, labels.task_id, run_id, started), task)
    conversation.follow(exchanges, 0)
    conversation.claim(exchanges[-1])
    with _lock:
        _entries[backend, conversation.run.id] = _Entry(conversation, opening)
        if len(_entries) > MOST_REMEMBERED:
            _entries.popitem(last=False)
    return conversation


def _identity(
    backend: GuideBackend, exchanges: Sequence[Exchange], labels: Labels
) -> tuple[str | None, datetime | None]:
    """A run that began in another process keeps its id, if all its turns are still to be seen."""
    mark = _last_mark(exchanges)
    if labels.conversation is not None:
        run_id = id_of_name(labels.conversation)
        return run_id, mark.started if mark and mark.run_id == run_id else None
    if not mark or mark.turn >= len(exchanges) or exchanges[mark.turn].mark is not mark:
        return None, None
    with _lock:
        is_branch = (backend, mark.run_id) in _entries
    return (None, None) if is_branch else (mark.run_id, mark.started)


def _last_mark(exchanges: Sequence[Exchange]) -> Mark | None:
    return next((each.mark for each in reversed(exchanges) if each.mark), None)


def _ends_with(whole: Sequence[int], part: Sequence[int]) -> bool:
    """With gaps, since agents drop calls and old turns from their histories."""
    rest = iter(whole)
    return whole[-1:] == part[-1:] and all(key in rest for key in part)
