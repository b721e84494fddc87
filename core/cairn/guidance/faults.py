"""Tells a result that shows a problem, and holds what successful runs did after one."""

import re
import zlib
from functools import lru_cache

from cairn.runs.model import Step
from cairn.text import slug, words
from cairn.values import Value

_CHARACTERS_READ = 300  # further on, such words are a document's and not the call's
_KINDS = 2**16
_NOTABLE, _MOST_NOTABLE = 0.2, 2  # a share of the runs, and a number of steps
_FAULT = re.compile(
    r"\b(?:can ?not|can['\u2019]t|could ?n[o'\u2019]t|unable|fail(?:ed|s|ing|ure)?|errors?"
    r"|exception|denied|refused|declined|timed out|unavailable|unreachable|not found"
    r"|(?:not|n['\u2019]t) work(?:ing)?|no (?:connection|service|signal|response))\b"
)
_NO_FAULT = re.compile(
    r"\b(?:no|0|zero|without|not|never) (?:\w+ )?(?:errors?|fail\w*|exceptions?)"
    r"|\b(?:errors?|fail\w*)\W* (?:0|none|no(?! \w))\b|\b(?:if|unless)\b[^.,]*|cannot be \w+"
)
_JSON_FAULT = re.compile(
    r'"(?:ok|success)": ?false|"errors?": ?(?!null|false|0|""|\[]|\{})\S'
    r'|"(?:status|result)": ?"(?:error|fail\w*|declined|denied)"'
)


def shows_fault(step: Step) -> bool:
    """A call that failed, or one that worked and says that something else does not."""
    return bool(step.tool) and (not step.ok or _reads_as_fault(step.result[:_CHARACTERS_READ]))


@lru_cache(maxsize=4_096)
def _reads_as_fault(head: str) -> bool:
    head = head.casefold().lstrip()
    if head.startswith(("{", '["', "[{")):
        return head[0] == "{" and bool(_JSON_FAULT.search(head))
    return bool(_FAULT.search(head) and _FAULT.search(_NO_FAULT.sub("", head)))


def kind_of_result(step: Step) -> int:
    """The same for a tool's results that differ only in their numbers. It is a short hash."""
    return _kind(step.tool or "", step.result[:_CHARACTERS_READ])


@lru_cache(maxsize=4_096)
def _kind(tool: str, head: str) -> int:
    return zlib.crc32(" ".join([slug(tool), *words(head)]).encode()) % _KINDS


class Recovery(Value):
    """What successful runs did next, after a fault. A run counts once, by its first."""

    tool: str  # as a slug
    kind: int | None = None  # of the result; None for any failed call of the tool
    runs: int
    steps: tuple[tuple[str, int], ...]  # an option's key and its runs, commonest first

    @property
    def notable_steps(self) -> list[tuple[str, int]]:
        least = max(2, _NOTABLE * self.runs)
        return [(key, runs) for key, runs in self.steps[:_MOST_NOTABLE] if runs >= least]

    @property
    def usual_step(self) -> str | None:
        return next((key for key, runs in self.notable_steps if 2 * runs > self.runs), None)
