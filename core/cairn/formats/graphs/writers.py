"""A graph as text for other tools: Mermaid and DOT."""

import re
import textwrap

from cairn.formats.graphs import embedded_json
from cairn.formats.graphs.labels import one_line
from cairn.graph.adding import unused_id
from cairn.graph.model import Graph, Node, NodeType

_MERMAID_NAME = re.compile(
    r"(?!(?i:end|graph|flowchart|subgraph|style|class|classDef|linkStyle|default|interpolate|click"
    r"|call|href|direction|accTitle|accDescr|[xov])\Z)[A-Za-z][A-Za-z0-9_]*"
)
# What Mermaid would read as HTML, Markdown, a formula, an icon or a statement of its own.
_MERMAID_SPECIAL = re.compile(
    r"""["#&<>`*$\\|\[\]%~]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= )|:(?=\S)"""
    r"|(?<=direction) "
)
_MERMAID_SHAPES = {
    NodeType.ACTION: '["{}"]',
    NodeType.REASONING: '{{"{}"}}',
    NodeType.STATE: '(["{}"])',
}
_DOT_SHAPES = {NodeType.ACTION: "box", NodeType.REASONING: "diamond", NodeType.STATE: "oval"}


def mermaid(graph: Graph) -> str:
    names = embedded_json.aliases(graph, lambda name: bool(_MERMAID_NAME.fullmatch(name)))
    version = embedded_json.encode({"version": embedded_json.VERSION})
    lines = [f"%% cairn {version}", "%% Comments like the one above hold what is not drawn."]
    taken = set(names.values())

    def add(statement: str, note: str) -> None:
        lines.extend([f"%% cairn {note}", statement] if note else [statement])

    for number, (title, nodes) in enumerate(_by_group(graph).items()):
        if title:
            lines.append(
                f'subgraph {unused_id(f"group{number}", taken)} ["{_mermaid_text(title)}"]'
            )
        for node in nodes:
            shape = _MERMAID_SHAPES[node.type].format(_mermaid_text(node.name) or " ")
            add(names[node.id] + shape, embedded_json.of_node(node, names[node.id]))
        if title:
            lines.append("end")
    for edge in graph.edges:
        label = _mermaid_text(embedded_json.arrow_label(edge))
        arrow = ("-->" if edge.is_flow else "-.->") + (f'|"{label}"|' if label else "")
        add(f"{names[edge.source]} {arrow} {names[edge.target]}", embedded_json.of_edge(edge))
    lines += [f"%% cairn {embedded_json.of_rules([rule])}" for rule in graph.rules]
    return "flowchart TD\n" + "".join(f"    {line}\n" for line in lines)


def dot(graph: Graph) -> str:
    names = embedded_json.aliases(graph, lambda name: name == one_line(name) and "\\" not in name)
    lines = [f"graph [cairn={embedded_json.VERSION}];"]
    lines += [f'{kind} [fontname="Helvetica"];' for kind in ("graph", "node", "edge")]
    for number, (title, nodes) in enumerate(_by_group(graph).items()):
        if title:
            lines.append(f"subgraph cluster_{number} {{ label={_dot_string(_dot_text(title))};")
        for node in nodes:
            attributes = _dot_attributes(
                label=_dot_text(node.name) or " ",
                shape=_DOT_SHAPES[node.type],
                cairn=embedded_json.of_node(node, names[node.id]),
            )
            lines.append(f"{_dot_string(names[node.id])}{attributes};")
        if title:
            lines.append("}")
    for edge in graph.edges:
        attributes = _dot_attributes(
            label=_dot_text(embedded_json.arrow_label(edge)),
            style="" if edge.is_flow else "dashed",
            cairn=embedded_json.of_edge(edge),
        )
        source, target = (_dot_string(names[end]) for end in (edge.source, edge.target))
        lines.append(f"{source} -> {target}{attributes};")
    if graph.rules:
        lines.append(f"cairn_rules={_dot_string(embedded_json.of_rules(graph.rules))};")
    return "digraph procedure {\n" + "".join(f"    {line}\n" for line in lines) + "}\n"


def _by_group(graph: Graph) -> dict[str, list[Node]]:
    """By the title that is drawn."""
    groups: dict[str, list[Node]] = {}
    for node in graph.nodes:
        groups.setdefault(one_line(node.group), []).append(node)
    return groups


def _mermaid_text(text: str) -> str:
    return _MERMAID_SPECIAL.sub(lambda special: f"#{ord(special[0])};", one_line(text))


def _dot_text(text: str) -> str:
    plain = one_line(text).replace("\\", "\\\\").replace("&", "&amp;")
    return "\\n".join(textwrap.wrap(plain, 30, break_long_words=False, break_on_hyphens=False))


def _dot_string(text: str) -> str:
    """In parts, since Graphviz refuses a quoted string of more than 16,384 bytes."""
    parts = re.findall(r"(?s)(?:\\.|.){1,4000}", text.replace('"', '\\"'))
    return '"' + '" + "'.join(parts) + '"'


def _dot_attributes(**values: str) -> str:
    given = ", ".join(f"{name}={_dot_string(value)}" for name, value in values.items() if value)
    return f" [{given}]" if given else ""
