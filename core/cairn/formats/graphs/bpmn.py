"""Reads BPMN 2.0: tasks are steps, gateways are decisions, events are states."""

import re
from collections import Counter
from itertools import permutations
from xml.etree.ElementTree import Element

from cairn.formats.graphs.labels import from_html, one_line, unescape
from cairn.formats.graphs.result import ReadGraph
from cairn.formats.graphs.sketch import Box, Shape, Sketch, quoted
from cairn.graph.mentions import CALLS, PROCESS
from cairn.graph.model import Node, Relation
from cairn.text import humanize

ROOT = "definitions"
_SUBPROCESSES = ("subProcess", "adHocSubProcess", "transaction")
_ACTIVITIES = ("task", "callActivity", "callChoreography", "subChoreography", *_SUBPROCESSES)
_LEFT_OUT = {
    "textAnnotation": "notes that are attached to no step",
    "dataObjectReference": "data objects",
    "dataStoreReference": "data stores",
    "group": "groups",
}
_LOOPS = ("standardLoopCharacteristics", "multiInstanceLoopCharacteristics")
_TRIGGERS = ("*/condition", "*/timeDate", "*/timeDuration", "*/timeCycle")
_FAILURES = ("errorEventDefinition", "cancelEventDefinition")
_HTML = re.compile(r"</\w+>|<(?:br|p)\s*/?>", re.I)


def read(name: str, root: Element) -> ReadGraph:
    sketch = Sketch(name)
    for process in root:
        if process.tag in ("process", "choreography"):
            _add_nodes(sketch, process)
    _add_flows(sketch, root)
    _note_parallel_work(sketch, root)
    _imply_flows(sketch, root)
    _add_groups(sketch, root)
    _add_calls(sketch, root)
    _add_surroundings(sketch, root)
    return sketch.finish()


def _add_nodes(sketch: Sketch, container: Element, subprocess: str = "") -> None:
    for element in container:
        if not (shape := _shape(element)):
            continue
        label = _name(element) or _default_name(element)
        if subprocess and shape in (Shape.START, Shape.END):
            # It starts or ends only its subprocess, so it must not bear the run's own names.
            if (named := Node(id=label)).is_start or named.is_end:
                label = f"{subprocess}: {label.lower()}"
            shape = Shape.STATE
        about = _text(element, "documentation", *(() if _name(element) else _TRIGGERS))
        sketch.add(element.get("id") or f"#{len(sketch.boxes)}", label, shape, description=about)
        if element.tag in _SUBPROCESSES:
            _add_nodes(sketch, element, label)


def _shape(element: Element) -> Shape | None:
    if element.tag in _ACTIVITIES or element.tag.endswith("Task"):
        return Shape.BOX
    if element.tag.endswith("Gateway"):
        return Shape.DECISION
    if element.tag.endswith("Event"):
        return {"startEvent": Shape.START, "endEvent": Shape.END}.get(element.tag, Shape.STATE)
    return None


def _default_name(element: Element) -> str:
    if element.tag in ("startEvent", "endEvent"):
        return humanize(element.tag.removesuffix("Event"))
    trigger = next((child.tag for child in element if child.tag.endswith("EventDefinition")), "")
    return humanize(trigger.removesuffix("Definition") or element.tag)


def _add_flows(sketch: Sketch, root: Element) -> None:
    defaults = {element.get("default") for element in root.iter()} - {None}
    for flow in root.iter("sequenceFlow"):
        source, target = _ends(flow)
        if source not in sketch.boxes or target not in sketch.boxes:
            sketch.note("Left out, flows with a loose end", _called(flow))
            continue
        expression = one_line(flow.findtext("conditionExpression", ""))
        sketch.link(
            source,
            target,
            _name(flow) or expression or ("otherwise" if flow.get("id") in defaults else ""),
            guidance=_text(flow, "documentation"),
            metadata={"expression": expression} if expression and _name(flow) else {},
        )


def _note_parallel_work(sketch: Sketch, root: Element) -> None:
    """A run of Cairn's is at one step at a time."""
    exits = Counter(arrow.source for arrow in sketch.arrows)
    plain_exits = Counter(arrow.source for arrow in sketch.arrows if not arrow.label)
    for element in root.iter():
        key = element.get("id", "")
        if element.tag in ("parallelGateway", "inclusiveGateway"):
            is_fork = exits[key] > 1
        elif element.tag == "boundaryEvent":
            is_fork = exits[key] > 0 and element.get("cancelActivity") in ("false", "0")
        else:  # a step takes every flow that has no condition
            is_fork = plain_exits[key] > 1 and not element.tag.endswith("Gateway")
        if is_fork:
            sketch.note("Parallel branches are offered as choices at", _called(element))


def _imply_flows(sketch: Sketch, root: Element) -> None:
    """BPMN has several ways to pass control without a sequence flow."""
    onward: dict[str, list[tuple[str, str]]] = {}
    for arrow in sketch.arrows:
        onward.setdefault(arrow.source, []).append((arrow.target, arrow.label))
    entered = {arrow.target for arrow in sketch.arrows}
    parents = {child: parent for parent in root.iter() for child in parent}
    # A link's name holds only within its own process or subprocess.
    catches = {
        (parents[event], _link_name(event)): event.get("id", "")
        for event in root.iter("intermediateCatchEvent")
    }
    borders: dict[str, list[Element]] = {}
    for event in root.iter("boundaryEvent"):
        borders.setdefault(_reference(event.get("attachedToRef", "")), []).append(event)
    undoing = {
        event.get("id") for event in root.iterfind(".//boundaryEvent[compensateEventDefinition]")
    }

    def imply(why: str, source: str, target: str, label: str = "", **fields: Relation) -> None:
        if source in sketch.boxes and target in sketch.boxes:
            sketch.imply(why, source, target, label, **fields)

    for element in root.iter():
        key = element.get("id", "")
        if element.tag == "boundaryEvent" and key in sketch.boxes:
            host = _reference(element.get("attachedToRef", ""))
            imply("Events on the border of a step", host, key, sketch.boxes[key].label)
        elif element.tag == "messageFlow":
            sketch.note("Left out, messages between pools", _message(sketch, element))
            imply("Messages between pools", *_ends(element), relation=Relation.TRIGGERS)
        elif element.tag == "intermediateThrowEvent" and (link := _link_name(element)):
            imply("Link events", key, catches.get((parents[element], link), ""))
        elif element.tag == "association" and _ends(element)[0] in undoing:
            imply("Steps that undo another", *_ends(element))
        elif element.tag == "endEvent" and (failure := _failure(element)) is not None:
            around, caught = element, list[str]()
            while not caught and around in parents:
                around = parents[around]
                caught = _catchers(failure, borders.get(around.get("id", ""), []))
            for catcher in caught:
                imply("Errors caught on the border of a subprocess", key, catcher)
        elif element.tag in _SUBPROCESSES and key in sketch.boxes:
            for child in element:
                aside = {child.get("triggeredByEvent"), child.get("isForCompensation")}
                if not _shape(child) or aside & {"true", "1"}:
                    continue
                inner, why = child.get("id", ""), "Ways into and out of subprocesses"
                if child.tag == "boundaryEvent" or _link_name(child):
                    continue
                if inner not in entered:
                    imply(why, key, inner)
                if inner not in onward and _failure(child) is None:
                    sketch.box(key).is_opened = True
                    # Kept for the ends of a subprocess that is itself an end.
                    onward[inner] = onward.get(key, [])
                    for target, label in [] if any(map(_shape, child)) else onward[inner]:
                        imply(why, inner, target, label)


def _failure(event: Element) -> Element | None:
    return next((child for child in event if child.tag in _FAILURES), None)


def _catchers(failure: Element, events: list[Element]) -> list[str]:
    """The events that name this error, or else those that name none and so catch any."""
    by_error: dict[str | None, list[str]] = {}
    for event in events:
        for caught in event.iterfind(failure.tag):
            by_error.setdefault(caught.get("errorRef"), []).append(event.get("id", ""))
    return by_error.get(failure.get("errorRef"), by_error.get(None, []))


def _add_groups(sketch: Sketch, root: Element) -> None:
    """Pools, if there are several, and within them lanes or else subprocesses."""
    pools = {_reference(p.get("processRef", "")): _name(p) for p in root.iter("participant")}
    processes = [each for each in root.iterfind("process") if _boxes_in(sketch, each)]
    for process in processes:
        key = process.get("id", "")
        title = pools.pop(key, "") or _name(process)
        sketch.title = sketch.title or title
        for box in _boxes_in(sketch, process) if len(processes) > 1 else ():
            box.page = title or humanize(key)
    for element in root.iter():
        for box in _boxes_in(sketch, element) if element.tag in _SUBPROCESSES else ():
            box.frame = _name(element)
    for lane in root.iter("lane"):
        for member in lane.iterfind("flowNodeRef"):
            if _name(lane) and (key := (member.text or "").strip()) in sketch.boxes:
                sketch.boxes[key].frame = _name(lane)
    for title in filter(None, pools.values()):
        sketch.note("Left out, pools with no steps", quoted(title))


def _boxes_in(sketch: Sketch, container: Element) -> list[Box]:
    keys = (element.get("id", "") for element in container.iter())
    return [sketch.boxes[key] for key in keys if key in sketch.boxes]


def _add_calls(sketch: Sketch, root: Element) -> None:
    """Marks both sides, since the called process may come from another file."""
    called = set()
    for call in root.iter("callActivity"):
        extension = call.find("extensionElements/calledElement")  # Camunda 8's
        process_id = call.get("calledElement") if extension is None else extension.get("processId")
        if box := sketch.boxes.get(call.get("id", "")):
            box.fields["metadata"] = {CALLS: _reference(process_id or "") or box.label}
            called.add(box.fields["metadata"][CALLS])
    for process in root.iterfind("process[@id]"):
        entries = {event.get("id", "") for event in process.iterfind("startEvent")}
        if process.get("id") not in called:  # its start may become that of a larger graph
            flows = map(_ends, process.iterfind("sequenceFlow"))
            entries = {target for source, target in flows if source in entries}
        for key in entries & sketch.boxes.keys():
            sketch.boxes[key].fields.setdefault("metadata", {})[PROCESS] = process.get("id")


def _add_surroundings(sketch: Sketch, root: Element) -> None:
    """Attached notes are kept with their steps. The rest is listed."""
    partners: dict[str, list[Box]] = {}
    for association in root.iter("association"):
        for one, other in permutations(_ends(association)):
            if other in sketch.boxes:
                partners.setdefault(one, []).append(sketch.boxes[other])
    for element in root.iter():
        if element.tag == "textAnnotation" and element.get("id") in partners:
            note = _text(element, "text")
            for box in partners[element.attrib["id"]]:
                box.fields["description"] = one_line(f"{box.fields['description']} {note}")
        elif element.tag in _LEFT_OUT:
            sketch.note(f"Left out, {_LEFT_OUT[element.tag]}", _called(element))
        elif any(child.tag in _LOOPS for child in element):
            sketch.note("Left out, the repeating of", _called(element))


def _text(element: Element, *paths: str) -> str:
    """Plain by the standard, so "a < b" stays. Some tools write HTML without saying so."""
    texts = (" ".join(each.itertext()) for path in paths for each in element.iterfind(path))
    return one_line(" ".join(from_html(t) if _HTML.search(t) else unescape(t) for t in texts))


def _name(element: Element) -> str:
    return one_line(element.get("name", ""))


def _called(element: Element) -> str:
    return quoted(_name(element) or element.findtext("text") or humanize(element.tag))


def _message(sketch: Sketch, flow: Element) -> str:
    ends = _ends(flow)
    return sketch.between(*ends) if all(end in sketch.boxes for end in ends) else _called(flow)


def _link_name(event: Element) -> str:
    definition = event.find("linkEventDefinition")
    return "" if definition is None else _name(definition) or _name(event)


def _ends(flow: Element) -> tuple[str, str]:
    return _reference(flow.get("sourceRef", "")), _reference(flow.get("targetRef", ""))


def _reference(qualified_name: str) -> str:
    return qualified_name.rpartition(":")[2]
