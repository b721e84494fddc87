"""Drafts a graph from a document's headings and lists, for a person to connect."""

import re
from dataclasses import dataclass, field

from cairn.errors import CairnError
from cairn.formats.graphs.chain import Chain, Tail, nest
from cairn.formats.graphs.result import ReadGraph
from cairn.formats.graphs.sketch import Shape, Sketch, quoted
from cairn.formats.passages import Passage

_BACKGROUND = re.compile(
    r"(?:[\d.]+ )?(?:introduction|overview|purpose|scope|background|(?:table of )?contents"
    r"|definitions|glossary|(?:revision|version) history|(?:.* )?(?:references?|basics?))",
    re.I,
)
_NUMBERED = re.compile(r"(?:(step)|path|section)?\s*(\d+(?:\.\d+)*)\b", re.I)


@dataclass
class Section:
    heading: Passage | None
    body: list[Passage] = field(default_factory=list)
    parts: list["Section"] = field(default_factory=list)


def draft(name: str, passages: list[Passage]) -> ReadGraph:
    chain = Chain(Sketch(name), cites=True)
    whole = _outline(passages)
    if len(whole.parts) == 1 and not whole.body and (whole.parts[0].parts or whole.parts[0].body):
        whole = whole.parts[0]  # the title
    _add_sections(chain, whole.parts, chain.walk(nest(whole.body), []))
    if not chain.sketch.boxes:
        raise CairnError(
            f"{name} has no headings or lists of steps to draft from. Number its steps, "
            "or set a model for the refiner, which can read plain prose."
        )
    return chain.finish()


def _outline(passages: list[Passage]) -> Section:
    path = [Section(None)]
    for passage in passages:
        if passage.kind != "heading":
            path[-1].body.append(passage)
            continue
        while path[-1].heading and path[-1].heading.level >= passage.level:
            path.pop()
        path[-1].parts.append(Section(passage))
        path.append(path[-1].parts[-1])
    return path[0]


def _add_sections(chain: Chain, sections: list[Section], opening: list[Tail]) -> None:
    """Sections numbered as steps follow one another. Any other hangs from its parent."""
    previous: list[Tail] | None = None
    for section in sections:
        heading = section.heading
        if heading is None:
            continue
        if _BACKGROUND.fullmatch(heading.text):
            what = f"{quoted(heading.text)} ({heading.where})"
            chain.sketch.note("Left out, as background rather than steps", what)
            continue
        numbered = _NUMBERED.match(heading.text)
        is_in_sequence = bool(numbered and (numbered[1] or heading.text[0].isdecimal()))
        tails = previous if is_in_sequence and previous is not None else opening
        chain.section += 1
        key = chain.add(heading, heading.text, tails, numbered[2] if numbered else "")
        left = chain.walk(nest(section.body), [Tail(key)], key)
        _add_sections(chain, section.parts, left)
        box = chain.sketch.boxes[key]
        if box.shape is Shape.BOX and key != next(reversed(chain.sketch.boxes)):
            box.shape = Shape.STATE  # the steps under it do the work
        previous = left if is_in_sequence else None
