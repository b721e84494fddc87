"""Drafts a graph from a document's headings and lists, for a person to connect."""

import re
from dataclasses import dataclass, field

from cairn.errors import CairnError
from cairn.formats.graphs import wording
from cairn.formats.graphs.chain import Chain, Tail
from cairn.formats.graphs.entries import nest
from cairn.formats.graphs.result import ReadGraph
from cairn.formats.graphs.sketch import Shape, Sketch, quoted
from cairn.formats.passages import Passage

_BACKGROUND = re.compile(
    r"(?:[\d.]+ )?(?:introduction|overview|purpose|scope|background|(?:table of )?contents"
    r"|definitions|glossary|(?:revision|version) history|(?:.* )?(?:references?|basics?))",
    re.I,
)
_LOOK_UP = re.compile(
    r"reference|contents|definitions|glossary|history", re.I
)  # they give no rules
_RULES = re.compile(
    r"(?:[\d.]+ )?(?:(?:general|generic|ground|standing|global|key|important)(?: \w+)? )?"
    r"(?:rules|policy|policies|guidelines|principles|restrictions)",
    re.I,
)
_NUMBERED = re.compile(r"(step|path|section)?\s*(\d+(?:\.\d+)*)\b", re.I)


@dataclass
class Section:
    heading: Passage | None
    body: list[Passage] = field(default_factory=list)
    parts: list["Section"] = field(default_factory=list)


def draft(name: str, passages: list[Passage]) -> ReadGraph:
    chain = Chain(Sketch(name), cites=True)
    whole = _outline(passages)
    if len(whole.parts) == 1 and not whole.body and (whole.parts[0].parts or whole.parts[0].body):
        whole = whole.parts[0]
        chain.sketch.title = whole.heading.text if whole.heading else ""
    opening = chain.follow(nest(whole.body), [])
    chain.stop(_add_sections(chain, whole.parts, opening, is_top=True))
    if not chain.sketch.boxes and not chain.sketch.rules:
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


def _add_sections(
    chain: Chain, sections: list[Section], opening: list[Tail], *, is_top: bool = False
) -> list[Tail]:
    """Sections numbered as steps follow one another, and any other hangs from its parent."""
    onward, has_choices = opening, False
    for section in sections:
        heading = section.heading
        if heading is None:
            continue
        is_rules = _RULES.fullmatch(heading.text) and not section.parts
        if is_rules or _BACKGROUND.fullmatch(heading.text):
            if not _LOOK_UP.search(heading.text):
                _add_rules(chain, section, takes_all=bool(is_rules))
            if not is_rules:
                what = f"{quoted(heading.text)} ({heading.where})"
                chain.sketch.note("Left out, as background rather than steps", what)
            continue
        if is_top:
            chain.group = heading.text
        numbered = _NUMBERED.match(heading.text)
        if numbered and (numbered[1] or "step").lower() == "step":
            onward = _add_section(chain, section, heading, onward)
        else:
            chain.stop(_add_section(chain, section, heading, opening))
            has_choices = True
    return [] if has_choices and onward is opening else onward


def _add_section(chain: Chain, section: Section, heading: Passage, tails: list[Tail]) -> list[Tail]:
    chain.section += 1
    key = chain.add(heading, heading.text, tails)
    if numbered := _NUMBERED.match(heading.text):
        chain.numbered[(numbered[1] or "").lower(), numbered[2]] = key
    left = chain.follow(nest(section.body), [Tail(key)], key)
    onward = _add_sections(chain, section.parts, left)
    box = chain.sketch.boxes[key]
    if key == next(reversed(chain.sketch.boxes)):
        box.frame = "" if box.frame == heading.text else box.frame  # one node is no group
    elif box.shape is Shape.BOX and not any(map(_gives_an_order, section.body)):
        box.shape = Shape.STATE  # the steps under it do the work
    is_numbered = numbered and (numbered[1] or "step").lower() == "step"
    return onward or (left if is_numbered and _has_only_topics(section) else [])


def _gives_an_order(passage: Passage) -> bool:
    is_lead_in = passage.text.endswith(":")
    return passage.kind == "paragraph" and not is_lead_in and wording.is_order(passage.text)


def _has_only_topics(section: Section) -> bool:
    return not any(part.heading and _NUMBERED.match(part.heading.text) for part in section.parts)


def _add_rules(chain: Chain, section: Section, *, takes_all: bool) -> None:
    for entry in nest(section.body):
        is_lead_in = entry.text.endswith(":") and not wording.is_standing(entry.text)
        for each in entry.children if is_lead_in and not entry.test else [entry]:
            is_standing = each.passage.kind == "paragraph" or wording.is_prohibition(each.text)
            if takes_all or (is_standing and wording.is_standing(each.passage.text)):
                chain.lay_down(each)
    for part in section.parts:
        _add_rules(chain, part, takes_all=takes_all)
