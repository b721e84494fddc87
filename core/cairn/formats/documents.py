"""A written procedure (text, Markdown, Word or PDF) as passages that know their place."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal

from cairn.errors import CairnError
from cairn.formats.containers import is_zip, office_parts, refusing_damage, unpacks_too_far
from cairn.formats.files import MEGABYTE, File, first_bytes, read_text

if TYPE_CHECKING:
    from docx.text.paragraph import Paragraph
    from pypdf import PageObject

MAX_MEGABYTES = 20
MAX_CHARACTERS = 1_000_000
MAX_PAGES = 200
_MAX_PDF_CONTENT_MEGABYTES = 10
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_UNDERLINE = re.compile(r"={3,}|-{3,}|\*{3,}|_{3,}")
_ITEM = re.compile(
    r"(?:[-*+]\s+(?:\[[ xX]\]\s+)?|[•◦▪●○–\uf0b7]\s*"
    r"|(?:\*\*)?(?i:step)\s*(?P<step>\d+(?:\.\d+)*)\s*[-–—:.)]?(?:\*\*)?\s+"
    r"|\(?(?P<dotted>\d{1,3}(?:\.\d{1,3})+)[.)]?\s+"
    r"|\(?(?P<number>\d{1,5})(?:[.):](?!\d)|[、．）]| [-–]|\t)\s*"
    r"|\(?(?P<letter>[a-z])[.)]\s+)(?P<text>\S.*)"
)
_INLINE = re.compile(
    r"\\(?P<escaped>[^\w\s]|_)|!?\[(?P<link>[^\[\]]*)\]\([^()]*\)|\*\*|`"
    r"|(?<![\w*])\*(?P<stressed>\w[^*]*)\*"
)


@dataclass(frozen=True)
class Passage:
    kind: Literal["heading", "item", "paragraph"]
    text: str
    where: str  # such as "line 12" or "page 3"
    level: int = 0  # of a heading; for the others, a greater one is indented further
    number: str = ""  # of an item in a numbered list


def is_pdf(file: File) -> bool:
    return first_bytes(file, 5) == b"%PDF-"


def is_word(file: File) -> bool:
    return is_zip(file) and any(part.startswith("word/") for part in office_parts(file))


def read_passages(file: File) -> list[Passage]:
    file.require_size(MAX_MEGABYTES)
    if is_pdf(file) or is_word(file):
        with refusing_damage(file.name):
            passages = list(_from_lines(_pdf_lines(file)) if is_pdf(file) else _from_word(file))
        _require_length(file, sum(len(passage.text) for passage in passages))
    else:
        text = read_text(file)
        _require_length(file, len(text))
        passages = _from_lines((f"line {n}", line) for n, line in enumerate(text.split("\n"), 1))
    if not passages:
        raise CairnError(
            f"{file.name} has no text. If it is a scan, run text recognition on it first."
        )
    return passages


def _require_length(file: File, characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise CairnError(
            f"{file.name} is past the limit of {MAX_CHARACTERS:,} characters. "
            "Bring in one procedure at a time."
        )


def _from_lines(lines: Iterable[tuple[str, str]]) -> list[Passage]:
    blocks: list[tuple[Passage, list[str]]] = []
    is_open = in_code = False
    for where, raw in lines:
        line = raw.strip().lstrip("> ")
        indent = len(raw[: len(raw) - len(raw.lstrip())].expandtabs(4))
        if line.startswith(("```", "~~~")):
            in_code, is_open = not in_code, False
        elif not line:
            is_open = False
        elif _UNDERLINE.fullmatch(line):
            if is_open and blocks[-1][0].kind == "paragraph" and line[0] in "=-":
                heading = replace(blocks[-1][0], kind="heading", level=1 if line[0] == "=" else 2)
                blocks[-1] = (heading, blocks[-1][1])
            is_open = False
        elif not in_code and (marked := _HEADING.fullmatch(line)):
            blocks.append((Passage("heading", "", where, len(marked[1])), [marked[2].rstrip("# ")]))
            is_open = False
        elif not in_code and (item := _item(line, where, indent)):
            blocks.append((item, [item.text]))
            is_open = True
        elif is_open and _is_titled_item(*blocks[-1]) and line[0].isupper() and line[-1] != ":":
            blocks.append((Passage("paragraph", "", where, blocks[-1][0].level + 1), [line]))
        elif is_open and not (line.rstrip("*").endswith(":") and line.lstrip("*")[:1].isupper()):
            blocks[-1][1].append(line)
        else:
            blocks.append((Passage("paragraph", "", where, indent), [line]))
            is_open = True
    passages = (replace(block, text=_plain(" ".join(parts))) for block, parts in blocks)
    return [passage for passage in passages if passage.text]


def _is_titled_item(block: Passage, lines: list[str]) -> bool:
    """A line too short to have been wrapped is a title for the sentence under it."""
    return block.kind == "item" and len(lines) == 1 and len(lines[0]) < 50


def _item(line: str, where: str, indent: int) -> Passage | None:
    if not (item := _ITEM.fullmatch(line)):
        return None
    number = item["step"] or item["dotted"] or item["number"] or item["letter"] or ""
    depth = number.count(".") + bool(item["letter"])
    return Passage("item", item["text"], where, indent + depth, number)


def _plain(markdown: str) -> str:
    return " ".join(_INLINE.sub(lambda mark: "".join(mark.groups("")), markdown).split())


def _from_word(file: File) -> Iterator[Passage]:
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
                    yield _item(numbered, place, 0) or Passage("paragraph", line, place)
        elif text := " ".join(block.text.split()):
            passage = _word_paragraph(block, styles.get(block._p.style), text, where)
            if passage.kind == "heading":
                counts.clear()
            elif passage.number == "#":  # Word stores no numbers; it counts as it draws
                counts = Counter({at: n for at, n in counts.items() if at <= passage.level})
                counts[passage.level] += 1
                passage = replace(passage, number=".".join(str(counts[n]) for n in sorted(counts)))
            yield passage


def _word_paragraph(paragraph: "Paragraph", style: Any, text: str, where: str) -> Passage:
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
    return _item(text, where, 0) or Passage("paragraph", text, where)


def _pdf_lines(file: File) -> Iterator[tuple[str, str]]:
    """As Markdown. A PDF marks nothing, so headings are the lines in larger type."""
    from pypdf import PdfReader  # slow to import, and seldom needed
    from pypdf.errors import LimitReachedError

    reader = PdfReader(file.stream)
    if reader.is_encrypted and not reader.decrypt(""):
        raise CairnError(f"{file.name} needs a password. Save a copy without one.")
    if len(reader.pages) > MAX_PAGES:
        raise CairnError(f"{file.name} is past the limit of {MAX_PAGES} pages. Save fewer of them.")
    room = _MAX_PDF_CONTENT_MEGABYTES * MEGABYTE
    for page in reader.pages:
        try:
            contents = page.get_contents()
            room -= 0 if contents is None else len(contents.get_data())
        except LimitReachedError:
            room = -1
        if room < 0:
            raise unpacks_too_far(file.name, _MAX_PDF_CONTENT_MEGABYTES)
    lines = [(n, line) for n, page in enumerate(reader.pages, 1) for line in _printed(page)]
    amounts = Counter[int]()
    for _, line in lines:
        amounts[line.size] += len(line.text)
    body = max(amounts, key=amounts.__getitem__, default=0)
    larger = sorted((size for size in amounts if size > body), reverse=True)
    for (_, upper), (_, lower) in reversed(list(pairwise(lines))):
        if upper.size == lower.size > body and lower.follows(upper):  # a heading that wraps
            upper.text, lower.text = f"{upper.text} {lower.text}", ""
    lines = [(number, line) for number, line in lines if line.text]
    margin = min((line.x for _, line in lines), default=0)
    above = None
    for number, line in lines:
        where, text = f"page {number}", line.text.strip()
        is_apart = above is None or not line.follows(above)
        indent = " " * min(round((line.x - margin) / 8), 40)
        # Bullets are often drawn, not typed: an indented line that begins afresh is an item.
        is_fresh = is_apart or text[0].isupper()
        if is_apart:
            yield where, ""
        if line.size in larger:
            yield where, f"{'#' * min(larger.index(line.size) + 1, 6)} {text}"
        elif len(indent) > 1 and is_fresh and not _ITEM.fullmatch(text):
            yield where, f"{indent}- {text}"
        else:
            yield where, indent + text
        above = line


@dataclass
class _Printed:
    text: str
    x: float
    y: float
    size: int

    def follows(self, above: "_Printed") -> bool:
        return 0 < above.y - self.y < 1.6 * self.size


def _printed(page: "PageObject") -> list[_Printed]:
    lines: list[_Printed] = []

    def visit(text: str, outer: list[float], inner: list[float], _: Any, size: float) -> None:
        x = inner[4] * outer[0] + inner[5] * outer[2] + outer[4]
        y = inner[4] * outer[1] + inner[5] * outer[3] + outer[5]
        height = round(abs(size * inner[3] * outer[3]))
        for part in text.split("\n"):
            if lines and abs(lines[-1].y - y) < height / 2:
                lines[-1].text += part
            elif part.strip():
                lines.append(_Printed(part, x, y, height))
            y -= 1.2 * height

    page.extract_text(visitor_text=visit)
    return lines
