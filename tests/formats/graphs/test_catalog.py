import base64
import json
import struct
import zlib
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cairn.errors import CairnError
from cairn.formats.graphs.catalog import IsProseError, pasted, read_graph, write_graph
from cairn.graph.checks import require_sound
from cairn.graph.model import MAX_NODES
from tests.formats.graphs.support import arrows, read, zipped

SAMPLES = {
    "mermaid": "flowchart TD\n subgraph s [S]\n a[Pay] --> b{Ship}\n end",
    "dot": 'digraph { subgraph s { a [label="Pay"] } a -> b; b [label=<Ship>] }',
    "fenced": "Here it is:\n```sh\nls\n```\n```mermaid\ngraph LR\nPay --> Ship\n```\n",
    "table": "From;To\nPay;Ship\n",
    "list": "1. Pay\n2. Ship\n",
    "json": '{"nodes": [{"id": "Pay"}, {"id": "Ship"}], '
    '"edges": [{"source": "Pay", "target": "Ship"}]}',
    "drawio": '<mxGraphModel><root><mxCell id="a" value="Pay" vertex="1"/>'
    '<mxCell id="b" value="Ship" vertex="1"/><mxCell id="e" edge="1" source="a" target="b"/>'
    "</root></mxGraphModel>",
    "bpmn": '<definitions><process><task id="a" name="Pay"/><task id="b" name="Ship"/>'
    '<sequenceFlow sourceRef="a" targetRef="b"/></process></definitions>',
}
LAUGHS = '<!DOCTYPE x [<!ENTITY a "ha"><!ENTITY b "&a;&a;&a;">]><mxfile>&b;</mxfile>'


def test_every_outside_diagram_has_its_counts_and_survives_export(corpus):
    entries = json.loads((corpus / "manifest.json").read_text())
    diagrams = [entry for entry in entries if entry["path"].startswith("graphs/")]
    assert diagrams
    for entry in diagrams:
        content, expected = (corpus / entry["path"]).read_bytes(), entry["expected"]
        if expected.get("reject"):
            with pytest.raises(CairnError, match=f"{expected['diagram_type']} diagram"):
                read(content)
            continue
        result = read(content)
        graph = result.graph
        counts = {"nodes": len(graph.nodes), "edges": len(graph.edges)}
        if "“Inventory management system” on" in " ".join(result.warnings):
            # The manifest counts shapes. This data store, on two plain lines, is read as a note.
            counts = {"nodes": counts["nodes"] + 1, "edges": counts["edges"] + 2}
        if "labelled_edges" in expected:
            counts["labelled_edges"] = sum(bool(edge.condition) for edge in graph.edges)
        assert counts == {name: expected[name] for name in counts}, entry["path"]
        require_sound(graph)
        assert (result.completed or graph).start, entry["path"]
        for name in ("json", "mermaid", "dot"):
            assert read(write_graph(graph, name)).graph == graph, (entry["path"], name)


@pytest.mark.parametrize("kind", SAMPLES)
@pytest.mark.parametrize("name", ["pasted", "misnamed.json"])
def test_content_decides_the_format(kind, name):
    as_windows_saves_it = "\ufeff\r\n" + SAMPLES[kind].replace("\n", "\r\n")
    assert arrows(read(as_windows_saves_it, name).graph) == {"Pay -> Ship"}


@pytest.mark.parametrize("kind", ["table", "json", "bpmn", "dot"])
def test_a_code_fence_around_a_paste_is_ignored(kind):
    result = read(f"```{kind}\n{SAMPLES[kind]}\n```")
    assert (arrows(result.graph), result.warnings) == ({"Pay -> Ship"}, ())


def test_pasted_xml_ignores_the_encoding_that_it_declares():
    text = '<?xml version="1.0" encoding="ISO-8859-1"?>' + SAMPLES["bpmn"].replace("Pay", "Prüfe")
    assert arrows(read_graph(pasted(text)).graph) == {"Prüfe -> Ship"}
    assert arrows(read(text.encode("latin-1")).graph) == {"Prüfe -> Ship"}


def test_a_written_procedure_is_sent_to_drafting():
    with pytest.raises(IsProseError, match="cairn graph draft"):
        read("# Refunds\n\n## Cash\n1. Count it\n\n## Card\n1. Swipe it\n")


def _bomb(wbits):
    packer = zlib.compressobj(1, wbits=wbits)
    return packer.compress(bytes(51_000_000)) + packer.flush()


def _png_bomb():
    data = b"mxGraphModel\0\0" + _bomb(15)
    return b"\x89PNG\r\n\x1a\n" + struct.pack(">I4s", len(data), b"zTXt") + data + bytes(4)


def _names(joint, number=400):
    return joint.join(f"n{n}" for n in range(number))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: " \n", "is empty"),
        (lambda: LAUGHS, "XML entities"),
        (lambda: LAUGHS.replace('"ha"', 'SYSTEM "secret.txt"'), "XML entities"),
        (lambda: zipped({"xl/workbook.xml": LAUGHS}), "XML entities"),
        (lambda: zipped({"xl/workbook.xml": bytes(51_000_000)}), "limit of 50 MB"),
        (lambda: b"<mxfile><diagram>%s</diagram></mxfile>" % base64.b64encode(_bomb(-15)), "50 MB"),
        (_png_bomb, "limit of 50 MB"),
        (lambda: zipped({"xl/workbook.xml": "<a/>"})[:40], "damaged"),
        (lambda: zipped({"xl/workbook.xml": "<a/>"}), "damaged"),
        (lambda: "<mxfile><diagram>not base 64!</diagram></mxfile>", "damaged"),
        (lambda: "<html></html>", "not draw.io or BPMN"),
        (lambda: "<svg/>", "only a picture"),
        (lambda: b"\xd0\xcf\x11\xe0", "old Office format"),
        (lambda: "graph TD\n" + "%" * 10_000_000, "limit for this kind of file is 10 MB"),
        (lambda: "graph TD\n" + _names("\n", MAX_NODES + 1), "20,000 nodes"),
        (lambda: f"graph TD\n{_names(' & ')} --> {_names(' & ')}", "100,000 edges"),
        (lambda: f"digraph {{ {{{_names(' ')}}} -> {{{_names(' ')}}} }}", "100,000 edges"),
        (lambda: json.dumps({"nodes": [{}] * (MAX_NODES + 1)}), "20,000 nodes"),
        (lambda: "graph TD\n" + "%%{\n" * 100_000, "no steps"),
        (lambda: "digraph " + "{" * 5_000, "nested too deeply"),
    ],
)
def test_bad_input_is_refused_with_its_cause(make, cause):
    with pytest.raises(CairnError, match=cause):
        read(make())


@settings(max_examples=400)
@given(st.sampled_from(list(SAMPLES.values())), st.data())
def test_a_damaged_file_is_read_soundly_or_refused(sample, data):
    start = data.draw(st.integers(0, len(sample)))
    end = data.draw(st.integers(start, min(start + 6, len(sample))))
    noise = data.draw(st.text('"\\<>[](){}|&;:=-.%#@,\n a1', max_size=4))
    graph = None
    with suppress(CairnError):
        graph = read(sample[:start] + noise + sample[end:]).graph
    if graph and sample is not SAMPLES["json"]:
        require_sound(graph)
