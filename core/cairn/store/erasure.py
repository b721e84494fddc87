"""Deletes runs for good, with what was taken from them.

Queries here name their columns, so that they also work on a backup of an older schema.
"""

import json
from collections import Counter
from collections.abc import Collection, Sequence

import sqlalchemy as sa
from pydantic_core import to_json
from sqlmodel import Session, col, select

from cairn.runs.text_search import Phrase
from cairn.store import assignments, goal_erasure, quotations, runs, traces, turns
from cairn.store.agents import AttemptRow
from cairn.store.evolutions import EvolutionRow
from cairn.store.goals import run_key
from cairn.store.mentions import MentionSearch, Text
from cairn.store.proposals import ProposalRow
from cairn.store.quotations import BLANK, AdviceQuotations, RefinerQuotations
from cairn.store.run_search import might_hold, raw
from cairn.store.runs import RunRow, ToolRow
from cairn.store.versions import EMPTIED, SnapshotRow

# Sentences, as against the ids, tools and choices that other rows depend on.
_PROSE = frozenset(
    "label description condition guidance pitfalls phrases title rationale reason subject "  # noqa: SIM905
    "wording briefing dismissed what why problems note error refusals "
    "rubric stopped_because".split()
)
_BY_MACHINE = ("attempt", "evolution")  # tables in which no person writes


class Remnants:
    """What a project holds of some runs and, if they were searched for, of the phrase."""

    def __init__(
        self, session: Session, project_id: int, numbers: Sequence[int], phrase: Phrase | None
    ) -> None:
        self._project_id, self.numbers, self._phrase = project_id, numbers, phrase
        self.posted = goal_erasure.posted_with(session, project_id, phrase) if phrase else {}
        self._keys = {*self.posted, *map(run_key, numbers)}
        self.goals = goal_erasure.recognized_from(session, project_id, self._keys)
        self._linked = goal_erasure.posted_about(session, project_id, self._keys)
        self._refiners = RefinerQuotations(project_id, numbers, phrase)
        self._refiners.update(session)
        mentions, quoted = MentionSearch(session, project_id), self._refiners.to_blank
        self.quoted_in = _quoting(mentions, quoted)
        self.written_in: list[str] = []  # where the phrase is, other than in those quotations
        if phrase:
            places = mentions.find(
                phrase.text, lambda text: phrase.is_in(quotations.without(text, quoted))
            )
            going = {f"the experience “{key}”" for key in self.posted}
            self.written_in = [place for place in places if place not in going]
        self.is_in_snapshots = bool(numbers) or _snapshots_hold(session, project_id, phrase)

    def __bool__(self) -> bool:
        return bool(self._keys or self.quoted_in or self.is_in_snapshots)

    def advice(self, session: Session, *, everywhere: bool) -> AdviceQuotations:
        """Advice that has the phrase from the graph or the goals is not a customer's."""
        is_ours = any(place.startswith(("version", "the goals")) for place in self.written_in)
        phrase = self._phrase if everywhere or not is_ours else None
        quoted = self._refiners.to_blank
        return AdviceQuotations(session, self._project_id, self.numbers, quoted, phrase)

    def erase(self, session: Session, *, everywhere: bool) -> int:
        """All but runs and snapshots, while the runs are there. Counts the posted texts."""
        project_id, phrase = self._project_id, self._phrase
        self._refiners.update(session)  # a round may have ended since
        posted = goal_erasure.posted_with(session, project_id, phrase) if phrase else {}
        goal_erasure.erase(session, project_id, self._keys)
        session.exec(sa.update(EvolutionRow).filter_by(project_id=project_id).values(pending=None))
        self._uncite(session)
        self._drop_attempts(session)
        mentions, quoted = MentionSearch(session, project_id), self._refiners.to_blank
        if quoted:
            mentions.rewrite(None, lambda found: quotations.without(found.text, quoted))

        def blanked(found: Text) -> str:
            is_meant = found.field in _PROSE and (everywhere or found.table in _BY_MACHINE)
            return phrase.replace(found.text, BLANK) if phrase and is_meant else found.text

        if phrase:
            mentions.rewrite(phrase.text, blanked)
        return len(posted.keys() & self.posted.keys())

    def left(self, session: Session) -> list[str]:
        """After the deletion: the places that still hold the phrase, or a word of the runs."""
        mentions, phrase = MentionSearch(session, self._project_id), self._phrase
        places = mentions.find(phrase.text, phrase.is_in) if phrase else []
        places += [f"the experience “{key}”" for key in self._linked]
        for word in sorted(self._refiners.words):
            places += [f"{place} (the word “{word}”)" for place in _quoting(mentions, {word})]
        return list(dict.fromkeys(places))

    def _uncite(self, session: Session) -> None:
        """A later run could get the same number."""
        numbers = {*self.numbers}
        query = select(ProposalRow.id, col(ProposalRow.runs)).filter_by(project_id=self._project_id)
        for row_id, cited in session.exec(query).all():
            if (kept := tuple(number for number in cited if number not in numbers)) != cited:
                session.exec(sa.update(ProposalRow).filter_by(id=row_id).values(runs=kept))

    def _drop_attempts(self, session: Session) -> None:
        """An agent's attempt keeps its steps until they are stored as a run."""
        query = select(AttemptRow.id, raw(AttemptRow.content))
        query = query.filter_by(project_id=self._project_id)
        with_steps = session.exec(query.where(raw(AttemptRow.content).contains('"run":{'))).all()
        tasks: set[str] = set()
        for batch in runs.batches(self.numbers) if with_steps else ():
            tasks.update(session.exec(select(RunRow.task).where(col(RunRow.id).in_(batch))))
        for row_id, text in with_steps:
            attempt = json.loads(text)
            if attempt["run"]["task"] in tasks or (self._phrase and self._phrase.is_in(text)):
                content = sa.literal(to_json(attempt | {"run": None}).decode(), sa.Text)
                session.exec(sa.update(AttemptRow).filter_by(id=row_id).values(content=content))


def _quoting(mentions: MentionSearch, quoted: Collection[str]) -> list[str]:
    return mentions.find(None, lambda text: quotations.quotes_any(text, quoted)) if quoted else []


def _snapshots_hold(session: Session, project_id: int, phrase: Phrase | None) -> bool:
    """They can outlast a run that was deleted or changed earlier."""
    if phrase is None:
        return False
    content = raw(SnapshotRow.content)
    query = select(SnapshotRow.id).filter_by(project_id=project_id)
    likely = session.exec(query.where(*might_hold([content], phrase.text))).all()
    texts = (session.exec(select(content).where(SnapshotRow.id == n)).one() for n in likely)
    return any(map(phrase.is_in, texts))


def delete_runs(session: Session, project_id: int, batch: Sequence[int]) -> int:
    """Gives how many there were. Their tasks keep their splits, under keys that hold no text."""
    theirs = (col(RunRow.project_id) == project_id) & col(RunRow.id).in_(batch)
    traces.forget(session, project_id, batch)
    turns.forget(session, project_id, batch)
    calls: Counter[str] = Counter()
    for steps in session.exec(select(col(RunRow.steps)).where(theirs)):
        calls.subtract(step.tool for step in steps if step.tool)
    runs.count_calls(session, project_id, calls)
    session.exec(sa.delete(ToolRow).filter_by(project_id=project_id, calls=0))
    assignments.forget(session, project_id, batch)
    return session.exec(sa.delete(RunRow).where(theirs)).rowcount


def outdated_snapshots(session: Session, project_id: int, stamp: int) -> list[int]:
    """Those that were fitted before the stamp, and so may hold something of a deleted run."""
    query = select(SnapshotRow.id).filter_by(project_id=project_id)
    return list(session.exec(query.where(col(SnapshotRow.runs_stamp).between(0, stamp - 1))))


def empty_snapshots(session: Session, snapshot_ids: Sequence[int]) -> None:
    """No run can be taken out of a fit. The rows stay, since runs and validations cite them."""
    values = {"content": sa.literal("{}", sa.Text), "runs_stamp": EMPTIED}
    for batch in runs.batches(snapshot_ids):
        session.exec(sa.update(SnapshotRow).where(col(SnapshotRow.id).in_(batch)).values(values))
