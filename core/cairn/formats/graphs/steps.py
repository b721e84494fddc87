"""Lists of steps, with the branches and jumps that their words state."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from cairn.formats.documents import Passage
from cairn.formats.graphs.result import ReadGraph
from cairn.formats.graphs.sketch import Shape, Sketch, quoted
from cairn.text import shorten

_LABEL_LENGTH = 80
_SENTENCE_BREAK = re.compile(r"(?<=[.?!;。？])\s+(?=[A-Z])|(?<=[;,])\s+(?=otherwise|else\b)")
_CONDITION = re.compile(
    r"(?:(?:if|when|in case)\s+(?P<test>.{1,300}?)(?::\s|:$|,?\s+then\s|,\s|\s*(?:→|->)"
    r"|\s(?=(?:go|proceed|return|skip|continue) (?:back )?to\b))"
    r"|(?P<otherwise>otherwise|else)\b[,:]?|(?P<answer>yes|no)\s*(?:[:,→]|->|[-–]\s))"
    r"\s*(?:then\s+)?(?P<rest>.*)",
    re.I,
)
_JUMP = re.compile(
    r"(?:(?:,|\band\b|\bthen\b)\s*){0,3}\b(?:(?:go|proceed|continue|skip|jump|return|move|loop)"
    r"(?: back| on| ahead| directly)? (?:to|with|at)|goto|repeat(?: from)?)\s+"
    r"(?:(?:step|path|section)\s*#?|#|(?=[\d.]+(?:$|[,;)]| \()))(?P<number>\d+(?:\.\d+)*)",
    re.I,
)
_CHOICES = re.compile(r"\b(?:which|one of|any of)\b.{0,200}:$", re.I)  # its list has no order
_STOP = re.compile(r"(?:stop|end|finish|done)(?: here)?[.!]?", re.I)
_FACT = re.compile(r"(About|Tools|Guidance|Pitfalls):\s*(.*)")
_KIND = re.compile(r"(.+) \((decision|state)\)")
_KINDS = {"decision": Shape.DECISION, "state": Shape.STATE}
_NAMED = re.compile(r"(.{3,60}?)(?: [-–—] |: )")
_VERB_AND_OBJECT = re.compile(
    r"(?!(?:after|all|and|as|at|before|both|but|by|for|from|in|is|not|note|of|on|once|only|to"
    r"|unless|until|while|with|without)\b)\w+(?<!ing)(?<![^s]s)"
    r" (?:the|an?|their|your|them|whether) ",
    re.I,
)
_VERBS = frozenset(
    [
        "add",
        "answer",
        "apply",
        "approve",
        "ask",
        "assign",
        "authenticate",
        "book",
        "calculate",
        "call",
        "cancel",
        "change",
        "check",
        "choose",
        "click",
        "close",
        "collect",
        "compare",
        "complete",
        "confirm",
        "connect",
        "contact",
        "continue",
        "create",
        "decide",
        "delete",
        "deny",
        "determine",
        "disable",
        "do",
        "download",
        "enable",
        "ensure",
        "enter",
        "escalate",
        "explain",
        "fill",
        "find",
        "finish",
        "follow",
        "gather",
        "get",
        "give",
        "go",
        "grant",
        "greet",
        "guide",
        "help",
        "identify",
        "inform",
        "inspect",
        "install",
        "instruct",
        "issue",
        "keep",
        "log",
        "look",
        "make",
        "mark",
        "modify",
        "move",
        "notify",
        "obtain",
        "offer",
        "open",
        "perform",
        "place",
        "prepare",
        "press",
        "proceed",
        "provide",
        "read",
        "reboot",
        "record",
        "refund",
        "reject",
        "remind",
        "remove",
        "repeat",
        "replace",
        "reply",
        "request",
        "rerun",
        "reset",
        "restart",
        "retry",
        "return",
        "review",
        "run",
        "save",
        "scan",
        "schedule",
        "search",
        "select",
        "send",
        "set",
        "share",
        "sign",
        "start",
        "stop",
        "submit",
        "switch",
        "take",
        "tell",
        "test",
        "thank",
        "transfer",
        "try",
        "turn",
        "update",
        "upload",
        "use",
        "validate",
        "verify",
        "wait",
        "write",
    ]
)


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


def is_list(passages: list[Passage]) -> bool:
    """One list, as opposed to a document that has lists in it."""
    items = [passage for passage in passages if passage.kind == "item"]
    loose = [each for each in passages if each.kind == "paragraph" and not each.level]
    top = min((item.level for item in items), default=0)
    numbers = [item.number for item in items if item.number and item.level == top]
    is_lazy = set(numbers) == {"1"}  # Markdown lets every item be "1."
    headings = sum(passage.kind == "heading" for passage in passages)
    is_one_list = is_lazy or len(set(numbers)) == len(numbers)
    return bool(numbers) and is_one_list and headings < 2 and len(loose) <= len(numbers) + 1


def read(name: str, passages: list[Passage]) -> ReadGraph:
    chain = Chain(Sketch(name))
    chain.walk(nest(passage for passage in passages if passage.kind != "heading"), [])
    return chain.finish()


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
        return bool(entry.children and _CONDITION.match(text) and text.endswith(":"))
    order = re.sub(r"(?i)^(?:always|then|first|next|finally|please),? ", "", text)
    has_verb = order.partition(" ")[0].lower() in _VERBS or _VERB_AND_OBJECT.match(order)
    is_order = has_verb and " " in text and text[0].isupper()
    return bool(entry.passage.number or is_order or _CONDITION.match(text) or _JUMP.match(text))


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
        first = text if passage.kind == "heading" else _SENTENCE_BREAK.split(text)[0]
        named = _NAMED.match(first) if len(first) > _LABEL_LENGTH else None
        label = shorten((named[1] if named else first).rstrip(".:;,。") or first, _LABEL_LENGTH)
        shape = Shape.DECISION if label.endswith(("?", "？")) else Shape.BOX
        about = "" if text.rstrip(".:;,。") == label else text
        if kind := _KIND.fullmatch(label):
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
            if _STOP.fullmatch(passage.text) and not passage.number:
                tails = []
            elif passage.kind == "paragraph" and _CHOICES.search(passage.text) and self.cites:
                for each in (entry, *entry.children):
                    self._describe(owner, each.passage)
            elif not _is_step(entry):
                self._describe(owner, passage)
                tails = self.walk(entry.children, tails, owner)
                forks = tails
            elif (test := _CONDITION.match(passage.text)) and not self._is_check(
                entry, test, forks
            ):
                if branched and re.search(r"(?i)\bstill\b", test["test"] or ""):
                    # "If it still fails" asks about the branches before it.
                    tails = forks = branched
                    branched = []
                branched += self._branch(entry, test, forks, owner)
                branches += 1
                if test["otherwise"] or (branches > 1 and self._are_decisions(forks)):
                    tails = []
            elif not passage.number and _JUMP.match(passage.text):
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
        is_bare = _JUMP.match(test["rest"]) or _STOP.fullmatch(test["rest"]) or not test["rest"]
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
        first, *later = _SENTENCE_BREAK.split(text)
        if (test := _CONDITION.match(first)) and test["test"] and text == passage.text:
            first, later = f"{test['test'][0].upper()}{test['test'][1:]}?", [first, *later]
        turns = [each for each in later if _CONDITION.match(each) or _JUMP.search(each)]
        jump = _JUMP.search(first)
        action = first[: jump.start()].strip() if jump else first
        is_own_step = bool(passage.number) and text == passage.text
        if _STOP.fullmatch(action) and not is_own_step:
            return []
        if action or is_own_step:
            said = " ".join([action or first, *(each for each in later if each not in turns)])
            owner = self.add(passage, said, tails, passage.number)
            tails = [Tail(owner)]
        if jump:
            found = (_FACT.match(child.passage.text) for child in entry.children)
            facts = {f[1].lower(): f[2] for f in found if f and f[1] in ("Guidance", "Pitfalls")}
            self._jumps += [(tail, self.section, jump["number"], passage, facts) for tail in tails]
            return []
        inline = [Entry(Passage("item", each, passage.where)) for each in turns]
        if entry.children and inline and (last := _CONDITION.match(turns[-1])) and not last["rest"]:
            inline[-1].children = entry.children
            return self.walk(inline, tails, owner)
        return self.walk(inline + entry.children, tails, owner)

    def _describe(self, key: str, passage: Passage) -> None:
        box, fact = self.sketch.boxes.get(key), _FACT.match(passage.text)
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


def citation(name: str, passage: Passage) -> dict[str, str]:
    return {"source": f"{name}, {passage.where}", "passage": shorten(passage.text, 500)}
