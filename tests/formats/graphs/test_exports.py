import json
import re
from xml.etree import ElementTree

import pygraphviz
import pytest
from hypothesis import given
from markdown_it import MarkdownIt

from cairn.errors import CairnError
from cairn.formats.graphs.catalog import write_graph
from cairn.graph.layout import Layout
from cairn.graph.model import Edge, Graph, Node
from tests import builders
from tests.formats.graphs.support import AWKWARD, arrows, awkward_graph, graphs, kinds, read

SVG = "{http://www.w3.org/2000/svg}"


@pytest.mark.parametrize("name", ["json", "mermaid", "dot"])
@given(graph=graphs())
def test_every_field_survives_a_round_trip(name, graph):
    assert read(write_graph(graph, name)).graph == graph


@pytest.mark.parametrize("name", ["mermaid", "dot"])
def test_what_is_changed_in_another_tool_wins(name):
    graph = Graph(
        nodes=[Node(id="end", label="Old\nname", tools=["ls"])],
        edges=[Edge(source="end", target="end", relation="TRIGGERS", condition="late")],
    )
    edited = write_graph(graph, name).replace('"Old name"', '"New"').replace(': late"', ': early"')
    back = read(edited).graph
    assert arrows(back) == {"New -early-> New"}
    assert (back.nodes[0].tools, back.edges[0].relation) == (("ls",), "TRIGGERS")


def test_graphviz_shows_labels_as_they_are():
    drawn = pygraphviz.AGraph(string=write_graph(awkward_graph(), "dot")).draw(None, "svg", "dot")
    groups = ElementTree.fromstring(drawn).iterfind(f".//{SVG}g[@class='node']")
    assert {" ".join(t.text for t in g.iter(f"{SVG}text")) for g in groups} == set(AWKWARD)


def test_mermaid_labels_hold_no_markup():
    lines = write_graph(awkward_graph(), "mermaid").splitlines()
    labels = [found[1] for line in lines if (found := re.fullmatch(r' +n\d+\["(.*)"\]', line))]
    assert len(labels) == len(AWKWARD)
    assert not re.search(r'["<>&*`$%|\[\]\\]|direction TB|fa:fa', "".join(labels))


def test_markdown_shows_labels_as_they_are():
    blocks = MarkdownIt().parse(write_graph(awkward_graph(), "markdown"))
    tokens = [token for block in blocks for token in block.children or ()]
    assert {token.type for token in tokens} == {"text", "strong_open", "strong_close"}
    assert set(AWKWARD) <= {token.content for token in tokens}


def test_markdown_reads_from_the_start_and_its_flow_imports_again():
    graph = read(
        "graph TD\n e([End]); s([Start]) --> d{Paid?} -->|yes| a[Ship] --> e\n d -->|no| Bill --> d"
    ).graph
    text = write_graph(graph, "markdown")
    assert "2. **Paid?** (decision)\n   - If yes: go to step 3 (Ship).\n" in text
    assert (arrows(read(text).graph), kinds(read(text).graph)) == (arrows(graph), kinds(graph))
    assert "Needs first: step 2 (b)" in write_graph(builders.graph("a needs b"), "md")


def test_svg_shows_labels_as_they_are_and_runs_nothing():
    root = ElementTree.fromstring(write_graph(awkward_graph(), "svg"))
    tags = {element.tag.removeprefix(SVG) for element in root.iter()}
    assert tags == {"svg", "rect", "g", "title", "path", "text"}
    nodes = root.findall(f"{SVG}g[@class='node']")
    shown = ["".join(text.text for text in node.iter(f"{SVG}text")) for node in nodes]
    assert [each.replace(" ", "") for each in shown] == [each.replace(" ", "") for each in AWKWARD]
    assert len(root.findall(f"{SVG}g[@class='edge']")) == len(AWKWARD) - 1


@given(graphs())
def test_any_graph_makes_a_valid_svg_in_the_places_given(graph):
    centres = {node.id: (n // 2 * 300, 50) for n, node in enumerate(graph.nodes)}
    root = ElementTree.fromstring(write_graph(graph, "svg", Layout(centres=centres)))
    outlines = root.iterfind(f"{SVG}g[@class='node']/{SVG}path")
    places = [f"translate({x:.1f} 50.0)" for x, _ in centres.values()]
    assert [outline.get("transform") for outline in outlines] == places


def test_html_holds_labels_only_as_data():
    page = write_graph(awkward_graph(), "html")
    nodes = json.loads(re.search(r"const nodes = (.*);", page)[1])
    assert [node["name"] for node in nodes] == AWKWARD
    assert page.count("</script>") == 2


def test_an_unknown_format_lists_the_known_ones():
    with pytest.raises(CairnError, match="json, mermaid, dot, markdown, csv, svg or html"):
        write_graph(Graph(), "png")


def test_pictures_show_groups_and_marks():
    graph = Graph(
        nodes=[
            Node(id="pay", group="<Money>", locked=True, high_risk=True),
            Node(id="sign", group="<Money>", actor="user"),
        ],
        edges=[Edge(source="sign", target="pay", locked=True)],
    )
    root = ElementTree.fromstring(write_graph(graph, "svg"))
    assert [text.text for text in root.iterfind(f"{SVG}g[@class='group']/{SVG}text")] == ["<Money>"]
    signs = [title.text for title in root.iterfind(f"{SVG}g/{SVG}g[@class='sign']/{SVG}title")]
    assert signs == ["Locked", "High risk", "Locked", "Done by the user"]
    assert [text.text for text in root.iterfind(f"{SVG}text")] == signs[1:]
    nodes = json.loads(re.search(r"const nodes = (.*);", write_graph(graph, "html"))[1])
    assert [sign["name"] for node in nodes for sign in node["signs"]] == signs[1:]


def test_a_picture_routes_a_prerequisite_round_steps_that_were_placed_by_hand():
    graph = builders.graph("a>b>c>d", "d needs a")
    layout = Layout(centres={name: (0, 90 * n) for n, name in enumerate("abcd")})
    root = ElementTree.fromstring(write_graph(graph, "svg", layout))
    path = root.findall(f"{SVG}g[@class='edge']/{SVG}path")[-2].get("d")
    assert max(abs(int(x)) for x in re.findall(r"-?\d+", path)[::2]) > 40
