from collections import Counter

import pygraphviz
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cairn.errors import CairnError
from cairn.formats.graphs import writers
from cairn.graph.model import Graph, Node
from tests.formats.graphs.support import arrows, kinds, offered, read

names = st.sampled_from(["a", "B_2", '"a"', '"x y"', "-1.5", "é", '"q\\"" + "r"', "a:port:n"])
stops = st.recursive(
    names,
    lambda inner: st.builds(
        "{}{{ {} }}".format,
        st.sampled_from(["", "subgraph ", "SubGraph s "]),
        st.lists(inner, max_size=3).map("; ".join),
    ),
    max_leaves=4,
)
statements = st.builds(
    "{} {}".format,
    st.lists(stops, min_size=1, max_size=3).map(" -> ".join),
    st.sampled_from(["", ";", "[color=red]", "/* -> z */", "// z\n", "; rankdir=LR"]),
)


@given(st.sampled_from(["", "strict "]), st.lists(statements, max_size=4))
def test_nodes_and_edges_are_those_that_graphviz_reads(strict, body):
    text = f"{strict}digraph {{ first; {' '.join(body)} }}"
    graph, theirs = read(text).graph, pygraphviz.AGraph(string=text)
    assert set(graph.node_by_id) == set(theirs.nodes())
    assert Counter((edge.source, edge.target) for edge in graph.edges) == Counter(theirs.edges())


def test_defaults_hold_from_where_they_are_set_and_within_their_subgraph():
    graph = read(
        "digraph { a; { node [shape=diamond] edge [label=yes] a -> b } b -> c; "
        "d, e [shape=diamond] }"
    ).graph
    assert [name for name, kind in kinds(graph).items() if kind == "reasoning"] == ["b", "d", "e"]
    assert arrows(graph) == {"a -yes-> b", "b -> c"}


@pytest.mark.parametrize(
    ("attributes", "label"),
    [
        (r'label="two\nlines\l"', "two lines"),
        (r'label="\N: \"x\" \\n &amp; <b>"', 'a: "x" \\n & <b>'),
        ('label="con\\\ntinued"', "continued"),
        ("label=<<table><tr><td>x &lt; y</td><td><b>z</b></td></tr></table>>", "x < y z"),
        ('shape=record label="{<in> x | y}"', "x y"),
        ('label="", xlabel=outside', "outside"),
    ],
)
def test_labels_are_read_as_graphviz_shows_them(attributes, label):
    assert read(f"digraph {{ a [{attributes}] }}").graph.nodes[0].label == label


def test_arrows_run_the_way_that_they_point():
    result = read("digraph { start -> a; b -> a [dir=back]; b -> c [style=invis] }")
    assert arrows(result.graph) == {"start -> a", "a -> b", "b -> c"}
    assert result.warnings == ("Kept, though drawn invisible: “b” → “c”.",)


def test_an_end_without_its_arrowhead_does_not_point():
    result = read(
        "digraph { start -> a [dir=both arrowtail=none]; b -> a [dir=both arrowhead=none]; "
        "b -> c [dir=none] }"
    )
    assert (arrows(result.graph), result.implied) == ({"start -> a", "a -> b", "b -> c"}, ())
    assert result.warnings == ("Lines with no arrowhead run as they are written: “b” → “c”.",)


def test_an_edge_label_may_name_its_ends():
    graph = read(r'digraph { edge [label="\T done, \H free"] a -> b }').graph
    assert arrows(graph) == {"a -a done, b free-> b"}


def test_clusters_and_what_is_drawn_otherwise_than_it_is_read_are_listed():
    result = read(
        "digraph { compound=true; subgraph s { cluster=true; label=Desk; b } subgraph t { a } "
        "a [style=invis]; a -> b [lhead=s] }"
    )
    assert [node.group for node in result.graph.nodes] == ["Desk", ""]
    assert result.warnings == (
        "Kept, though drawn invisible: “a”.",
        "Arrows at a cluster now join a step inside it: “a” → “b”.",
    )


def test_graphviz_reads_an_export_with_a_long_description():
    graph = Graph(nodes=[Node(id="a", description="退款" * 4_000 + '"\n' * 3_000)], edges=[])
    text = writers.dot(graph)
    assert pygraphviz.AGraph(string=text).nodes() == ["a"]
    assert read(text).graph == graph


def test_ovals_among_boxes_are_passed_through():
    graph = read(
        "digraph { Call, Path, Solved [shape=oval]; Call -> Path -> Check -> Fix -> Solved }"
    ).graph
    assert (graph.start.name, offered(graph), offered(graph, "Fix")) == ("Call", ["Check"], [None])


def test_an_undirected_graph_is_not_taken_for_mermaid():
    result = read("graph TD {\n a -- b }")
    assert arrows(result.graph) == {"a -> b"}
    assert "undirected" in result.warnings[0]


def test_a_fault_is_named_with_its_line():
    with pytest.raises(CairnError, match=r"line 3: expected a value, but found “\"open\]"):
        read('digraph {\n a -> b\n c [label="open]\n}')
