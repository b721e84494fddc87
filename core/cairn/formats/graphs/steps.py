"""Reads a numbered list of steps."""

from cairn.formats.graphs.chain import Chain, nest
from cairn.formats.graphs.result import ReadGraph
from cairn.formats.graphs.sketch import Sketch
from cairn.formats.passages import Passage


def is_list(passages: list[Passage]) -> bool:
    """One list, as opposed to a document that has lists in it."""
    items = [passage for passage in passages if passage.kind == "item"]
    loose = [each for each in passages if each.kind == "paragraph" and not each.level]
    top = min((item.level for item in items), default=0)
    numbers = [item.number for item in items if item.number and item.level == top]
    is_lazy = set(numbers) == {"1"}  # Markdown lets every item be "1."
    headings = sum(passage.kind == "heading" for passage in passages)
    is_one_list = is_lazy or len(set(numbers)) == len(numbers)
    return bool(numbers) and is_one_list and headings < 2 and len(loose) <= len(numbers) + 1


def read(name: str, passages: list[Passage]) -> ReadGraph:
    chain = Chain(Sketch(name))
    chain.walk(nest(passage for passage in passages if passage.kind != "heading"), [])
    return chain.finish()
