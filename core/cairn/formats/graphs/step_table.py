"""A table with one step a row: its number or name, what it is, and what comes next."""

import re
from collections import ChainMap
from collections.abc import Iterator, Mapping, MutableMapping
from itertools import pairwise

from cairn.formats.graphs.labels import one_line
from cairn.formats.graphs.sketch import Shape, Sketch, quoted
from cairn.formats.graphs.table_cells import RELATIONS, Cells, describe_node, is_marked, set_type
from cairn.graph.model import Relation
from cairn.text import shorten, slug

_NUMBER = r"[A-Za-z]{0,3}-?\d+(?:\.\d+)*[a-z]?"
_IS_NUMBER = re.compile(rf"(?i:step\s*|#)?({_NUMBER}|[A-Z])[.)]?")
_GO = r"(?:(?:go |return |back )+to )?(?:step\s*)?"
_EXIT = re.compile(
    rf"(?:(?:if )?(?P<before>.+?)(?:\s*(?:[:=→]|->)\s*|\s+(?:[-–—]\s+)?))??{_GO}"
    rf"(?P<target>{_NUMBER}|end|stop|done|finish)\.?(?:\s*\((?P<after>.+)\)| if (?P<test>.+))?",
    re.I,
)
_SEPARATOR = re.compile(r"[,;/\n]| or ")
_NOTHING = ("", "-", "–", "—", "n/a", "none")
_ENDS = ("end", "stop", "done", "finish")
_ONWARD = ("next", "next step", "continue", "proceed")
_LABEL_LENGTH = 80


def read_steps(sketch: Sketch, rows: list[tuple[str, Cells]], sheet: str) -> None:
    """Each row comes with its place. A row with no step of its own goes on from the one above."""
    said = [cells["step"] for _, cells in rows if cells.get("step")]
    step_is_number = 2 * sum(bool(_IS_NUMBER.fullmatch(each)) for each in said) >= len(said)
    keys: dict[str, str] = {}  # by number and by name
    sources = []
    key = ""
    for place, cells in rows:
        step = cells.get("step", "")
        number = (step if step_is_number else "") or cells.get("number", "")
        name = cells.get("name", "") if step_is_number else step
        if number or name:
            key = f"{sheet}/{_spelling(number)}" if number else _spelling(name)
            if key not in sketch.boxes:
                cells = _add(sketch, key, name, number, cells)
                keys.setdefault(_spelling(sketch.boxes[key].label), key)
                keys[_spelling(number or name)] = key
                describe_node(sketch.boxes[key], cells, f"{sketch.name}, {place}")
                if is_marked(cells, "locked", f"{sketch.name}, {place}"):
                    sketch.boxes[key].fields["locked"] = True
            elif cells.get("description") not in (None, "", sketch.boxes[key].label):
                _describe_again(sketch, key, cells["description"])
        elif key and cells.get("description"):
            _describe_again(sketch, key, cells["description"])
            sketch.note("Read as part of the step above, as it names none", place)
        sources.append(key)
    below = dict(pairwise(dict.fromkeys(sources)))
    stated = set()
    for source, (place, cells) in zip(sources, rows, strict=True):
        if source:
            onward = dict.fromkeys(_ONWARD, below[source]) if source in below else {}
            _link(sketch, ChainMap(keys, onward), source, cells, place)
            stated |= {source} if any(map(cells.get, ("to", "yes", "if_no"))) else set()
        else:
            sketch.note("Left out, as it names no step", place)
    entered = {arrow.target for arrow in sketch.arrows}
    for source, target in below.items():
        if source and source not in stated and target not in entered:
            sketch.link(source, target).implied_by = "Rows with no next step go on to the row below"


def _add(sketch: Sketch, key: str, name: str, number: str, cells: Cells) -> Cells:
    """Gives the cells, less a description that has become the name."""
    about = cells.get("description", "")
    label = one_line(name) or shorten(one_line(about), _LABEL_LENGTH) or number
    box = sketch.add(key, label, Shape.DECISION if label.endswith(("?", "？")) else Shape.BOX)
    set_type(box, cells.get("from_type") or cells.get("type", ""))
    if name and cells.get("name", name) != name:
        about = f"{cells['name']}\n{about}".strip()
    return cells | {"description": "" if one_line(about) == label else about}


def _describe_again(sketch: Sketch, key: str, text: str) -> None:
    if text not in sketch.boxes[key].fields.get("description", ""):
        sketch.describe(key, text)


def _link(
    sketch: Sketch, keys: MutableMapping[str, str], source: str, cells: Cells, place: str
) -> None:
    exits = list(_exits(cells, keys))
    said = cells.get("relation") or cells.get("type", "")
    texts = {name: cells.get(name, "") for name in ("guidance", "pitfalls")}
    for target, condition in exits:
        if (key := keys.get(_spelling(target))) is None:
            key = keys[_spelling(target)] = _spelling(target)
            if key not in sketch.boxes:
                sketch.add(key, one_line(target), Shape.END if key in _ENDS else Shape.BOX)
            if _IS_NUMBER.fullmatch(target):
                sketch.note("Next steps that have no row", f"{quoted(target)} ({place})")
        relation = RELATIONS.get(slug(said), Relation.LEADS_TO)
        if slug(said) not in RELATIONS and cells.get("relation"):
            condition = ": ".join(filter(None, (said, condition)))
        sketch.link(source, key, condition, relation=relation, **texts)
    for text in filter(None, () if exits else (cells.get("condition"), *texts.values())):
        sketch.describe(source, text)


def _exits(cells: Cells, keys: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Targets and their conditions, from "4", "3, 4", "Yes: 3; No: 4" or "3 (paid)"."""
    for column, given in (("to", cells.get("condition", "")), ("yes", "Yes"), ("if_no", "No")):
        cell = cells.get(column, "")
        if cell.lower() in _NOTHING:
            continue
        parts = [part.strip() for part in _SEPARATOR.split(cell) if part.strip()]
        found = [_exit(part, keys) for part in parts]
        if _spelling(cell) in keys or not all(found):
            yield cell, given
            continue
        labels = [label.strip() for label in re.split("[,;]", given)]
        labels = labels if len(labels) == len(found) > 1 else [given] * len(found)
        for (target, condition), label in zip(filter(None, found), labels, strict=True):
            yield target, " and ".join(filter(None, (label, condition)))


def _exit(text: str, keys: Mapping[str, str]) -> tuple[str, str] | None:
    if _spelling(text) in keys:
        return text, ""
    if found := _EXIT.fullmatch(text[:300]):
        target = _spelling(found["target"])
        if target in keys or target in _ENDS or not found["before"]:
            return found["target"], found["before"] or found["after"] or found["test"] or ""
    condition, _, target = text.rpartition(":")
    return (target.strip(), condition) if _spelling(target) in keys else None


def _spelling(text: str) -> str:
    """The same for "Step 3", "3." and "3.0", and for names in any letter case."""
    number = _IS_NUMBER.fullmatch(text := one_line(text))
    return (number[1].removesuffix(".0") if number else text).casefold()
