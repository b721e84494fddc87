"""A graph as text for other tools and for people: Mermaid, DOT and Markdown."""

import re
import textwrap
from collections.abc import Iterator

from cairn.formats.graphs import embedded_json
from cairn.formats.graphs.labels import one_line
from cairn.graph.model import Edge, Graph, Node, NodeType, Relation
from cairn.graph.sentences import NODE_NOUNS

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
_MARKDOWN_SPECIAL = re.compile(
    r"[\\`*\[\]<>&|~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= )|:(?=//)"
)


def mermaid(graph: Graph) -> str:
    names = embedded_json.aliases(graph, lambda name: bool(_MERMAID_NAME.fullmatch(name)))
    lines = ['%% cairn {"version": 1}', "%% Comments like the one above hold what is not drawn."]

    def add(statement: str, note: str) -> None:
        lines.extend([f"%% cairn {note}", statement] if note else [statement])

    for node in graph.nodes:
        shape = _MERMAID_SHAPES[node.type].format(_mermaid_text(node.name) or " ")
        add(names[node.id] + shape, embedded_json.of_node(node, names[node.id]))
    for edge in graph.edges:
        label = _mermaid_text(embedded_json.arrow_label(edge))
        arrow = ("-->" if edge.is_flow else "-.->") + (f'|"{label}"|' if label else "")
        add(f"{names[edge.source]} {arrow} {names[edge.target]}", embedded_json.of_edge(edge))
    return "flowchart TD\n" + "".join(f"    {line}\n" for line in lines)


def dot(graph: Graph) -> str:
    names = embedded_json.aliases(graph, lambda name: name == one_line(name) and "\\" not in name)
    lines = ["graph [cairn=1];", 'node [fontname="Helvetica"];', 'edge [fontname="Helvetica"];']
    for node in graph.nodes:
        attributes = _dot_attributes(
            label=_dot_text(node.name) or " ",
            shape=_DOT_SHAPES[node.type],
            cairn=embedded_json.of_node(node, names[node.id]),
        )
        lines.append(f"{_dot_string(names[node.id])}{attributes};")
    for edge in graph.edges:
        attributes = _dot_attributes(
            label=_dot_text(embedded_json.arrow_label(edge)),
            style="" if edge.is_flow else "dashed",
            cairn=embedded_json.of_edge(edge),
        )
        source, target = (_dot_string(names[end]) for end in (edge.source, edge.target))
        lines.append(f"{source} -> {target}{attributes};")
    return "digraph procedure {\n" + "".join(f"    {line}\n" for line in lines) + "}\n"


def markdown(graph: Graph) -> str:
    numbers = {node.id: number for number, node in enumerate(_reading_order(graph), 1)}
    lines = ["# Procedure", ""]
    for node_id, number in numbers.items():
        node = graph.node_by_id[node_id]
        kind = "" if node.type is NodeType.ACTION else f" ({NODE_NOUNS[node.type]})"
        lines.append(f"{number}. **{_markdown_text(node.name)}**{kind}")
        indent = " " * len(f"{number}. ")
        lines.extend(indent + line for line in _about(graph, node, numbers))
    return "\n".join(lines) + "\n"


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


def _markdown_text(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", one_line(text))


def _reading_order(graph: Graph) -> list[Node]:
    """From the start, one branch at a time, with the ends last."""
    entered = {edge.target for edge in graph.edges if edge.is_flow}
    waiting = sorted(graph.nodes, key=lambda node: (not node.is_start, node.id in entered))[::-1]
    ordered: dict[str, Node] = {}
    while waiting:
        node = waiting.pop()
        if node.id not in ordered:
            ordered[node.id] = node
            onward = [edge for edge in graph.edges_from(node.id) if edge.is_flow]
            waiting.extend(graph.node_by_id[edge.target] for edge in reversed(onward))
    return sorted(ordered.values(), key=lambda node: node.is_end)


def _about(graph: Graph, node: Node, numbers: dict[str, int]) -> Iterator[str]:
    yield from _facts(
        About=node.description,
        Tools=", ".join(node.tools),
        Arguments=", ".join(node.patterns),
        Examples=" / ".join(node.phrases),
        Caution="This step is high risk." if node.high_risk else "",
    )
    edges = sorted(graph.edges_from(node.id), key=lambda edge: edge.is_flow)
    for edge in edges:
        step = f"step {numbers[edge.target]} ({_markdown_text(graph.name_of(edge.target))})"
        yield f"- {_move(edge, step)}."
        yield from (f"  {fact}" for fact in _facts(**embedded_json.undrawn_facts(edge)))
    if not any(edge.is_flow for edge in edges):
        yield "- Stop here."


def _facts(**facts: str) -> list[str]:
    return [f"- {name}: {_markdown_text(text)}" for name, text in facts.items() if text.strip()]


def _move(edge: Edge, step: str) -> str:
    condition = _markdown_text(edge.condition)
    if not edge.is_flow:
        return f"Needs first: {step}" + (f", if {condition}" if condition else "")
    how = "" if edge.relation is Relation.LEADS_TO else f", which this {edge.relation.phrase}"
    if not condition:
        return f"Go to {step}{how}"
    is_worded = re.match(r"(?i)(if|when|otherwise)\b", condition)
    return f"{condition if is_worded else f'If {condition}'}: go to {step}{how}"
