"""Joins written steps into a sketch, with the branches and jumps that their words state."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from cairn.formats.graphs.embedded_json import UNDRAWN_TEXTS
from cairn.formats.graphs.result import ReadGraph
from cairn.formats.graphs.sketch import Shape, Sketch, quoted
from cairn.formats.graphs.wording import (
    CHOICES,
    CONDITION,
    FACT,
    JUMP,
    KIND,
    NAMED,
    SENTENCE_BREAK,
    STOP,
    is_order,
)
from cairn.formats.passages import Passage, citation
from cairn.text import shorten

_LABEL_LENGTH = 80
_KINDS = {"decision": Shape.DECISION, "state": Shape.STATE}


@dataclass
class Entry:
    passage: Passage
    children: list["Entry"] = field(default_factory=list)


@dataclass(frozen=True)
class Tail:
    """An arrow that has left a step and waits for the next one."""

    source: str
    condition: str = ""
    passage: Passage | None = None  # the one that states the condition


def nest(passages: Iterable[Passage]) -> list[Entry]:
    """Items go under a less indented item, bullets under a number, lists under their lead-in."""

    def depth(passage: Passage) -> tuple[int, int]:
        return passage.level, 0 if passage.kind == "paragraph" else 1 if passage.number else 2

    roots: list[Entry] = []
    path: list[Entry] = []
    for passage in passages:
        while path and depth(path[-1].passage) >= depth(passage):
            path.pop()
        entry = Entry(passage)
        (path[-1].children if path else roots).append(entry)
        if passage.kind == "item" or passage.text.endswith(":"):
            path.append(entry)
    return roots


def _is_step(entry: Entry) -> bool:
    text = entry.passage.text
    if entry.passage.kind == "paragraph":
        return bool(entry.children and CONDITION.match(text) and text.endswith(":"))
    return bool(entry.passage.number or is_order(text) or CONDITION.match(text) or JUMP.match(text))


class Chain:
    """Adds steps to a sketch in the order in which they are written."""

    def __init__(self, sketch: Sketch, *, cites: bool = False) -> None:
        self.sketch = sketch
        self.cites = sketch.has_lone_entries = cites
        self.section = 0
        self._numbered: dict[tuple[int | None, str], str] = {}
        self._jumps: list[tuple[Tail, int, str, Passage, dict[str, str]]] = []

    def add(self, passage: Passage, text: str, tails: list[Tail], number: str = "") -> str:
        key = str(len(self.sketch.boxes))
        first = text if passage.kind == "heading" else SENTENCE_BREAK.split(text)[0]
        named = NAMED.match(first) if len(first) > _LABEL_LENGTH else None
        label = shorten((named[1] if named else first).rstrip(".:;,。") or first, _LABEL_LENGTH)
        shape = Shape.DECISION if label.endswith(("?", "？")) else Shape.BOX
        about = "" if text.rstrip(".:;,。") == label else text
        if kind := KIND.fullmatch(label):
            label, shape = kind[1], _KINDS[kind[2]]
        self.sketch.add(key, label, shape, description=about, **self._cite(passage))
        if number:
            self._numbered[None if passage.kind == "heading" else self.section, number] = key
        for tail in tails:
            self.sketch.link(
                tail.source, key, tail.condition, **self._cite(tail.passage or passage)
            )
        return key

    def walk(self, entries: list[Entry], tails: list[Tail], owner: str = "") -> list[Tail]:
        """Joins the entries on to the tails, and gives the tails that are left."""
        branched: list[Tail] = []  # they rejoin at the next step that has no condition
        forks, branches = tails, 0
        for entry in entries:
            passage = entry.passage
            if STOP.fullmatch(passage.text) and not passage.number:
                tails = []
            elif passage.kind == "paragraph" and CHOICES.search(passage.text) and self.cites:
                for each in (entry, *entry.children):
                    self._describe(owner, each.passage)
            elif not _is_step(entry):
                self._describe(owner, passage)
                tails = self.walk(entry.children, tails, owner)
                forks = tails
            elif (test := CONDITION.match(passage.text)) and not self._is_check(entry, test, forks):
                if branched and re.search(r"(?i)\bstill\b", test["test"] or ""):
                    # "If it still fails" asks about the branches before it.
                    tails = forks = branched
                    branched = []
                branched += self._branch(entry, test, forks, owner)
                branches += 1
                if test["otherwise"] or (branches > 1 and self._are_decisions(forks)):
                    tails = []
            elif not passage.number and JUMP.match(passage.text):
                self._act(entry, passage.text, branched + forks, owner)
                tails, branched = [], []
            else:
                bypass = [Tail(t.source, t.condition or "otherwise", t.passage) for t in tails]
                arriving = branched + (bypass if branches else tails)
                tails = forks = self._act(entry, passage.text, arriving, owner)
                branched, branches = [], 0
        if branches:
            tails = [Tail(tail.source, tail.condition or "otherwise") for tail in tails]
        return branched + tails

    def finish(self) -> ReadGraph:
        for tail, section, number, passage, facts in self._jumps:
            if target := self._numbered.get((section, number), self._numbered.get((None, number))):
                self.sketch.link(
                    tail.source, target, tail.condition, **facts, **self._cite(passage)
                )
            else:
                what = f"{quoted(passage.text)} ({passage.where})"
                self.sketch.note("Left out, jumps to a step that is not there", what)
        arrows = self.sketch.arrows
        stated = {(arrow.source, arrow.target) for arrow in arrows if arrow.label != "otherwise"}
        arrows[:] = [
            a for a in arrows if a.label != "otherwise" or (a.source, a.target) not in stated
        ]
        return self.sketch.finish()

    def _is_check(self, entry: Entry, test: re.Match[str], forks: list[Tail]) -> bool:
        """Whether a condition needs a node: to be jumped to, or for want of a step before it."""
        is_bare = JUMP.match(test["rest"]) or STOP.fullmatch(test["rest"]) or not test["rest"]
        is_numbered = entry.passage.number.isdecimal()
        return not forks or bool(is_numbered and is_bare and test["test"])

    def _are_decisions(self, tails: list[Tail]) -> bool:
        return all(self.sketch.boxes[tail.source].shape is Shape.DECISION for tail in tails)

    def _branch(
        self, entry: Entry, test: re.Match[str], forks: list[Tail], owner: str
    ) -> list[Tail]:
        condition = (test["test"] or test["answer"] or "otherwise").rstrip(":")
        outer = [fork.condition if fork.condition != "otherwise" else "" for fork in forks]
        tails = [
            Tail(fork.source, " and ".join(filter(None, (before, condition))), entry.passage)
            for fork, before in zip(forks, outer, strict=True)
        ]
        if not test["rest"]:
            return self.walk(entry.children, list(dict.fromkeys(tails)), owner)
        return self._act(entry, test["rest"][0].upper() + test["rest"][1:], tails, owner)

    def _act(self, entry: Entry, text: str, tails: list[Tail], owner: str) -> list[Tail]:
        """One instruction, perhaps with conditions and jumps in the sentences after it."""
        passage = entry.passage
        first, *later = SENTENCE_BREAK.split(text)
        if (test := CONDITION.match(first)) and test["test"] and text == passage.text:
            first, later = f"{test['test'][0].upper()}{test['test'][1:]}?", [first, *later]
        turns = [each for each in later if CONDITION.match(each) or JUMP.search(each)]
        jump = JUMP.search(first)
        action = first[: jump.start()].strip() if jump else first
        is_own_step = bool(passage.number) and text == passage.text
        if STOP.fullmatch(action) and not is_own_step:
            return []
        if action or is_own_step:
            said = " ".join([action or first, *(each for each in later if each not in turns)])
            owner = self.add(passage, said, tails, passage.number)
            tails = [Tail(owner)]
        if jump:
            found = (FACT.match(child.passage.text) for child in entry.children)
            facts = {f[1].lower(): f[2] for f in found if f and f[1].lower() in UNDRAWN_TEXTS}
            self._jumps += [(tail, self.section, jump["number"], passage, facts) for tail in tails]
            return []
        inline = [Entry(Passage("item", each, passage.where)) for each in turns]
        if entry.children and inline and (last := CONDITION.match(turns[-1])) and not last["rest"]:
            inline[-1].children = entry.children
            return self.walk(inline, tails, owner)
        return self.walk(inline + entry.children, tails, owner)

    def _describe(self, key: str, passage: Passage) -> None:
        box, fact = self.sketch.boxes.get(key), FACT.match(passage.text)
        if box is None:
            what = f"{quoted(passage.text)} ({passage.where})"
            self.sketch.note("Left out, as they belong to no step", what)
        elif fact and fact[1] == "Tools":
            box.fields["tools"] = fact[2].split(", ")
        else:
            text = fact[2] if fact and fact[1] == "About" else passage.text
            box.fields["description"] = f"{box.fields['description']}\n{text}".strip()

    def _cite(self, passage: Passage) -> dict[str, Any]:
        return {"metadata": citation(self.sketch.name, passage)} if self.cites else {}
