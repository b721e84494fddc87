"""Joins written steps into a sketch, with the branches and jumps that their words state."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from cairn.formats.graphs import wording
from cairn.formats.graphs.entries import Entry, every, is_step
from cairn.formats.graphs.result import ReadGraph
from cairn.formats.graphs.sketch import Shape, Sketch, quoted
from cairn.formats.graphs.wording import SENTENCE_BREAK, Conditional, Move
from cairn.formats.passages import Passage, citation
from cairn.text import shorten

_LABEL_LENGTH = 80
_OTHERWISE = "otherwise"
_WHOLE = "Kept whole, as one step. Any branch, loop or jump in it is not drawn."
_GOES_ON = "The procedure is read as going on after this."

Place = tuple[int | str, str]  # an item's section and number, or a heading's "path" and number


@dataclass(frozen=True)
class Tail:
    """An arrow that has left a step and waits for the next one."""

    source: str
    condition: str = ""
    passage: Passage | None = None  # the one that states the condition


@dataclass
class _Choice:
    """Branches from the same place, which meet again at the next step."""

    forks: list[Tail]
    is_question: bool  # the text asks one, so its answers are taken to be all that there are
    tests: list[Conditional] = field(default_factory=list)
    open: list[Tail] = field(default_factory=list)

    @property
    def is_closed(self) -> bool:
        said = [test.test for test in self.tests[-2:]]
        return _OTHERWISE in said or (len(said) > 1 and "No" in said)

    def tails(self) -> list[Tail]:
        if self.is_closed or (self.is_question and len(self.tests) > 1 and self.open):
            return self.open
        return self.open + [replace(f, condition=f.condition or _OTHERWISE) for f in self.forks]


@dataclass(frozen=True)
class _Jump:
    tails: list[Tail]
    move: Move
    passage: Passage
    section: int
    group: str


class Chain:
    """Adds steps to a sketch in the order in which they are written."""

    def __init__(self, sketch: Sketch, *, cites: bool = False) -> None:
        self.sketch = sketch
        self.cites = sketch.has_lone_entries = cites
        self.section = 0
        self.group = ""
        self.numbered: dict[Place, str] = {}
        self._jumped_to: set[str] = set()
        self._jumps: list[_Jump] = []
        self._stops: list[tuple[Tail, str]] = []
        self._passages: dict[str, Passage] = {}
        self._tests: dict[str, Passage] = {}  # the last condition on a way out of each step
        self._perhaps_final: list[str] = []
        self._last_number = ""

    def add(self, passage: Passage, text: str, tails: list[Tail], number: str = "") -> str:
        key = str(len(self.sketch.boxes))
        first = text if passage.kind == "heading" else SENTENCE_BREAK.split(text)[0]
        named = wording.NAMED.match(first) if len(first) > _LABEL_LENGTH else None
        label = shorten((named[1] if named else first).rstrip(".:;,。") or first, _LABEL_LENGTH)
        shape = Shape.DECISION if label.endswith(("?", "？")) else Shape.BOX
        about = "" if text.rstrip(".:;,。") == label else text
        box = self.sketch.add(key, label, shape, description=about, **self._cite(passage))
        box.frame = self.group
        if number:
            self.numbered[self.section, number], self._last_number = key, number
        self._passages[key] = passage
        self._link(tails, key, passage)
        return key

    def follow(self, entries: list[Entry], tails: list[Tail], owner: str = "") -> list[Tail]:
        """Joins the entries on to the tails, and gives the tails that are left."""
        sentences = (s for entry in every(entries) for s in SENTENCE_BREAK.split(entry.text))
        self._jumped_to = {move.number for move in map(wording.move, sentences) if move} - {""}
        return self._walk(entries, tails, owner)

    def stop(self, tails: list[Tail]) -> None:
        self._stops += [(tail, self.group) for tail in tails]

    def finish(self) -> ReadGraph:
        for jump in self._jumps:
            self._land(jump)
        self._drop_idle_bypasses()
        left = {arrow.source for arrow in self.sketch.arrows}
        for key in self._perhaps_final:
            if key in left and not self.sketch.boxes[key].doubts:
                self._doubt(key, self._passages[key], _GOES_ON)
        left |= {tail.source for tail, _ in self._stops if tail.condition}
        for tail, group in self._stops:
            if tail.source in left:  # a step with no way out is an end by itself
                cited = self._cite(passage := tail.passage or self._passages[tail.source])
                self.sketch.add(f"end {group}", "End", Shape.END, **cited).frame = group
                self._link([tail], f"end {group}", passage)
        entered = {arrow.target for arrow in self.sketch.arrows} | {"0"}
        for key, passage in self._passages.items():
            if key not in entered and passage.number and passage.kind == "item":
                self._doubt(key, passage, "No step leads here, so a run may begin with it.")
        return self.sketch.finish()

    def _drop_idle_bypasses(self) -> None:
        """After "2. If it is paid, go to step 3", a run must not get to step 3 anyway."""
        arrows = self.sketch.arrows
        stated = {(arrow.source, arrow.target) for arrow in arrows if arrow.label != _OTHERWISE}
        idle = {
            a.source for a in arrows if a.label == _OTHERWISE and (a.source, a.target) in stated
        }
        arrows[:] = [
            a for a in arrows if a.label != _OTHERWISE or (a.source, a.target) not in stated
        ]
        exits = Counter(arrow.source for arrow in arrows)
        exits.update(tail.source for tail, _ in self._stops)
        for key in sorted(idle, key=int):
            if exits[key] == 1:
                self._stops.append((Tail(key, _OTHERWISE), self.sketch.boxes[key].frame))
                reading = "It does not say what happens otherwise. That is read as an end."
                self._doubt(key, self._tests.get(key, self._passages[key]), reading)

    def _walk(self, entries: list[Entry], tails: list[Tail], owner: str) -> list[Tail]:
        choice: _Choice | None = None
        for entry in entries:
            is_list = entry.passage.kind == "paragraph" and wording.CHOICES.search(entry.text)
            is_rule = not owner and not entry.number and wording.is_standing(entry.passage.text)
            if is_rule and not tails and not choice and not any(e.number for e in entry.children):
                self.lay_down(entry)
            elif (is_list and self.cites) or not any(map(is_step, every([entry]))):
                for each in every([entry]):
                    self._describe(owner, each)
            elif entry.test:
                if choice is None or self._begins_anew(entry, entry.test, choice):
                    choice = self._choice(entry, entry.test, choice.tails() if choice else tails)
                choice.open += self._branch(entry, entry.test, choice, owner)
            else:
                tails, choice = choice.tails() if choice else tails, None
                if is_step(entry):
                    tails = self._act(entry, tails, owner)
                else:
                    self._describe(owner, entry)
                    tails = self._walk(entry.children, tails, owner)
        return choice.tails() if choice else tails

    def lay_down(self, entry: Entry) -> None:
        """A standing sentence, with any list that it introduces."""
        passages = dict.fromkeys(each.passage for each in every([entry]))
        self.sketch.add_policy(" ".join(each.text for each in passages), entry.passage)

    def _begins_anew(self, entry: Entry, test: Conditional, choice: _Choice) -> bool:
        """Two numbered conditions may both hold, so the second is asked after the first."""
        is_own_step = entry.number.isdecimal() or entry.number in self._jumped_to
        is_asked = test.kind in ("if", "when") and (is_own_step or entry.follows_up)
        return choice.is_closed or is_asked

    def _choice(self, entry: Entry, test: Conditional, tails: list[Tail]) -> _Choice:
        """A condition gets a node of its own unless it can hang from the one step before it."""
        move = wording.move(entry.text)
        is_bare = not entry.text or bool(move and not move.action)
        needs_node = entry.number in self._jumped_to or (entry.number.isdecimal() and is_bare)
        if test.kind in ("if", "when") and (len(tails) != 1 or tails[0].condition or needs_node):
            question = wording.as_order(test.test.removeprefix("unless "))
            key = self.add(entry.passage, f"{question}?", tails, entry.number)
            self.sketch.boxes[key].shape, entry.number = Shape.DECISION, ""
            return _Choice([Tail(key)], is_question=False)
        shapes = {self.sketch.boxes[tail.source].shape for tail in tails}
        return _Choice(tails, is_question=shapes == {Shape.DECISION})

    def _branch(self, entry: Entry, test: Conditional, choice: _Choice, owner: str) -> list[Tail]:
        after_a_test = choice.tests and choice.tests[-1].kind != "answer"
        condition = _OTHERWISE if test.test == "No" and after_a_test else test.test
        choice.tests.append(test)
        self._tests |= {fork.source: entry.passage for fork in choice.forks}
        self.sketch.require_room(edges=len(choice.forks))
        tails = [Tail(f.source, _both(f.condition, condition), entry.passage) for f in choice.forks]
        count = len(self.sketch.boxes)
        if entry.text:
            tails = self._act(replace(entry, text=wording.as_order(entry.text)), tails, owner)
        else:
            tails = self._walk(entry.children, tails, owner)
        last = str(len(self.sketch.boxes) - 1)
        is_last = len(self.sketch.boxes) > count and Tail(last) in tails
        states_move = _parted(entry.text)[0] is not None
        return self._unless_final(last, tails) if is_last and not states_move else tails

    def _unless_final(self, last: str, tails: list[Tail]) -> list[Tail]:
        """For the last step of a branch, when the text goes on with another."""
        box = self.sketch.boxes[last]
        said = box.fields.get("description") or box.label
        if wording.is_final(box.label) or wording.is_final(said):
            box.doubts.clear()
            self._doubt(last, self._passages[last], "Read as an end: no step follows it.")
            return [tail for tail in tails if tail != Tail(last)]
        if wording.may_be_final(said):
            self._perhaps_final.append(last)
        return tails

    def _act(self, entry: Entry, tails: list[Tail], owner: str) -> list[Tail]:
        """One instruction, which may end in a jump or a stop."""
        move, said = _parted(entry.text)
        is_own_step = bool(entry.number) and not entry.test
        if move and not said and is_own_step:
            said = move.words
        if is_own_step and entry.number in self._jumped_to and wording.is_final(said):
            self._perhaps_final += [tail.source for tail in tails if not tail.condition]
        if said:
            owner = self.add(entry.passage, wording.as_order(said), tails, entry.number)
            tails = [Tail(owner)]
            self._settle(owner, entry, said, move if move and said == move.words else None)
        tails = self._walk(entry.children, tails, owner)
        is_before_a_target = (
            entry.number.isdecimal() and str(int(entry.number) + 1) in self._jumped_to
        )
        if is_own_step and is_before_a_target and not move and tails == [Tail(owner)]:
            return self._unless_final(owner, tails)
        if move is None or move.kind == "next":
            return tails
        if move.kind == "stop":
            self.stop(tails)
            return []
        if move.kind == "loop":
            return self._loop(entry, move, tails)
        self._jumps.append(_Jump(tails, move, entry.passage, self.section, self.group))
        return []

    def _settle(self, key: str, entry: Entry, said: str, bare: Move | None) -> None:
        """Gives a new node its kind, and marks it if its sentence may say more than is drawn."""
        box = self.sketch.boxes[key]
        is_unworded = entry.test and " " in box.label and not wording.is_order(said)
        if bare:
            shapes = {"loop": Shape.DECISION, "stop": Shape.END}
            box.shape = shapes.get(bare.kind, Shape.STATE)
        elif entry.doubt:
            self._doubt(key, entry.passage, entry.doubt)
        elif wording.hides_structure(said) or wording.is_prohibition(said):
            self._doubt(key, entry.passage, _WHOLE)
        elif is_unworded and box.shape is Shape.BOX:
            box.shape = Shape.STATE if wording.is_statement(said) else Shape.BOX
            if not entry.children:
                self._doubt(key, entry.passage, _GOES_ON)

    def _loop(self, entry: Entry, move: Move, tails: list[Tail]) -> list[Tail]:
        """Under a condition, "repeat step 2" is a jump. Elsewhere the run must also get out."""
        is_conditional = entry.test or (tails and all(tail.condition for tail in tails))
        again = move.again or ("" if is_conditional else "another round is needed")
        back = [replace(tail, condition=_both(tail.condition, again)) for tail in tails]
        self._jumps.append(_Jump(back, move, entry.passage, self.section, self.group))
        if tails and not self._ends_here(move.last, entry):
            reading = f"Read as going back to step {move.number}, and on from there."
            self._doubt(tails[0].source, entry.passage, reading)
        elif tails and not move.again and not is_conditional:
            self._doubt(tails[0].source, entry.passage, "Read as a loop. Say when it ends.")
        enough = move.enough or _OTHERWISE
        return [replace(t, condition=_both(t.condition, enough)) for t in tails if again]

    def _ends_here(self, last: str, entry: Entry) -> bool:
        """Whether no other step lies between the repeated ones and the order to repeat them."""
        here = entry.number or self._last_number
        return not (last.isdecimal() and here.isdecimal()) or 0 <= int(here) - int(last) <= 1

    def _land(self, jump: _Jump) -> None:
        part, number = jump.move.part or "step", jump.move.number
        places: list[Place] = [(jump.section, number)] if part == "step" else []
        places += [(part, number), ("", number)]
        if target := next((self.numbered[each] for each in places if each in self.numbered), None):
            self._link(jump.tails, target, jump.passage, guidance=jump.move.aside)
        else:  # it may be in another file
            self.group, said = jump.group, wording.as_order(jump.move.words)
            own = [t.source for t in jump.tails if self.sketch.boxes[t.source].label == said]
            key = own[0] if own else self.add(jump.passage, said, jump.tails)
            self.sketch.boxes[key].shape = Shape.BOX
            self._doubt(key, jump.passage, f"Kept as a step, as this text has no {part} {number}.")

    def _link(self, tails: list[Tail], key: str, passage: Passage, **fields: str) -> None:
        for tail in tails:
            cited = self._cite(tail.passage or passage)
            self.sketch.link(tail.source, key, tail.condition, **fields, **cited)

    def _describe(self, key: str, entry: Entry) -> None:
        text = entry.passage.text if entry.test else entry.text
        if key not in self.sketch.boxes:
            what = f"{quoted(text)} ({entry.passage.where})"
            self.sketch.note("Left out, as they belong to no step", what)
            return
        self.sketch.describe(key, text)
        for sentence in wording.absolutes(text) if self.cites else ():
            self.sketch.add_policy(": ".join(filter(None, (self.group, sentence))), entry.passage)
        sentences = SENTENCE_BREAK.split(text)
        tests = (test for test in map(wording.conditional, sentences) if test and test.rest)
        orders = (wording.is_order(wording.as_order(test.rest)) for test in tests)
        if wording.points_elsewhere(text) or any(orders) or any(map(wording.move, sentences)):
            self._doubt(key, entry.passage, "Kept whole, in the description. No branch is drawn.")

    def _doubt(self, key: str, passage: Passage, reading: str) -> None:
        self.sketch.boxes[key].doubts.append((passage.where, shorten(passage.text, 500), reading))

    def _cite(self, passage: Passage) -> dict[str, Any]:
        return {"metadata": citation(self.sketch.name, passage)} if self.cites else {}


def _parted(text: str) -> tuple[Move | None, str]:
    """The first move that an instruction states, and the rest of its words.

    None after a question or a condition that is not drawn, since it may hang on that.
    """
    sentences = SENTENCE_BREAK.split(text)
    for at, sentence in enumerate(sentences):
        if move := wording.move(sentence):
            return move, " ".join(
                filter(None, (*sentences[:at], move.action, *sentences[at + 1 :]))
            )
        if sentence.endswith(("?", "？")) or wording.hides_structure(sentence):
            break
    return None, text


def _both(first: str, second: str) -> str:
    stated = [each for each in (first, second) if each and each != _OTHERWISE]
    return " and ".join(stated) or first or second
