import pytest

from cairn.errors import CairnError
from cairn.graph.joins import find_joins, with_joins
from tests.formats.graphs.support import arrows, kinds, offered, read, zipped

MASTERS = [
    "Start/End",
    "Decision",
    "Process",
    "Dynamic connector",
    "Swimlane",
    "Off-page reference",
]


def shape(key, master, text="", more="", **cells):
    said = "".join(f'<Cell N="{name}" V="{value}"/>' for name, value in cells.items())
    words = f"<Text><cp IX='0'/>{text}\n</Text>" if text else ""
    return f'<Shape ID="{key}" Master="{MASTERS.index(master)}">{said}{more}{words}</Shape>'


def page(shapes, *lines):
    """A line is its two shapes, its text and its cells."""
    glue = ""
    for key, (source, target, text, cells) in enumerate(lines, 100):
        shapes += shape(key, "Dynamic connector", text, BeginX=1, **cells)
        for end, to in (("EndX", target), ("BeginX", source)):
            glue += f'<Connect FromSheet="{key}" FromCell="{end}" ToSheet="{to}"/>' if to else ""
    return f"<PageContents><Shapes>{shapes}</Shapes><Connects>{glue}</Connects></PageContents>"


def parts(**pages):
    def index(kind, contents):
        folder = f"visio/{kind.lower()}s"
        listed = "".join(
            f'<{kind} ID="{n}" NameU="{name}"><Rel r:id="r{n}"/></{kind}>'
            for n, name in enumerate(contents)
        )
        links = "".join(f'<R Id="r{n}" Target="part{n}.xml"/>' for n in range(len(contents)))
        return {
            f"{folder}/{kind.lower()}s.xml": f'<All xmlns="urn:v" xmlns:r="urn:r">{listed}</All>',
            f"{folder}/_rels/{kind.lower()}s.xml.rels": f"<Relationships>{links}</Relationships>",
        } | {f"{folder}/part{n}.xml": part for n, part in enumerate(contents.values())}

    master = '<M><Shapes><Shape ID="5"><Cell N="Width" V="1"/></Shape></Shapes></M>'
    return index("Page", pages) | index("Master", dict.fromkeys(MASTERS, master))


def test_shapes_connectors_and_lanes_are_read():
    heading = (
        '<Section N="User"><Row N="visHeadingText"><Cell N="Value" V="Customer"/></Row></Section>'
    )
    shapes = (
        shape(1, "Start/End", "Call comes in", PinY=9)
        + shape(2, "Decision", "Paid in\nfull", PinY=9)
        + shape(3, "Process", "Sign", PinX=2, PinY=1)
        + shape(
            4, "Swimlane", "", heading, PinX=5, PinY=1, LocPinX=5, LocPinY=1, Width=10, Height=2
        )
        + shape(5, "Process", "Legend", PinY=9)
    )
    backwards = {"BeginArrow": 4, "EndArrow": 0}
    content = page(shapes, (1, 2, "", {}), (3, 2, "yes", backwards), (2, None, "no", {}))
    result = read(zipped(parts(Flow=content)))
    assert arrows(result.graph) == {"Call comes in -> Paid in full", "Paid in full -yes-> Sign"}
    assert list(kinds(result.graph).values()) == ["state", "reasoning", "action"]
    assert [(node.group, node.actor) for node in result.graph.nodes][1:] == [
        ("", None),
        ("Customer", "user"),
    ]
    assert result.warnings == (
        "Left out, as no arrow joins them to another shape: “Legend”.",
        "Left out, arrows that are not attached at both ends: "
        "“Paid in full” → nothing labelled “no”.",
    )


def test_an_off_page_reference_leads_to_its_partner():
    def reference(key, to):
        link = f'<Row N="OffPageConnector"><Cell N="SubAddress" V="{to}"/></Row>'
        return shape(key, "Off-page reference", more=f'<Section N="Hyperlink">{link}</Section>')

    one = page(shape(1, "Process", "Ask") + reference(2, "Two"), (1, 2, "", {}))
    two = page(reference(1, "One") + shape(2, "Process", "Pay"), (1, 2, "", {}))
    graph = read(zipped(parts(One=one, Two=two))).completed
    graph = with_joins(graph, [join for join in find_joins(graph) if join.is_sure])
    assert (offered(graph), offered(graph, "Ask")) == (["Ask"], ["Pay"])


def test_a_missing_part_is_damage():
    damaged = parts(Flow=page(""))
    del damaged["visio/pages/part0.xml"]
    with pytest.raises(CairnError, match="damaged"):
        read(zipped(damaged))


def test_a_drawing_that_visio_saved(corpus):
    result = read((corpus / "new/graphs/visio/visio-connectors.vsdx").read_bytes())
    assert (len(result.graph.nodes), len(result.graph.edges)) == (6, 3)
    assert arrows(result.graph) == {"Amazon EC2 -> Amazon VPC"}
    assert "“Amazon VPC” → “Amazon EC2” (3 times)" in result.implied[0]
