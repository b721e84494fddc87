import json

import pytest

from cairn.errors import CairnError
from cairn.graph.model import NodeType, Relation
from tests.formats.graphs.support import read


def test_the_papers_format_imports_unchanged():
    edge = {"source": "Start", "target": "look", "relation": "TRIGGERS", "condition": None}
    nodes = [{"id": "Start", "type": "STATE"}, {"id": "look", "description": "Look around"}]
    result = read(json.dumps({"nodes": nodes, "edges": [edge, edge | {"pitfalls": "Not twice"}]}))
    assert result.graph.start.type is NodeType.STATE
    assert [(e.relation, e.twin, e.pitfalls) for e in result.graph.edges] == [
        (Relation.TRIGGERS, 0, ""),
        (Relation.TRIGGERS, 1, "Not twice"),
    ]
    assert result.warnings == ()


def test_other_spellings_and_unknown_fields_lose_nothing():
    result = read('{"Nodes": [{"ID": 7, "Type": "reasoning", "tools": "ls", "x": 1}], "by": "me"}')
    (node,) = result.graph.nodes
    assert (node.id, node.type, node.tools, node.metadata) == ("7", "REASONING", ("ls",), {"x": 1})
    assert len(result.warnings) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"nodes": [{"id": "a"}', "cut off"),
        ("[1]", "not a graph"),
        ('{"nodes": [{"id": "a"}, {}]}', "node 2, “id” is missing"),
        ('{"nodes": [{"id": "a"}, {"id": "a"}]}', "two nodes have the id “a”"),
    ],
)
def test_a_refusal_names_the_cause(text, cause):
    with pytest.raises(CairnError, match=cause):
        read(text)
