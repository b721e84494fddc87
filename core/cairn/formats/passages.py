"""The headings, items and paragraphs of a text, and how plain text and Markdown mark them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from cairn.formats.markdown import without_marks
from cairn.text import shorten

_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_UNDERLINE = re.compile(r"={3,}|-{3,}|\*{3,}|_{3,}")
ITEM = re.compile(
    r"(?:[-*+]\s+(?:\[[ xX]\]\s+)?|[•◦▪●○–\uf0b7]\s*"
    r"|(?:\*\*)?(?i:step)\s*(?P<step>\d+(?:\.\d+)*)\s*[-–—:.)]?(?:\*\*)?\s+"
    r"|\(?(?P<dotted>\d{1,3}(?:\.\d{1,3})+)[.)]?\s+"
    r"|\(?(?P<number>\d{1,5})(?:[.):](?!\d)|[、．）]| [-–]|\t)\s*"
    r"|\(?(?P<letter>[a-z])[.)]\s+)(?P<text>\S.*)"
)


@dataclass(frozen=True)
class Passage:
    kind: Literal["heading", "item", "paragraph"]
    text: str
    where: str  # such as "line 12" or "page 3"
    level: int = 0  # of a heading; for the others, a greater one is indented further
    number: str = ""  # of an item in a numbered list


def citation(name: str, passage: Passage) -> dict[str, str]:
    return {"source": f"{name}, {passage.where}", "passage": shorten(passage.text, 500)}


def from_lines(lines: Iterable[tuple[str, str]]) -> list[Passage]:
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
        elif not in_code and (item := as_item(line, where, indent)):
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


def as_item(line: str, where: str, indent: int) -> Passage | None:
    if not (item := ITEM.fullmatch(line)):
        return None
    number = item["step"] or item["dotted"] or item["number"] or item["letter"] or ""
    depth = number.count(".") + bool(item["letter"])
    return Passage("item", item["text"], where, indent + depth, number)


def _plain(markdown: str) -> str:
    return " ".join(without_marks(markdown).split())
