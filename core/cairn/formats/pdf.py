"""Reads a PDF's printed lines as passages."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from typing import TYPE_CHECKING, Any

from cairn.errors import CairnError
from cairn.formats.containers import unpacks_too_far
from cairn.formats.files import MEGABYTE, File, first_bytes
from cairn.formats.passages import ITEM, Passage, from_lines

if TYPE_CHECKING:
    from pypdf import PageObject

MAX_PAGES = 200
_MAX_CONTENT_MEGABYTES = 10
_MARGIN = 72  # an inch, where headers and footers are
_PAGE_NUMBER = re.compile(r"(?i)[ –-]*(?:page )?\d+(?: ?(?:of|/) ?\d+)?[ –-]*")
# Word's bullets are a letter "o" and private characters of the Symbol and Wingdings fonts.
_BULLET = re.compile(r"^(?:o (?=[A-Z])|[\uf020-\uf0ff]\s*)")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_MARKDOWN = re.compile(r"^[#>]|\\")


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
    lines = list(_without_running_lines(lines, body))
    larger = sorted({line.size for _, line in lines if line.size > body}, reverse=True)
    for (_, upper), (_, lower) in reversed(list(pairwise(lines))):
        if upper.size == lower.size > body and lower.follows(upper):  # a heading that wraps
            upper.text, lower.text = f"{upper.text} {lower.text}", ""
    lines = [(number, line) for number, line in lines if line.text]
    margin = min((line.x for _, line in lines), default=0)
    lengths = sorted(len(line.text) for _, line in lines) or [0]
    full = max(60, 0.8 * lengths[len(lengths) * 9 // 10])
    above, in_item = None, False
    for number, line in lines:
        where, text = f"page {number}", _tidy(line.text)
        # A full line that ends no sentence runs on, even to the next page.
        runs_on = bool(above and above.runs_into(line, full) and (in_item or text[0].islower()))
        is_apart = not runs_on and (above is None or not line.follows(above))
        indent = " " * min(round((line.x - margin) / 8), 40)
        # Bullets are often drawn, not typed: an indented line that begins afresh is an item.
        is_fresh = is_apart or (text[0].isupper() and not runs_on)
        in_item = bool(ITEM.fullmatch(text)) or (in_item and not is_fresh)
        if is_apart:
            yield where, ""
        if line.size in larger:
            yield where, f"{'#' * min(larger.index(line.size) + 1, 6)} {text}"
        elif len(indent) > 1 and is_fresh and not ITEM.fullmatch(text):
            yield where, f"{indent}- {text}"
        else:
            yield where, indent + text
        above = line


def _without_running_lines(
    lines: list[tuple[int, "_Printed"]], body: int
) -> Iterator[tuple[int, "_Printed"]]:
    """Less page numbers, headers and footers, which would land among the steps."""

    def mark(line: _Printed) -> tuple[int, str]:
        text = line.text if line.size > body else re.sub(r"\d+", "", line.text)
        return round(line.y), text.strip()

    pages: dict[tuple[int, str], list[int]] = {}
    for number, line in lines:
        if line.is_in_margin:
            pages.setdefault(mark(line), []).append(number)
    for number, line in lines:
        found = pages[mark(line)] if line.is_in_margin else []
        is_running = len(set(found)) > 1 or (found and _PAGE_NUMBER.fullmatch(line.text.strip()))
        if not is_running or (line.size > body and number == found[0]):  # a title counts once
            yield number, line


def _tidy(printed: str) -> str:
    text = _LIGATURE.sub(lambda joined: unicodedata.normalize("NFKC", joined[0]), printed.strip())
    return _MARKDOWN.sub(r"\\\g<0>", _BULLET.sub("• ", text))


@dataclass
class _Printed:
    text: str
    x: float
    y: float
    size: int
    is_in_margin: bool

    def follows(self, above: "_Printed") -> bool:
        return 0 < above.y - self.y < 1.6 * self.size

    def runs_into(self, below: "_Printed", full: float) -> bool:
        is_near = self.size == below.size and self.y - below.y < 2.6 * self.size
        return is_near and len(self.text) >= full and self.text.rstrip()[-1] not in ".:;!?。"


def _printed(page: "PageObject") -> list[_Printed]:
    lines: list[_Printed] = []
    box = page.mediabox
    corners = [complex(*at) for at in product((box.left, box.right), (box.bottom, box.top))]

    def visit(text: str, outer: list[float], inner: list[float], _: Any, size: float) -> None:
        def on_page(x: float, y: float) -> complex:
            return x * complex(*outer[:2]) + y * complex(*outer[2:4])

        along, up = on_page(*inner[:2]), on_page(*inner[2:4])
        if min(abs(along.real), abs(along.imag)) >= 0.2 * abs(along):
            return  # slanted, as a watermark is
        # Measured along the text, since a landscape page may be stored on its side.
        turn = 1j ** -round(math.atan2(along.imag, along.real) / (math.pi / 2))
        place = (on_page(*inner[4:]) + complex(*outer[4:])) * turn
        bottom, top = sorted((corner * turn).imag for corner in corners)[::3]
        x, y = place.real - min((corner * turn).real for corner in corners), place.imag - bottom
        height = round(abs(size * (up * turn).imag))
        for part in text.split("\n"):
            if lines and abs(lines[-1].y - y) < height / 2:
                if len(part.strip()) > len(lines[-1].text):  # a bullet may be in another size
                    lines[-1].size = height
                lines[-1].text += part
            elif part.strip():
                is_in_margin = min(y, top - bottom - y) < _MARGIN
                lines.append(_Printed(part, x, y, height, is_in_margin))
            y -= 1.2 * height

    page.extract_text(visitor_text=visit)
    return lines
