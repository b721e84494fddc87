import base64
import struct
import zlib
from html import escape
from urllib.parse import quote, quote_plus

import pytest

from cairn.graph.joins import find_joins, with_joins
from tests.formats.graphs.support import arrows, kinds, offered, read

MODEL = """<mxGraphModel><root><mxCell id="0"/><mxCell id="1" parent="0"/>
<mxCell id="s" value="Call comes in" style="ellipse;html=1" vertex="1" parent="1"/>
<object id="d" label="&lt;b&gt;Paid&lt;/b&gt;&lt;br&gt;in&amp;nbsp;full" tooltip="Ask billing">
  <mxCell style="rhombus;html=1" vertex="1" parent="1"/></object>
<mxCell id="lane" value="Store" style="swimlane" vertex="1" parent="1">
  <mxGeometry x="100" y="100" width="400" height="400"/></mxCell>
<mxCell id="a" value="Ship &lt;now&gt; 100%" vertex="1" parent="lane"/>
<mxCell id="m" value="Mail" vertex="1" parent="lane">
  <mxGeometry x="10" y="10" width="80" height="40"/></mxCell>
<mxCell id="z" value="Sent" style="shape=mxgraph.flowchart.terminator" vertex="1" parent="1"/>
<mxCell id="e1" edge="1" source="s" target="d" parent="1"/>
<mxCell id="e2" edge="1" source="d" target="a" parent="1"/>
<mxCell id="l" value="yes" style="edgeLabel" vertex="1" parent="e2"/>
<mxCell id="e3" edge="1" source="z" target="a" style="startArrow=classic;endArrow=none"/>
<mxCell id="e4" value="no" edge="1" source="d" parent="1">
  <mxGeometry><mxPoint x="150" y="106" as="targetPoint"/></mxGeometry></mxCell>
</root></mxGraphModel>"""
PACKED = base64.b64encode(zlib.compress(quote(MODEL).encode(), wbits=-15)).decode()
FILE = f"<mxfile><diagram>{PACKED}</diagram></mxfile>"
SHIP = "Ship <now> 100%"


def png(kind, chunk):
    return b"\x89PNG\r\n\x1a\n" + struct.pack(">I4s", len(chunk), kind) + chunk + bytes(4)


def packed_png(wbits):
    packed = zlib.compress(quote_plus(MODEL).encode(), wbits=wbits)
    return png(b"zTXt", b"mxGraphModel\0\0" + packed)


@pytest.mark.parametrize(
    "content",
    [
        MODEL,
        FILE,
        f"<mxfile><diagram>{MODEL}</diagram></mxfile>",
        f'<!DOCTYPE svg SYSTEM "svg11.dtd"><svg content="{escape(FILE)}"/>',
        png(b"tEXt", b"mxfile\0" + quote(FILE).encode()),
        packed_png(-15),
        packed_png(15),
    ],
    ids=["model", "compressed", "plain", "svg", "png", "older png", "zlib png"],
)
def test_every_way_of_saving_gives_the_same_graph(content):
    graph = read(content).graph
    assert arrows(graph) == {
        "Call comes in -> Paid in full",
        f"Paid in full -yes-> {SHIP}",
        f"{SHIP} -> Sent",
    }
    assert kinds(graph)["Paid in full"] == "reasoning"
    assert graph.node_by_id["paid_in_full"].description == "Ask billing"
    assert (graph.start.name, offered(graph), offered(graph, SHIP)) == (
        "Call comes in",
        [SHIP],
        [None],
    )


def test_a_loose_arrow_is_listed_and_offered_if_it_touches_a_shape():
    result = read(MODEL)
    assert result.warnings == (
        "Left out, arrows that are not attached at both ends: "
        "“Paid in full” → “Mail” labelled “no”.",
        "Left out, as no arrow joins them to another shape: “Mail”.",
    )
    assert arrows(result.completed) - arrows(result.graph) == {"Paid in full -no-> Mail"}


def test_pages_may_use_the_same_ids():
    pages = "".join(f'<diagram name="{name}">{MODEL}</diagram>' for name in "AB")
    result = read(f"<mxfile>{pages}</mxfile>")
    assert (len(result.graph.nodes), len(result.graph.edges)) == (8, 6)
    assert {node.group for node in result.graph.nodes} == {"A", "A / Store", "B", "B / Store"}
    assert offered(result.completed).count(SHIP) == 2


def page(name, *steps, more=""):
    shapes = "".join(
        f'<object id="{n}" label="{label}" link="data:page/id,{link}"><mxCell vertex="1"/></object>'
        for n, (label, _, link) in enumerate(step.partition(">") for step in steps)
    )
    links = "".join(
        f'<mxCell edge="1" source="{n - 1}" target="{n}"/>' for n in range(1, len(steps))
    )
    model = f"<mxGraphModel><root>{shapes}{links}{more}</root></mxGraphModel>"
    return f'<diagram id="{name}" name="{name}">{model}</diagram>'


@pytest.mark.parametrize(
    "style", ["shape=note", "text;html=1", "", "shape=callout", "ellipse;shape=cloud"]
)
@pytest.mark.parametrize("ends", ['source="n" target="1"', 'source="1" target="n"'])
def test_a_note_on_a_plain_line_describes_its_step(style, ends):
    note = (
        f'<mxCell id="n" value="Cards only" style="{style}" vertex="1"/>'
        f'<mxCell edge="1" {ends} style="endArrow=none;dashed=1"/>'
    )
    result = read(f"<mxfile>{page('A', 'Ask', 'Pay', more=note)}</mxfile>")
    assert arrows(result.completed) == {"Start -> Ask", "Ask -> Pay"}
    assert result.graph.node_by_id["pay"].description == "Cards only"
    assert result.warnings == ("Read as notes, which describe their steps: “Cards only” on “Pay”.",)


@pytest.mark.parametrize(("targets", "label"), [("12", ""), ("1", "see")])
def test_a_note_on_several_lines_or_a_labelled_one_is_no_first_step(targets, label):
    note = '<mxCell id="n" value="Cards only" vertex="1"/>' + "".join(
        f'<mxCell edge="1" source="n" target="{target}" value="{label}" style="endArrow=none"/>'
        for target in targets
    )
    result = read(f"<mxfile>{page('A', 'Ask', 'Pay', 'Thank', more=note)}</mxfile>")
    assert arrows(result.completed) == {"Start -> Ask", "Ask -> Pay", "Pay -> Thank"}
    assert "Cards only" in result.graph.node_by_id["pay"].description


def test_a_link_to_a_page_goes_there_and_comes_back():
    pages = page("Main", "Start", "Ask", "Settle>Money", "Thank", "End")
    pages += page("Money", "Start", "Pay", "End")
    result = read(f"<mxfile>{pages}</mxfile>")
    graph = with_joins(result.graph, find_joins(result.graph))
    assert [node.name for node in graph.nodes if node.is_start] == ["Start"]
    assert (offered(graph), offered(graph, "Pay")) == (["Ask"], ["Thank"])
    assert "Pay" in offered(graph, "Ask")


def test_pages_that_each_have_a_start_get_one_between_them():
    pages = page("Cash", "Start", "Count") + page("Card", "Start", "Swipe")
    graph = read(f"<mxfile>{pages}</mxfile>").completed
    assert sum(node.is_start for node in graph.nodes) == 1
    assert offered(graph) == ["Count", "Swipe"]
