"""XES event logs (IEEE 1849), read a trace at a time."""

from collections.abc import Iterator
from functools import partial
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import iterparse

from cairn.errors import CairnError
from cairn.formats.containers import refusing_bad_xml
from cairn.formats.files import File
from cairn.formats.runs.dropping import with_unstored
from cairn.formats.runs.events import Event, steps_of
from cairn.formats.runs.import_context import Column, ImportContext
from cairn.formats.runs.report import MAX_NESTING, Skipped, run_or_skip
from cairn.formats.runs.scores import named_score
from cairn.formats.runs.times import read_time
from cairn.runs.model import Run

_NAME, _TIME, _LIFECYCLE = "concept:name", "time:timestamp", "lifecycle:transition"


def read(file: File, context: ImportContext) -> Iterator[Run | Skipped]:
    context.formats["XES"] = None
    for number, trace in enumerate(_traces(file), 1):
        yield run_or_skip(f"{file.name}, trace {number}", partial(_run, trace, context))


def _traces(file: File) -> Iterator[Element]:
    file.stream.seek(0)
    open_elements: list[Element] = []
    with refusing_bad_xml(file.name):
        for moment, element in iterparse(file.stream, ("start", "end")):
            if moment == "start":
                element.tag = element.tag.rpartition("}")[2]
                open_elements.append(element)
                if open_elements[0].tag != "log":
                    return
                if len(open_elements) > MAX_NESTING:
                    raise CairnError(f"{file.name} is nested past the limit of {MAX_NESTING}.")
            elif open_elements.pop().tag == "trace" and len(open_elements) == 1:
                yield element
                open_elements[0].clear()


def _run(trace: Element, context: ImportContext) -> Run:
    """The standard makes the order in the file the order of the events."""
    facts, name = _attributes(trace), context.choices.columns.get(Column.ACTIVITY) or _NAME
    case = facts.pop(_NAME, None)
    events, times = [], []
    for number, event in enumerate(map(_attributes, trace.iterfind("event")), 1):
        if not (activity := event.pop(name, "").strip()):
            raise ValueError(f"event {number} has no “{name}”; name its activity with --activity")
        times.append(event.pop(_TIME, ""))
        lifecycle = event.pop(_LIFECYCLE, "")
        events.append(Event({"tool": activity, "arguments": event or None}, lifecycle))
    time = next(map(read_time, filter(None, times)), None)
    run = Run(id=case, steps=steps_of(events), time=time, score=named_score(facts, context))
    return with_unstored(run, [facts]) if context.choices.drop else run


def _attributes(element: Element) -> dict[str, str]:
    return {c.attrib["key"]: c.attrib["value"] for c in element if {"key", "value"} <= {*c.attrib}}
