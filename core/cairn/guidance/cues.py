"""The facts about a run so far that the ranking weighs. Each is named "kind:value"."""

import math
import zlib
from collections.abc import Container
from copy import copy
from functools import lru_cache

from cairn.guidance.faults import kind_of_result, shows_fault
from cairn.guidance.mentions import CLEARLY_NAMED, Mentions, StepNames
from cairn.guidance.unused_ids import UnusedIds
from cairn.runs.actors import AGENT, USER
from cairn.runs.model import Step
from cairn.text import words

Cues = dict[str, float]
WORD_KINDS = ("task", "result", "kind", "said", "asked")  # kept only if customers share them
_CHARACTERS_READ = 1_000
_LONGEST_STAY = 5
_MOST_LEADS = 2
_MOST_OPEN_FAULTS = 5
_MESSAGES_KEPT = 3
_CODES = 2**16


@lru_cache(maxsize=65_536)
def word_code(word: str) -> int:
    """So short that many words share it: a snapshot cannot be read back into words."""
    return zlib.crc32(word.encode()) % _CODES


@lru_cache(maxsize=65_536)
def word_cue(kind: str, word: str) -> str:
    return f"{kind}:#{word_code(word)}"


def word_cues(kind: str, text: str, unread: Container[str] = ()) -> Cues:
    found = words(text[:_CHARACTERS_READ])
    # Scaled so that a long text does not outweigh the path.
    value = min(1.0, 3 / math.sqrt(len(found) or 1))
    return {word_cue(kind, word): value for word in found if word not in unread}


def done_cue(node_id: str) -> str:
    return f"done:{node_id}"


def path_cues(here: str, previous: str, stay: int, last: Step | None, ids: UnusedIds) -> Cues:
    names = ["usual:", f"position:{here}"]
    if last is not None and not last.ok:
        names.append(f"error:{last.tool}")
    else:
        names += [f"path:{previous}>{here}", f"stay:{here}*{min(stay, _LONGEST_STAY)}"]
        if (left := ids.left) is not None:
            names.append(f"leads:{here}*{min(left, _MOST_LEADS)}")
    return dict.fromkeys(names, 1.0)


class Conversation:
    """What results and messages have said so far. It holds no more as a run gets long.

    The agent's words count only once the user has answered them: advice comes before they are
    said, so a ranking that was fitted on them would know the next step only in training.
    """

    def __init__(self, names: StepNames, task: str, unread: Container[str] = ()) -> None:
        self._names, self._unread = names, unread
        self._last: Step | None = None
        self._open_faults: dict[str, None] = {}  # tools whose latest result showed one
        self._question = self._said = ""
        self._named: dict[str, Mentions] = {}  # in the last exchange of messages
        self._failed: Mentions = {}
        self._is_fresh = False  # no step has followed the user's last message
        self._heard: tuple[Step, ...] = (Step(text=task, actor=USER),) if task else ()
        self._requested = names.named_in(task)  # and not done since

    def fork(self) -> "Conversation":
        other = copy(self)
        other._requested, other._open_faults = dict(self._requested), dict(self._open_faults)
        return other

    def follow(self, step: Step, node_id: str | None) -> None:
        if step.tool or node_id:
            self._last = step
        if step.tool:
            self._is_fresh = False
            self._failed = {node_id: 1.0} if node_id and not step.ok else {}
            # A failed call moves nothing, so the result before it still decides the way.
            self._heard = (
                step,
                *(s for s in self._heard if not s.tool or (s.ok and not step.ok)),
            )
            self._open_faults.pop(step.tool, None)
            if step.ok and shows_fault(step) and len(self._open_faults) < _MOST_OPEN_FAULTS:
                self._open_faults[step.tool] = None
        elif step.actor == AGENT:
            self._question = step.text
            if node_id:
                self._is_fresh = False
                self._heard = tuple(s for s in self._heard if not s.tool)
        elif step.actor == USER:
            self._named = {
                "said": self._names.named_in(step.text),
                "asked for": self._names.asked_for_in(step.text),
                "answered": self._names.named_in(self._question),
            }
            self._said, self._question = step.text, ""
            self._is_fresh = True
            older = [s for s in self._heard[:-1] if not s.tool][_MESSAGES_KEPT - 1 :]
            self._heard = (step, *(s for s in self._heard if all(s is not o for o in older)))
            for named, weight in self._named["said"].items():
                self._requested[named] = max(weight, self._requested.get(named, 0))
        if node_id and step.ok:
            self.note_done(node_id)

    def note_done(self, node_id: str) -> None:
        self._requested.pop(node_id, None)

    @property
    def heard(self) -> tuple[Step, ...]:
        """The last result and the user's last messages, the latest first, and then the task."""
        return self._heard

    @property
    def news(self) -> list[Step]:
        """Of what was heard, all but the messages from before the last step."""
        return [s for n, s in enumerate(self._heard) if s.tool or (self._is_fresh and n == 0)]

    def is_requested(self, node_id: str) -> bool:
        return self._requested.get(node_id, 0) >= CLEARLY_NAMED

    def cues(self) -> Cues:
        found = {f"open:{tool}": 1.0 for tool in self._open_faults}
        if last := self._last:
            found |= word_cues("result", last.result or last.text, self._unread)
            if last.result:
                found[f"kind:#{kind_of_result(last)}"] = 1.0
            if shows_fault(last):
                found["fault:"] = 1.0
        if self._said:
            found["talk:"] = 1.0
        if self._is_fresh:
            found["answered:"] = 1.0
            found |= word_cues("said", self._said, self._unread)
        return found

    def mentions(self) -> dict[str, Mentions]:
        """The steps that are named, by where. Each has one weight, for whatever step it names."""
        when = "just" if self._is_fresh else "last"
        found = {f"{when} {where}": named for where, named in self._named.items()}
        return found | {"requested": dict(self._requested), "failed": self._failed}

    @property
    def just_asked_for(self) -> Mentions:
        return self._named["asked for"] if self._is_fresh else {}
