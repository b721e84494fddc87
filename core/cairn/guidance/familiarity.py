"""Whether a task is like those of the runs that the ranking imitates."""

from collections.abc import Iterable

from cairn.guidance.clauses import CHARACTERS_READ, asserted, stems
from cairn.guidance.cues import word_code
from cairn.plain_words import PLAIN_WORDS
from cairn.runs.greetings import is_greeting
from cairn.text import words
from cairn.values import Value

_FEWEST_NEW = 2


def topics(found: Iterable[str]) -> set[int]:
    """The codes of the words' stems."""
    return set(map(word_code, stems(" ".join(found))))


def asked_topics(task: str) -> set[int]:
    """Less what it denies, as in "do not cancel"."""
    return set(map(word_code, asserted(task)))


def plain_topics(task: str) -> set[int]:
    """Names and products are new in any task, and say nothing of its kind."""
    return topics(PLAIN_WORDS.intersection(words(task[:CHARACTERS_READ])))


class Familiarity(Value):
    """Of the training runs that did not fail. It holds short hashes, and no words."""

    untaught: tuple[int, ...]  # tasks ask for a step by these topics, but hardly any of theirs
    telling: tuple[int, ...]  # topics that say which way a run goes; only if all of them have one
    known: tuple[int, ...]  # the plain topics of their tasks
    step_names: tuple[int, ...]  # the topics of the steps that they take
    most_new: float  # the largest share of a task's plain topics that none of the others had
    common_steps: tuple[str, ...]  # that nearly all of them take, whatever the task
    # By untaught topic: the moves of the one or two successful runs that did as they were asked.
    precedents: tuple[tuple[int, str, str], ...] = ()

    def is_untaught(self, task: str) -> bool:
        return bool(self.untaught) and not asked_topics(task).isdisjoint(self.untaught)

    def precedents_for(self, task: str) -> frozenset[tuple[str, str]]:
        asked = asked_topics(task) if self.precedents else set()
        return frozenset((here, to) for topic, here, to in self.precedents if topic in asked)

    def is_new(self, task: str) -> bool:
        if is_greeting(task) or self.recognizes(task):
            return False
        found = plain_topics(task)
        new = found.difference(self.known)
        if self.telling:
            return bool(new)
        return len(new) >= _FEWEST_NEW and len(new) > self.most_new * len(found)

    def recognizes(self, message: str) -> bool:
        """Whether it speaks of a known kind of task."""
        said = topics(words(message[:CHARACTERS_READ]))
        return not said.isdisjoint(self.telling or self.step_names)
