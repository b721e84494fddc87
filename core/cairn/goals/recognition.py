"""Goals that nobody stated, but that recent experiences imply."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from cairn.errors import CairnError
from cairn.goals.changes import GoalChange, SleepStep, change
from cairn.goals.editor import GoalGraphEditor
from cairn.goals.linking import Linked
from cairn.goals.model import Experience, Goal, Horizon, Origin
from cairn.goals.sources import Recognizer, RecurringTopics
from cairn.goals.wording import names_in, topics
from cairn.text import count, slug
from cairn.values import digest

CONFIDENT = 0.7
UNWANTED = "unwanted:"  # before the description of a recognized goal that a person dismissed
_RECENT = timedelta(days=14)
_FEWEST_READ, _MOST_READ = 3, 200


def recognize(
    editor: GoalGraphEditor,
    experiences: Sequence[Experience],
    linked: Linked,
    recognizer: Recognizer,
    problems: list[str],
) -> Iterator[GoalChange]:
    """The recognizer is asked only when there is something new to read."""
    recent = [
        e for e in experiences if editor.now - _RECENT <= e.time <= editor.now and not e.private
    ]
    recent = sorted(recent, key=lambda each: each.time)[-_MOST_READ:]
    read = digest([each.id for each in recent])
    if len(recent) < _FEWEST_READ or read == editor.recognized_from:
        return
    editor.recognized_from = read
    try:
        found = recognizer.goals(recent)
    except CairnError as error:
        problems.append(f"Goals were recognized from recurring words instead. {error}")
        found = RecurringTopics().goals(recent)
    explained = {each.id for bearing in linked.values() for each in bearing}
    unwanted = (key.removeprefix(UNWANTED) for key in editor.dismissed if key.startswith(UNWANTED))
    known = [*map(topics, unwanted), *(topics(goal.description) for goal in editor)]
    names = frozenset[str]().union(*(names_in(each.text) for each in recent if each.is_run))
    for implied in found:
        about = topics(implied.description)
        if about & names:
            continue  # a goal reaches every customer's prompt
        fresh = tuple(each for each in implied.evidence if each not in explained)
        is_known = 2 * len(fresh) <= len(implied.evidence) or any(about <= old for old in known)
        if implied.confidence > CONFIDENT and about and not is_known:
            goal = Goal(
                id=editor.free_id(slug(implied.description)),
                description=implied.description,
                origin=Origin.EXPERIENCE,
                horizon=Horizon.MEDIUM,
                derived=True,
                evidence=fresh,
            )
            editor.add(goal)
            known.append(about)
            explained.update(fresh)
            why = f"{count(len(fresh), 'experience')}, confidence {implied.confidence:.2f}"
            yield change(SleepStep.RECOGNIZE, goal, "Added", f"Implied by {why}")
