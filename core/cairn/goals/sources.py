"""What sleep asks of the world outside, and the answers that need no model."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from cairn.goals.model import Experience, Goal, GoalStatus
from cairn.goals.wording import gist, is_number, topic_words

_USUAL_SHARE = 0.15  # of recent texts; a word in fewer may recur by chance


@dataclass(frozen=True)
class Recognized:
    description: str
    confidence: float
    evidence: tuple[str, ...]  # experiences


class Decomposer(Protocol):
    def parts(self, goal: Goal) -> Sequence[str]:
        """Descriptions of its sub-goals; none if it cannot say. A CairnError is noted."""


class Recognizer(Protocol):
    def goals(self, experiences: Sequence[Experience]) -> Sequence[Recognized]:
        """The goals that these imply, known or not. A CairnError is noted."""


class StatusSource(Protocol):
    def statuses(self) -> Mapping[str, GoalStatus]:
        """By goal id. These have the last word."""


class WrittenDecompositions:
    """Looks a goal up in a library that people wrote. With an empty one, it does nothing."""

    def __init__(self, library: Mapping[str, Sequence[str]] | None = None) -> None:
        self._parts = {gist(whole): parts for whole, parts in (library or {}).items()}

    def parts(self, goal: Goal) -> Sequence[str]:
        return self._parts.get(gist(goal.description), ())


class RecurringTopics:
    """A word that many different texts share. Each text counts for one topic only."""

    def goals(self, experiences: Sequence[Experience]) -> Sequence[Recognized]:
        texts = {experience.text.casefold(): experience for experience in experiences}
        said = {experience.id: topic_words(text) for text, experience in texts.items()}
        mentions: dict[str, list[str]] = defaultdict(list)
        for experience_id, words in said.items():
            for stem in words:
                if len(stem) > 2 and not is_number(stem):
                    mentions[stem].append(experience_id)
        found: list[Recognized] = []
        explained: set[str] = set()
        for stem in sorted(mentions, key=lambda stem: (-len(mentions[stem]), stem)):
            evidence = tuple(each for each in mentions[stem] if each not in explained)
            if len(evidence) > 1:
                explained.update(evidence)
                forms = Counter(said[each][stem] for each in evidence)
                word = max(forms, key=lambda form: (form.endswith("ing"), forms[form]))
                common = min(1, len(evidence) / len(said) / _USUAL_SHARE)
                confidence = common * len(evidence) / (len(evidence) + 1)
                found.append(Recognized(f"Help with {word}", confidence, evidence))
        return found


@dataclass(frozen=True)
class PostedStatuses:
    posted: Mapping[str, GoalStatus] = field(default_factory=dict)

    def statuses(self) -> Mapping[str, GoalStatus]:
        return self.posted


@dataclass(frozen=True)
class Sources:
    decomposer: Decomposer = field(default_factory=WrittenDecompositions)
    recognizer: Recognizer = field(default_factory=RecurringTopics)
    status: StatusSource = field(default_factory=PostedStatuses)
