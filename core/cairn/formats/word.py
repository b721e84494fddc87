"""Reads a Word document's paragraphs and tables as passages.

The XML is walked here because python-docx counts no numbers, and passes over text in tracked
insertions, fields, content controls and text boxes.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from cairn.errors import CairnError
from cairn.formats.containers import is_zip, office_parts
from cairn.formats.files import File
from cairn.formats.passages import Passage, as_item

Xml = Any  # an element of lxml, which has no type annotations

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_NAMESPACES = {"": _W.strip("{}")}
# Deleted text, the old place of moved text, and the second copy of a text box.
_NOT_SHOWN = ("del", "moveFrom", "Fallback")
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_BODY_TEXT = 9  # the outline level of what is no heading


def is_word(file: File) -> bool:
    return is_zip(file) and any(part.startswith("word/") for part in office_parts(file))


def read(file: File) -> Iterator[Passage]:
    from docx.opc.constants import CONTENT_TYPE  # slow to import, and seldom needed
    from docx.package import Package

    package = Package.open(file.stream)
    parts: dict[str, Any] = {part.content_type: part for part in package.iter_parts()}
    is_strict = any("purl.oclc.org" in link.reltype for link in package.rels.values())
    if is_strict or CONTENT_TYPE.WML_DOCUMENT_MAIN not in parts:
        raise CairnError(
            f"{file.name} is a template, has macros or is in the Strict format. "
            "Save it as an ordinary Word document (.docx)."
        )
    document = parts[CONTENT_TYPE.WML_DOCUMENT_MAIN].document
    lists = parts.get(CONTENT_TYPE.WML_NUMBERING)
    reader = _Reader(document.styles.element, _Numbering(lists.element if lists else None))
    for number, block in enumerate(_within(document.element, "p", "tbl"), 1):
        yield from (each for each in reader.block(block, f"paragraph {number}") if each.text)


class _Numbering:
    """Word stores no numbers; it counts as it draws."""

    def __init__(self, root: Xml) -> None:
        self.lists: dict[str, tuple[Xml, Xml]] = {}  # each with its definition
        self.counts: dict[Xml, dict[int, int]] = {}  # lists of one definition count on together
        self.restarted: set[tuple[str, int]] = set()
        if root is None:
            return
        definitions = {each.get(f"{_W}abstractNumId"): each for each in _all(root, "abstractNum")}
        by_style = {style: d for d in definitions.values() if (style := _value("styleLink", d))}
        for each in _all(root, "num"):
            if (definition := definitions.get(_value("abstractNumId", each))) is not None:
                linked = by_style.get(_value("numStyleLink", definition), definition)
                self.lists[each.get(f"{_W}numId")] = (each, linked)

    def level_of(self, key: str, styles: list[Xml]) -> str:
        """A list, not the style, says which of its levels a style has."""
        levels = {
            _value("pStyle", each): each.get(f"{_W}ilvl")
            for each in _all(self.lists[key][1], "lvl")
        }
        linked = (levels.get(style.get(f"{_W}styleId")) for style in styles)
        return next(filter(None, linked), _value("pPr/numPr/ilvl", *styles) or "0")

    def count(self, key: str, level: int) -> tuple[str, str, dict[int, int]]:
        """The format, the pattern such as "Step %1:", and the count at each level down to this."""
        instance, definition = self.lists[key]
        at = f"[@{_W}ilvl='{level}']"
        levels = [*_all(instance, f"lvlOverride{at}/lvl"), *_all(definition, f"lvl{at}")]
        counts = {n: count for n, count in self.counts.get(definition, {}).items() if n <= level}
        restart = _value(f"lvlOverride{at}/startOverride", instance)
        if level not in counts or (restart and (key, level) not in self.restarted):
            counts[level] = int(restart or _value("start", *levels) or 0)
        else:
            counts[level] += 1
        self.restarted.add((key, level))
        self.counts[definition] = counts
        return _value("numFmt", *levels), _value("lvlText", *levels), counts


class _Reader:
    def __init__(self, styles: Xml, numbering: _Numbering) -> None:
        self.styles = {style.get(f"{_W}styleId"): style for style in _all(styles, "style")}
        self.numbering = numbering
        self.heading_levels: set[tuple[str, int]] = set()  # of lists

    def block(self, block: Xml, where: str, in_table: bool = False) -> Iterator[Passage]:
        if _tag(block) == "tbl":
            for index, row in enumerate(_within(block, "tr"), 1):
                place = where if in_table else f"row {index} of the table at {where}"
                yield from self._row(row, place)
            return
        yield from self._paragraph(block, where, in_table)
        for boxed in _within(block, "p", "tbl"):
            yield from self.block(boxed, where, in_table)

    def _row(self, row: Xml, where: str) -> list[Passage]:
        """One passage, but for the headings and list items in its cells."""
        passages: list[Passage] = []
        for cell in _within(row, "tc"):
            if _all(cell, "tcPr/vMerge") and _value("tcPr/vMerge", cell) != "restart":
                continue  # the cell above covers it
            blocks = _within(cell, "p", "tbl")
            found = [each for block in blocks for each in self.block(block, where, True)]
            step = passages[0].number if passages else ""
            for each in found:
                last = passages[-1] if passages else None
                if last and last.kind != "heading" and each.kind == "paragraph":
                    passages[-1] = replace(last, text=f"{last.text} {each.text}".strip())
                elif step and each.kind == "item":
                    number = each.number and f"{step}.{each.number}"
                    passages.append(replace(each, level=each.level + 1, number=number))
                else:
                    passages.append(each)
            if passages and passages[0].kind == "paragraph":
                numbered = re.sub(r"^(\d+) ", r"\1. ", passages[0].text)
                passages[0] = as_item(numbered, where, 0) or passages[0]
        return passages

    def _paragraph(self, paragraph: Xml, where: str, in_table: bool) -> Iterator[Passage]:
        styles = self._styles(paragraph)
        name = _value("name", *styles).lower()
        runs = [run for run in _within(paragraph, "r") if not _is_on(run, "vanish")]
        written = "".join(map(_text, runs))
        text = " ".join(written.split())
        is_gone = any(_all(paragraph, f"pPr/rPr/{mark}") for mark in ("del", "moveFrom"))
        if name.startswith("toc ") or (is_gone and not text):
            return
        depth = int(name[-1]) if name[-1:].isdecimal() else 0
        outline = int(_value("pPr/outlineLvl", paragraph, *styles) or _BODY_TEXT)
        is_named = name.startswith(("heading", "title"))
        is_heading = is_named or outline < _BODY_TEXT
        key = _value("pPr/numPr/numId", paragraph, *styles)
        if key in self.numbering.lists:
            level = int(_value("pPr/numPr/ilvl", paragraph) or self.numbering.level_of(key, styles))
            form, pattern, counts = self.numbering.count(key, level)
            if not is_heading:
                number = self._number(key, form, pattern, counts)
                yield Passage("item", text, where, max(level, depth - 1, number.isalpha()), number)
                return
            self.heading_levels.add((key, level))
            if text and form.startswith("decimal"):
                drawn = re.sub(r"%(\d)", lambda at: str(counts.get(int(at[1]) - 1, 1)), pattern)
                text = f"{drawn.strip()} {text}".strip()
        is_bold = all(_is_on(run, "b") for run in runs if _text(run).strip())
        if not text:
            return
        if is_heading:
            yield Passage("heading", text, where, depth if is_named else outline + 1)
        elif is_bold and not in_table and len(text) < 80 and not text.endswith((":", ".")):
            yield Passage("heading", text, where, 6)
        else:
            yield from _typed(written, where)

    def _number(self, key: str, form: str, pattern: str, counts: dict[int, int]) -> str:
        """With those of the items above it, so that no two in a list have the same."""
        if form in ("bullet", "none"):
            return ""
        path = [
            count
            for level, count in sorted(counts.items())
            if (key, level) not in self.heading_levels or f"%{level + 1}" in pattern
        ]
        if len(path) == 1 and form.endswith("Letter"):
            return chr(ord("a") + (path[0] - 1) % 26)
        return ".".join(map(str, path))

    def _styles(self, paragraph: Xml) -> list[Xml]:
        """Its own, and then those that it is based on."""
        styles: list[Xml] = []
        key = _value("pPr/pStyle", paragraph)
        while key in self.styles and self.styles[key] not in styles:
            styles.append(self.styles[key])
            key = _value("basedOn", styles[-1])
        return styles


def _typed(written: str, where: str) -> Iterator[Passage]:
    """A list may be typed into one paragraph, with a line break before each item."""
    parts: list[list[str]] = []
    for line in written.strip().split("\n"):
        if not parts or as_item(line.strip(), where, 0):
            parts.append([])
        parts[-1] += line.split()
    for text in map(" ".join, parts):
        yield as_item(text, where, 0) or Passage("paragraph", text, where)


def _within(element: Xml, *tags: str) -> Iterator[Xml]:
    """The outermost elements with these tags, whatever is wrapped around them."""
    for child in element.iterfind("*"):
        if _tag(child) in tags and child.tag.startswith(_W):
            yield child
        elif _tag(child) not in _NOT_SHOWN:
            yield from _within(child, *tags)


def _text(run: Xml) -> str:
    return "".join(
        (child.text or "") if _tag(child) == "t" else _CHARACTERS.get(_tag(child), "")
        for child in run.iterfind("*")
    )


def _is_on(run: Xml, setting: str) -> bool:
    path = f"rPr/{setting}"
    return bool(_all(run, path)) and _value(path, run) not in ("0", "false", "off")


def _value(path: str, *holders: Xml) -> str:
    """From the first holder that has the setting."""
    return next((each.get(f"{_W}val", "") for holder in holders for each in _all(holder, path)), "")


def _all(element: Xml, path: str) -> list[Xml]:
    return list(element.iterfind(path, _NAMESPACES))


def _tag(element: Xml) -> str:
    return str(element.tag).rpartition("}")[2]
