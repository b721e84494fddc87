"""Reads a numbered list of steps."""

from dataclasses import replace
from itertools import count

from cairn.formats.graphs.chain import Chain
from cairn.formats.graphs.entries import nest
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
    chain.sketch.title = next((each.text for each in passages if each.kind == "heading"), "")
    body = _counted([passage for passage in passages if passage.kind != "heading"])
    chain.stop(chain.follow(nest(body), []))
    return chain.finish()


def _counted(passages: list[Passage]) -> list[Passage]:
    """With the numbers that Markdown shows where every item is typed as "1."."""
    top = min(passage.level for passage in passages if passage.number)
    if any(each.number not in ("", "1") for each in passages if each.level == top):
        return passages
    numbers = map(str, count(1))
    return [
        replace(p, number=next(numbers)) if p.number and p.level == top else p for p in passages
    ]
