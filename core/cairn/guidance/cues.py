"""The facts about a run so far that the ranking weighs. Each is named "kind:value"."""

import math
import zlib
from collections.abc import Container
from functools import lru_cache

from cairn.guidance.unused_ids import UnusedIds
from cairn.runs.model import Step
from cairn.text import words

Cues = dict[str, float]
WORD_KINDS = ("task", "result")
_CHARACTERS_READ = 1_000
_LONGEST_STAY = 5
_MOST_LEADS = 2
_CODES = 2**16


@lru_cache(maxsize=65_536)
def word_code(word: str) -> int:
    """So short that many words share it: a snapshot cannot be read back into words."""
    return zlib.crc32(word.encode()) % _CODES


@lru_cache(maxsize=65_536)
def word_cue(kind: str, word: str) -> str:
    return f"{kind}:#{word_code(word)}"


def task_cues(task: str, unread: Container[str] = ()) -> Cues:
    return _word_cues("task", task, unread)


def done_cue(node_id: str) -> str:
    return f"done:{node_id}"


def moment_cues(
    here: str,
    previous: str,
    stay: int,
    last: Step | None,
    unused_ids: UnusedIds,
    unread: Container[str] = (),
) -> Cues:
    """The cues that hold only until the next step."""
    names = ["usual:", f"position:{here}"]
    if last is not None and not last.ok:
        names.append(f"error:{last.tool}")
    else:
        names += [f"path:{previous}>{here}", f"stay:{here}*{min(stay, _LONGEST_STAY)}"]
        if (left := unused_ids.left) is not None:
            names.append(f"leads:{here}*{min(left, _MOST_LEADS)}")
    said = _word_cues("result", last.result or last.text, unread) if last else {}
    return dict.fromkeys(names, 1.0) | said


def _word_cues(kind: str, text: str, unread: Container[str]) -> Cues:
    found = words(text[:_CHARACTERS_READ])
    # Scaled so that a long text does not outweigh the path.
    value = min(1.0, 3 / math.sqrt(len(found) or 1))
    return {word_cue(kind, word): value for word in found if word not in unread}
