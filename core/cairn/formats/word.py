"""Reads a Word document's paragraphs and tables as passages."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from cairn.formats.containers import is_zip, office_parts
from cairn.formats.files import File
from cairn.formats.passages import Passage, as_item

if TYPE_CHECKING:
    from docx.text.paragraph import Paragraph


def is_word(file: File) -> bool:
    return is_zip(file) and any(part.startswith("word/") for part in office_parts(file))


def read(file: File) -> Iterator[Passage]:
    from docx import Document  # slow to import, and seldom needed
    from docx.table import Table

    document = Document(file.stream)
    styles = {style.style_id: style for style in document.styles}
    counts = Counter[int]()
    for number, block in enumerate(document.iter_inner_content(), 1):
        where = f"paragraph {number}"
        if isinstance(block, Table):
            for index, row in enumerate(block.rows, 1):
                cells = dict.fromkeys(" ".join(cell.text.split()) for cell in row.cells)
                line, place = " ".join(cells), f"row {index} of the table at {where}"
                if line.strip():
                    numbered = re.sub(r"^(\d+) ", r"\1. ", line)
                    yield as_item(numbered, place, 0) or Passage("paragraph", line, place)
        elif text := " ".join(block.text.split()):
            passage = _passage(block, styles.get(block._p.style), text, where)
            if passage.kind == "heading":
                counts.clear()
            elif passage.number == "#":  # Word stores no numbers; it counts as it draws
                counts = Counter({at: n for at, n in counts.items() if at <= passage.level})
                counts[passage.level] += 1
                passage = replace(passage, number=".".join(str(counts[n]) for n in sorted(counts)))
            yield passage


def _passage(paragraph: "Paragraph", style: Any, text: str, where: str) -> Passage:
    name = ((style and style.name) or "").lower()
    depth = int(name[-1]) if name[-1:].isdecimal() else 0
    if name.startswith(("heading", "title")):
        return Passage("heading", text, where, depth)

    def setting(tag: str) -> str:
        holders = [paragraph._p, *([style.element] if style else [])]
        found = (value for h in holders for value in h.xpath(f"w:pPr/w:numPr/w:{tag}/@w:val"))
        return str(int(next(found, 0)))

    if setting("numId") != "0":
        numbering = paragraph.part.numbering_part.element  # type: ignore[attr-defined]
        formats = numbering.xpath(
            f"w:abstractNum[@w:abstractNumId = ../w:num[@w:numId={setting('numId')}]"
            f"/w:abstractNumId/@w:val]/w:lvl[@w:ilvl={setting('ilvl')}]/w:numFmt/@w:val"
        )
        level = max(int(setting("ilvl")), depth - 1)
        return Passage("item", text, where, level, "" if "bullet" in formats else "#")
    is_bold = all(run.bold for run in paragraph.runs if run.text.strip())
    if is_bold and len(text) < 80 and not text.endswith((":", ".")):
        return Passage("heading", text, where, 6)
    return as_item(text, where, 0) or Passage("paragraph", text, where)
