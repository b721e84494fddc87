"""What a run knows before a choice: its task, the user's words, and earlier results and errors."""

import re
import zlib
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

from cairn.runs.model import Step
from cairn.values import Value

Situation = Mapping[str, str]  # texts by source, such as "task" or "result:get_order"
CHARACTERS_READ = 1_000  # of each text
_EARLIER_KEPT = 3  # results of one tool, and the user's messages after the first
_LONGEST_CODE = 4  # "P1" may be a category; longer mixes of letters and digits are ids
_HASHED, _HASHES = "~", 2**20
_TOKEN = re.compile(r"[^\W_]+(?:(?<=\d)[.,]\d+)*")
_NUMBER = re.compile(r"\d{1,9}(?:\.\d+)?")


class Fact(Value):
    """That a source has a phrase, or a number of at least `least` after a word. Or that it has not.

    With an empty phrase, it says only that there is such a source. A phrase that may be a
    customer's own is held as a short hash.
    """

    source: str
    phrase: str = ""
    least: float | None = None
    holds: bool = True

    def is_true_in(self, situation: Situation) -> bool:
        text = situation.get(self.source)
        read = _hashed_phrases if self.is_hashed else phrases
        value = None if text is None else read(text).get(self.phrase)
        found = value is not None and (self.least is None or value >= self.least)
        return found == self.holds

    @property
    def is_hashed(self) -> bool:
        return self.phrase.startswith(_HASHED)

    def hashed_unless(self, is_general: Callable[[str], bool]) -> "Fact":
        if all(map(is_general, self.phrase.removesuffix("#").split())):
            return self
        return self.model_copy(update={"phrase": _hashed(self.phrase)})

    @property
    def negated(self) -> "Fact":
        return self.model_copy(update={"holds": not self.holds})


@lru_cache(maxsize=512)
def phrases(text: str) -> Mapping[str, float]:
    """Words, pairs of words (which tell "not paid" from "paid"), and numbers as "word #"."""
    found, before = {"": 1.0}, ""
    for token in _TOKEN.findall(text.casefold()):
        is_word = token.isalpha()
        if not is_word and _NUMBER.fullmatch(number := token.replace(",", "")):
            found[f"{before} #"], before = float(number), ""
        elif is_word or len(token) <= _LONGEST_CODE:
            found[token] = found[f"{before} {token}" if before else token] = 1.0
            before = token
        else:
            before = ""
    return found


def _hashed(phrase: str) -> str:
    return f"{_HASHED}{zlib.crc32(phrase.encode()) % _HASHES}"


@lru_cache(maxsize=512)
def _hashed_phrases(text: str) -> Mapping[str, float]:
    return {_hashed(phrase): value for phrase, value in phrases(text).items()}


class Knowledge:
    """Grows with a run, and holds no more of it as the run gets long."""

    def __init__(self, task: str = "") -> None:
        self._texts = {"task": task[:CHARACTERS_READ]}
        self._earlier: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=_EARLIER_KEPT))

    def follow(self, step: Step) -> None:
        texts = self._texts
        if not step.tool:
            if step.actor != "agent":
                texts.setdefault("opening", step.text[:CHARACTERS_READ])
                self._replace("user", step.text)
        elif step.ok:
            texts.pop("failed", None)
            self._replace(f"result:{step.tool}", step.result)
        else:
            texts["failed"] = ""
            texts[f"error:{step.tool}"] = step.result[:CHARACTERS_READ]

    def _replace(self, source: str, text: str) -> None:
        if source in self._texts:
            self._earlier[source].append(self._texts[source])
            self._texts[f"earlier {source}"] = "\n".join(self._earlier[source])
        self._texts[source] = text[:CHARACTERS_READ]

    def situation(self, done: Iterable[str], visit: int) -> Situation:
        """`visit` counts the choices made at this node, this one included."""
        return self._texts | {f"done:{node}": "" for node in done} | {"visit": str(visit)}
