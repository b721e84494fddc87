"""Which experiences bear on which goals."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable

from cairn.goals.editor import GoalGraphEditor
from cairn.goals.model import Experience
from cairn.goals.wording import is_number, topic_words, topics

Linked = dict[str, list[Experience]]  # by goal
_LEAST_SHARE = 0.6  # of a goal's topic words, that a text must have


def link_experiences(editor: GoalGraphEditor, experiences: Iterable[Experience]) -> Linked:
    """By hand if it names goals, and otherwise to those whose words it has most of."""
    past = [experience for experience in experiences if experience.time <= editor.now]
    if not past:
        return {}
    current, index = editor.current_ids(), _GoalIndex(editor)
    recognized = {source: goal.id for goal in editor for source in goal.evidence}
    linked: Linked = defaultdict(list)
    for experience in past:
        named = [current[name] for name in experience.goals if name in current]
        found = named or [recognized.get(experience.id, ""), *index.matches(experience.text)]
        for goal_id in dict.fromkeys(filter(None, found)):
            linked[goal_id].append(experience)
    return dict(linked)


class _GoalIndex:
    """Lists a goal under its rarest words only: a text with enough of its words has one of them."""

    def __init__(self, editor: GoalGraphEditor) -> None:
        # Tuples of strings, which the garbage collector need not visit again and again.
        self._topics = {goal.id: tuple(topic_words(goal.description)) for goal in editor}
        uses = Counter(word for words in self._topics.values() for word in words)
        self._goals: dict[str, list[str]] = defaultdict(list)
        for goal_id, words in self._topics.items():
            spare = len(words) - math.ceil(_LEAST_SHARE * len(words))
            rarest = sorted(words, key=lambda word: (uses[word], word))
            for word in [*filter(is_number, rarest)][:1] or rarest[: spare + 1]:
                self._goals[word].append(goal_id)

    def matches(self, text: str) -> list[str]:
        said = topics(text)
        shared = {}
        for goal_id in {goal_id for word in said for goal_id in self._goals.get(word, ())}:
            words = self._topics[goal_id]
            unsaid = [word for word in words if word not in said]
            share = (len(words) - len(unsaid)) / len(words)
            # Invoice 1041 is not invoice 1042, however many words they share.
            if share >= _LEAST_SHARE and not any(map(is_number, unsaid)):
                shared[goal_id] = (share, len(words))
        best = max(shared.values(), default=None)
        return sorted(goal_id for goal_id, fit in shared.items() if fit == best)
