"""Where Cairn quotes runs: in what refiners wrote, and in the advice that other runs were given."""

import json
import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

import sqlalchemy as sa
from pydantic_core import to_json
from sqlmodel import Session, col, select

from cairn.runs.text_search import Phrase, readable
from cairn.store import run_search, runs
from cairn.store.mentions import texts_in
from cairn.store.proposals import ProposalRow
from cairn.store.run_search import raw
from cairn.store.runs import RunRow
from cairn.store.versions import VersionRow

BLANK = "[deleted]"
_QUOTED = re.compile("“([^“”]+)(?:”|(?<=…)$)")  # the second kind was cut short with its sentence
_LONGEST_QUOTED_TASK = 400
_ADVICE_CACHED = 4_096


def quotes_any(text: str, quotations: Collection[str]) -> bool:
    return without(text, quotations) != text


def without(text: str, quotations: Collection[str]) -> str:
    def blanked(found: re.Match[str]) -> str:
        is_cut = not found[0].endswith("”")
        is_meant = found[1] in quotations or (
            is_cut and any(each.startswith(found[1][:-1]) for each in quotations)
        )
        return f"“{BLANK}”" if is_meant else found[0]

    return _QUOTED.sub(blanked, text)


class RefinerQuotations:
    """Tells which of them come from some runs and from no other. It remembers what it has read."""

    def __init__(self, project_id: int, numbers: Sequence[int], phrase: Phrase | None) -> None:
        self._project_id, self._numbers, self._phrase = project_id, numbers, phrase
        self._read: set[int] = set()  # proposals
        self._judged: set[str] = set()
        self.to_blank: set[str] = set()
        self.words: set[str] = set()  # a lone word is what a condition tests, so it is only named

    def update(self, session: Session) -> None:
        new = {*self._quoted(session)} - self._judged
        self._judged |= new
        if phrase := self._phrase:
            self.to_blank |= {quotation for quotation in new if phrase.is_in(quotation)}
        for quotation in self._only_theirs(session, new - self.to_blank):
            is_named = phrase is not None and Phrase(quotation).is_in(phrase.text)
            (self.words if quotation.isalpha() and not is_named else self.to_blank).add(quotation)

    def _quoted(self, session: Session) -> Iterator[str]:
        query = select(
            ProposalRow.id, ProposalRow.base_id, ProposalRow.candidate_id, ProposalRow.rationale
        ).where(ProposalRow.project_id == self._project_id, col(ProposalRow.evolution_id) > 0)
        for proposal_id, *version_ids, rationale in session.exec(query).all():
            if proposal_id in self._read:
                continue
            self._read.add(proposal_id)
            graph_of = select(raw(VersionRow.graph))
            base, candidate = (
                json.loads(session.exec(graph_of.where(VersionRow.id == each)).one())
                for each in version_ids
            )
            names = [(node["id"], node["label"]) for node in base["nodes"] + candidate["nodes"]]
            known = {*_spans(base), *(name for pair in names for name in pair), BLANK}
            yield from (span for span in _spans([candidate, rationale]) if span not in known)

    def _only_theirs(self, session: Session, quotations: set[str]) -> Iterator[str]:
        theirs: set[str] = set()
        for batch in runs.batches(self._numbers) if quotations else ():
            for _, text in run_search.texts_by_numbers(session, self._project_id, batch):
                said = _normal(text)
                theirs |= {each for each in quotations - theirs if _is_from(each, said)}
        numbers = {*self._numbers}
        for quotation in theirs:
            others = run_search.texts(session, self._project_id, holding=quotation)
            if not any(n not in numbers and _is_from(quotation, _normal(t)) for n, t in others):
                yield quotation


def _spans(value: object) -> Iterator[str]:
    return (found[1] for text in texts_in(value) for found in _QUOTED.finditer(text))


def _normal(text: str) -> str:
    return " ".join(readable(text).lower().split())


def _is_from(quotation: str, said: str) -> bool:
    """An ellipsis stands for what the refiner left out."""
    parts = [part for part in map(_normal, quotation.split("…")) if part]
    return bool(parts) and all(part in said for part in parts)


class AdviceQuotations:
    """Advice that recalls a run gives it a line, which begins with its task."""

    def __init__(
        self,
        session: Session,
        project_id: int,
        numbers: Sequence[int],
        quotations: Collection[str],
        phrase: Phrase | None,
    ) -> None:
        self._project_id, self._quotations, self._phrase = project_id, quotations, phrase
        self._clean = lru_cache(_ADVICE_CACHED)(self._cleaned)  # most advice is said many times
        query = select(RunRow.task).where(RunRow.project_id == project_id)
        self._tasks = sorted(
            {
                " ".join(task.split())[:_LONGEST_QUOTED_TASK]
                for batch in runs.batches(numbers)
                for task in session.exec(query.where(col(RunRow.id).in_(batch)))
            }
        )
        is_advised = raw(RunRow.steps).contains('"advice":') | (col(RunRow.last_advice) != "")
        advised = select(RunRow.id).where(RunRow.project_id == project_id, is_advised)
        others = sorted({*session.exec(advised)} - {*numbers})
        self.numbers = [n for batch in runs.batches(others) for n in self._changes(session, batch)]

    def blank(self, session: Session, numbers: Sequence[int]) -> None:
        for number, values in self._changes(session, numbers).items():
            session.exec(sa.update(RunRow).filter_by(id=number).values(values))

    def _changes(self, session: Session, numbers: Sequence[int]) -> dict[int, dict[str, object]]:
        query = select(RunRow.id, raw(RunRow.steps), RunRow.last_advice)
        query = query.where(RunRow.project_id == self._project_id, col(RunRow.id).in_(numbers))
        changes: dict[int, dict[str, object]] = {}
        for number, stored, last in session.exec(query).all():
            steps = json.loads(stored)
            new = [s | {"advice": self._clean(s["advice"])} if "advice" in s else s for s in steps]
            if (new, new_last := self._clean(last)) != (steps, last):
                text = sa.literal(to_json(new).decode(), sa.Text)
                changes[number] = {"steps": text, "last_advice": new_last}
        return changes

    def _cleaned(self, advice: str) -> str:
        lines = without(advice, self._quotations).split("\n")
        return "\n".join(BLANK if self._is_theirs(line) else line for line in lines)

    def _is_theirs(self, line: str) -> bool:
        if self._phrase and self._phrase.is_in(line):
            return True
        start = line.find("“") + 1  # a task may have quotation marks of its own
        ends = (at for at, character in enumerate(line) if character == "”" and 0 < start < at)
        return any(self._is_task(line[start:end]) for end in ends)

    def _is_task(self, quoted: str) -> bool:
        opening = quoted.removesuffix("…")
        at = bisect_left(self._tasks, opening)
        nearest = self._tasks[at] if at < len(self._tasks) else ""
        return bool(opening) and (
            nearest == quoted or (opening != quoted and nearest.startswith(opening))
        )
