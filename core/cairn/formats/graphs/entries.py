"""A text's passages as a tree of clauses, each with at most one condition."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from cairn.formats.graphs import wording
from cairn.formats.graphs.wording import SENTENCE_BREAK, Conditional
from cairn.formats.passages import Passage

_FOLLOWS_UP = re.compile(r"\bstill\b|^(?:that|this)\b|^it (?:fails|is not|does not|works)\b", re.I)
_CASES = ("when ", "otherwise", "else")
_INQUIRY = re.compile(r"(?:ask|check|confirm|look|search|test|try|verify)\b", re.I)


@dataclass
class Entry:
    passage: Passage
    text: str  # less its condition
    number: str = ""
    test: Conditional | None = None
    children: list["Entry"] = field(default_factory=list)
    doubt: str = ""

    @property
    def follows_up(self) -> bool:
        """ "If it still fails" asks about the branches before it, and is not one of them."""
        return bool(self.test and _FOLLOWS_UP.search(self.test.test))


def nest(passages: Iterable[Passage]) -> list[Entry]:
    """Items go under a less indented item, bullets under a number, lists under their lead-in."""

    def depth(passage: Passage) -> tuple[int, int]:
        return passage.level, 0 if passage.kind == "paragraph" else 1 if passage.number else 2

    roots: list[Entry] = []
    path: list[Entry] = []
    for passage in passages:
        while path and depth(path[-1].passage) >= depth(passage):
            path.pop()
        entry = Entry(passage, passage.text, passage.number)
        (path[-1].children if path else roots).append(entry)
        if passage.kind == "item" or passage.text.endswith(":"):
            path.append(entry)
    return _in_clauses(roots)


def every(entries: Iterable[Entry]) -> Iterator[Entry]:
    for entry in entries:
        yield entry
        yield from every(entry.children)


def is_step(entry: Entry) -> bool:
    if entry.test or entry.number:
        return True
    first = SENTENCE_BREAK.split(entry.text)[0]
    is_worded = wording.is_order(first) or wording.move(first) or wording.is_iffy(first)
    is_asked = first.endswith(("?", "？")) and any(child.test for child in entry.children)
    return entry.passage.kind == "item" and bool(is_worded or is_asked)


def _in_clauses(entries: list[Entry]) -> list[Entry]:
    """A paragraph is cut up only if it introduces a branch, or belongs to a list's item."""
    clauses = []
    for at, entry in enumerate(entries):
        entry.children = _in_clauses(entry.children)
        is_branch = entry.children and entry.text.endswith(":") and wording.conditional(entry.text)
        is_hanging = entry.passage.level and wording.conditional(entry.text)
        if entry.passage.kind == "item" or is_branch or is_hanging:
            beside = (*entries[max(0, at - 1) : at], *entries[at + 1 : at + 2])
            among_cases = any(each.passage.text.lower().startswith(_CASES) for each in beside)
            clauses += _clauses(entry, among_cases)
        else:
            clauses.append(entry)
    return clauses


def _clauses(entry: Entry, among_cases: bool) -> list[Entry]:
    """Each condition takes the sentences up to the next one."""
    parts: list[Entry] = []
    for sentence in SENTENCE_BREAK.split(entry.text):
        test = wording.conditional(sentence)
        if test and test.kind == "when" and test.rest and not among_cases:
            test = None  # it may tell the time, and then nothing goes round it
        if test or not parts:
            parts.append(Entry(entry.passage, test.rest if test else sentence, test=test))
        else:
            if parts[-1].test and len(parts) > 1 and not wording.move(sentence):
                parts[-1].doubt = f"“{sentence}” is read as part of this branch."
            parts[-1].text = f"{parts[-1].text} {sentence}".strip()
    first, *later = parts
    first.number = entry.number
    (parts[-1] if not parts[-1].text else first).children += entry.children
    if not first.test:
        first.children[:0] = _under_inquiries(later)
        return [first]
    return _under_inquiries(parts)


def _under_inquiries(branches: list[Entry]) -> list[Entry]:
    """In "If A, check B. If C, ..." the second condition is about what the check finds."""
    top: list[Entry] = []
    level = top
    for branch in branches:
        is_if = branch.test is not None and branch.test.kind == "if"
        if level and is_if and _INQUIRY.match(wording.as_order(level[-1].text)):
            level = level[-1].children
            branch.doubt = "Read as depending on the branch before it."
        level.append(branch)
    return top
