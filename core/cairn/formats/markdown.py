"""Markdown's code blocks and inline marks."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

_BLOCKS = MarkdownIt("zero").enable("fence").disable(["inline", "normalize"])
_INLINE = MarkdownIt("zero", {"maxNesting": 4})  # a line of brackets is scanned once a level
_INLINE.enable(["escape", "backticks", "emphasis", "link", "image"])
_INLINE.disable("text_join")  # so that an escaped mark is told from a stray one
_INLINE.validateLink = lambda url: True  # type: ignore[method-assign]  # addresses are left out


class CodeBlock(NamedTuple):
    text: str
    lines_above: int
    is_alone: bool  # the document holds nothing else


def code_blocks(text: str) -> list[CodeBlock]:
    """The fenced ones, however far they are indented."""
    if "```" not in text and "~~~" not in text:
        return []
    lines = text.split("\n")
    tokens = _BLOCKS.parse("\n".join(map(str.strip, lines)) + "\n")
    blocks = []
    for token in tokens:
        if token.type == "fence" and token.map:
            first = token.map[0] + 1
            inside = lines[first : first + token.content.count("\n")]
            blocks.append(CodeBlock("\n".join([*inside, ""]), first, len(tokens) == 1))
    return blocks


def without_marks(text: str) -> str:
    if not any(mark in text for mark in "\\`*["):
        return text
    return "".join(_pieces(_INLINE.parseInline(text)[0].children or ()))


def _pieces(tokens: Iterable[Token]) -> Iterator[str]:
    """The text may not be Markdown at all, so __init__ and 2*3*4 stay as they are."""
    piece, closers = "", []
    for token in tokens:
        if token.type in ("em_open", "strong_open"):
            is_literal = "_" in token.markup or (token.markup == "*" and piece[-1:].isalnum())
            closers.append(piece := token.markup * is_literal)
        elif token.type in ("em_close", "strong_close"):
            piece = closers.pop()
        elif token.type == "image":
            piece = "".join(_pieces(token.children or ()))
        elif token.type == "text":  # an item's number may have taken the other half of a pair
            piece = token.content.replace("**", "").replace("`", "")
        else:
            piece = token.content
        yield piece
