"""Picks the reader or the writer for a graph file. Content decides, since a paste has no name."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath

from cairn.errors import CairnError
from cairn.formats import documents
from cairn.formats.containers import is_old_office, is_zip, parse_xml
from cairn.formats.files import File, empty, first_bytes, opening, read_text
from cairn.formats.graphs import (
    bpmn,
    dot,
    drawio,
    graph_json,
    mermaid,
    pictures,
    steps,
    table,
    visio,
    writers,
    written,
)
from cairn.formats.graphs.result import ReadGraph
from cairn.formats.markdown import CodeBlock, code_blocks
from cairn.graph.layout import Layout
from cairn.graph.model import Graph
from cairn.text import count, listed

MAX_MEGABYTES = 50
MAX_TEXT_MEGABYTES = 10  # of Mermaid, DOT, CSV and lists
_READABLE = "Mermaid, DOT, draw.io, Visio, BPMN, a table, a numbered list or graph JSON"
_XML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<|\xff\xfe<\0|\xfe\xff\0<")


class IsProseError(CairnError):
    """The file is a written procedure, from which a graph can only be drafted."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"{name} is not {_READABLE}. If it is a written procedure, "
            "draft a graph from it with “cairn graph draft”."
        )


@dataclass(frozen=True)
class Writer:
    title: str
    suffix: str
    media_type: str
    write: Callable[[Graph, Layout | None], str]


def _plain(write: Callable[[Graph], str]) -> Callable[[Graph, Layout | None], str]:
    return lambda graph, layout: write(graph)


WRITERS = {
    "json": Writer("JSON", "json", "application/json", _plain(graph_json.write)),
    "mermaid": Writer("Mermaid", "mmd", "text/plain", _plain(writers.mermaid)),
    "dot": Writer("DOT", "dot", "text/vnd.graphviz", _plain(writers.dot)),
    "markdown": Writer("Markdown", "md", "text/markdown", _plain(written.write)),
    "csv": Writer("CSV", "csv", "text/csv", _plain(table.write)),
    "svg": Writer("SVG", "svg", "image/svg+xml", pictures.svg),
    "html": Writer("HTML", "html", "text/html", pictures.page),
}


def read_graph(file: File) -> ReadGraph:
    file.require_size(MAX_MEGABYTES)
    try:
        return _read(file)
    except RecursionError as error:
        raise CairnError(
            f"{file.name} has groups nested too deeply, or inside themselves. Flatten them."
        ) from error


def write_graph(graph: Graph, format_name: str, layout: Layout | None = None) -> str:
    """Pictures follow the layout, if it places every node."""
    for name, writer in WRITERS.items():
        if format_name.lower() in (name, writer.suffix):
            return writer.write(graph, layout)
    raise CairnError(f"There is no format “{format_name}”. Choose {listed(WRITERS, 'or')}.")


def pasted(text: str) -> File:
    """Pasted XML is no longer in the encoding that it declares."""
    return File.of("The pasted text", re.sub(r"\A\s*<\?xml[^>]*>", "", text))


def _read(file: File) -> ReadGraph:
    head = first_bytes(file)
    if documents.is_pdf_or_word(file):
        raise IsProseError(file.name)
    if visio.is_visio(file):
        return visio.read(file)
    if is_zip(file):
        return table.read(file)
    if is_old_office(file):
        raise CairnError(
            f"{file.name} is in an old Office format, or has a password. "
            "Save it as .vsdx, .xlsx or .docx without one."
        )
    if head.startswith(drawio.PNG):
        return drawio.read_png(file.name, first_bytes(file, -1))
    if _XML.match(head) and not file.name.lower().endswith(".md"):
        return _read_xml(file)
    if opening(file).startswith((b"{", b"[")):
        return graph_json.read(file)
    file.require_size(MAX_TEXT_MEGABYTES)
    return _read_text(file)


def _read_xml(file: File) -> ReadGraph:
    root = parse_xml(file.name, first_bytes(file, -1))
    if root.tag in drawio.ROOTS:
        return drawio.read(file.name, root)
    if root.tag == bpmn.ROOT:
        return bpmn.read(file.name, root)
    raise CairnError(
        f"{file.name} is XML of the kind “{root.tag}”, not draw.io or BPMN 2.0. "
        "Export the diagram as one of those."
    )


def _read_text(file: File) -> ReadGraph:
    text = read_text(file)
    if not text.strip():
        raise empty(file.name)
    if read := _diagram_reader(text):
        return read(file.name, text)
    blocks = code_blocks(text)
    if not blocks and written.is_export(text) and not table.is_table(file):
        return written.read(file.name, text)
    if blocks and blocks[0].is_alone and not _diagram_reader(blocks[0].text):
        # A chat's answer may wrap a whole document, with its own code blocks, in a longer fence.
        inner = code_blocks(blocks[0].text)
        if not inner:
            return _read(File.of(file.name, blocks[0].text))
        blocks = [b._replace(lines_above=b.lines_above + blocks[0].lines_above) for b in inner]
    if fenced := _read_fenced(file.name, blocks):
        return fenced
    suffix = PurePath(file.name).suffix.lower()
    if table.is_table(file):
        return table.read(file)
    # The name only finds the right words for a fault.
    if suffix in (".mmd", ".mermaid"):
        return mermaid.read(file.name, text)
    if suffix in (".dot", ".gv"):
        return dot.read(file.name, text)
    if suffix in (".csv", ".tsv"):
        return table.read(file)
    passages = documents.read_passages(file)
    if steps.is_list(passages):
        return steps.read(file.name, passages)
    if suffix == ".json":
        return graph_json.read(file)
    raise IsProseError(file.name)


def _diagram_reader(text: str) -> Callable[[str, str], ReadGraph] | None:
    if dot.is_dot(text):
        return dot.read
    if mermaid.is_mermaid(text):
        return mermaid.read
    return None


def _read_fenced(name: str, found: list[CodeBlock]) -> ReadGraph | None:
    """A diagram in a Markdown code block, as READMEs and chat answers have them."""
    blocks = [(block, read) for block in found if (read := _diagram_reader(block.text))]
    if not blocks:
        return None
    flowcharts = (
        each for each in blocks if each[1] is dot.read or mermaid.is_flowchart(each[0].text)
    )
    block, read = next(flowcharts, blocks[0])
    result = read(name, "\n" * block.lines_above + block.text)
    if block.is_alone:
        return result
    others = f", and {count(len(blocks) - 1, 'other diagram')}" if len(blocks) > 1 else ""
    warning = f"Left out: the text around the diagram{others}."
    return result.model_copy(update={"warnings": (*result.warnings, warning)})
