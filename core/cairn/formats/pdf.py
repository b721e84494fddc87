"""Reads a PDF's printed lines as passages."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from cairn.errors import CairnError
from cairn.formats.containers import unpacks_too_far
from cairn.formats.files import MEGABYTE, File, first_bytes
from cairn.formats.passages import ITEM, Passage, from_lines

if TYPE_CHECKING:
    from pypdf import PageObject

MAX_PAGES = 200
_MAX_CONTENT_MEGABYTES = 10


def is_pdf(file: File) -> bool:
    return first_bytes(file, 5) == b"%PDF-"


def read(file: File) -> list[Passage]:
    return from_lines(_lines(file))


def _lines(file: File) -> Iterator[tuple[str, str]]:
    """As Markdown. A PDF marks nothing, so headings are the lines in larger type."""
    from pypdf import PdfReader  # slow to import, and seldom needed
    from pypdf.errors import LimitReachedError

    reader = PdfReader(file.stream)
    if reader.is_encrypted and not reader.decrypt(""):
        raise CairnError(f"{file.name} needs a password. Save a copy without one.")
    if len(reader.pages) > MAX_PAGES:
        raise CairnError(f"{file.name} is past the limit of {MAX_PAGES} pages. Save fewer of them.")
    room = _MAX_CONTENT_MEGABYTES * MEGABYTE
    for page in reader.pages:
        try:
            contents = page.get_contents()
            room -= 0 if contents is None else len(contents.get_data())
        except LimitReachedError:
            room = -1
        if room < 0:
            raise unpacks_too_far(file.name, _MAX_CONTENT_MEGABYTES)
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
        elif len(indent) > 1 and is_fresh and not ITEM.fullmatch(text):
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
